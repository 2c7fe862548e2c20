"""What a user's agent overrides takes effect, and a flag that acts in the same method is named."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import (
    QUIET,
    ROOT,
    TINY_RUN,
    agent_with,
    checkpoint,
    played,
    positions_after,
    same_arrays,
    training_with,
)

from flipq.rl import DQNAgent, FlipqError, TabularAgent, train
from flipq.rl.learning import targets
from flipq.rl.runs.configure import configure


def weights_after(**flags):
    training = training_with(**{"games": 60, "model": "mlp", "width": 8} | flags)
    training.run()
    return training.agent.q.state()


def overriding(method, body):
    return type("Own", (DQNAgent,), {method: body})


class Halved(DQNAgent):
    def loss(self, predictions, targets):
        return super().loss(predictions, targets) / 2


class Absolute(DQNAgent):
    def loss(self, predictions, targets):
        return (predictions - targets).abs()


def test_an_own_loss_that_calls_super_gets_the_huber_loss():
    loss = agent_with(agent=Halved, huber=0.5).loss(torch.tensor([0.2, 1.5]), torch.zeros(2))
    assert loss.tolist() == pytest.approx([0.04 / 2, 1.25 / 2])


def test_an_own_loss_that_reads_the_flag_itself_is_the_one_used():
    class Clipped(DQNAgent):
        def loss(self, predictions, targets):
            return (predictions - targets).square().clamp(max=self.settings.huber)

    loss = agent_with(agent=Clipped, huber=0.5).loss(torch.tensor([1.5]), torch.zeros(1))
    assert loss.tolist() == [0.5]


@pytest.mark.parametrize(
    ("flags", "method"),
    [
        ({"huber": 0.5}, "loss"),
        ({"bootstrap": "sarsa"}, "position_value"),
        ({"bootstrap": "expected-sarsa"}, "position_value"),
        *(({"atoms": 5}, method) for method in ("targets", "predict", "loss", "errors")),
        *(({"priority": 0.5}, method) for method in ("learn", "errors")),
        ({"n_step": 3}, "remember"),
        ({"traps": True}, "remember"),
    ],
    ids=str,
)
def test_a_flag_and_an_override_that_calls_super_are_both_honoured(flags, method):
    source = f"""
class Own(DQNAgent):
    def {method}(self, *arguments):
        calls.append(type(self))
        return super().{method}(*arguments)
"""
    scope = {"DQNAgent": DQNAgent, "calls": [], "__name__": __name__}
    exec(source, scope)
    usual = {"board": 8, "games": 600, "traps": False} if "traps" in flags else {}  # they are rare
    both = weights_after(agent=scope["Own"], **usual | flags)
    assert {kind.__name__ for kind in scope["calls"]} == {"Own"}
    assert same_arrays(both, weights_after(**usual | flags))
    assert not same_arrays(both, weights_after(**usual))


@pytest.mark.parametrize(
    ("flags", "method"),
    [
        ({"huber": 0.5}, "loss"),
        ({"surprise": 2}, "loss"),
        ({"priority": 0.5}, "sample"),
        ({"bootstrap": "sarsa"}, "position_value"),
        *(({"atoms": 5}, method) for method in ("targets", "predict", "loss", "errors")),
    ],
    ids=str,
)
def test_a_flag_that_acts_in_an_overridden_method_is_pointed_out(flags, method):
    agent = overriding(method, lambda self, *arguments: None)
    (note,) = configure({"agent": agent, **flags}).notes
    assert re.match(rf"Own has its own {method}\(\), so --{next(iter(flags))} .*super\(\)", note)
    assert not configure({"agent": agent}).notes


def test_an_override_may_read_a_flag_in_a_helper(flipq, caplog):
    Path("own.py").write_text(
        "from flipq.rl import DQNAgent\n"
        "class Clipped(DQNAgent):\n"
        "    def limit(self): return self.settings.huber\n"
        "    def loss(self, p, t): return (p - t).square().clamp(max=self.limit())\n"
        "class Mine(Clipped): pass\n"
    )
    for huber in (0.01, 1):
        flags = ["--agent", "own.py:Mine", "--huber", huber, "--out", huber]
        assert flipq("train", *flags, *TINY_RUN).status == 0
    assert "Clipped has its own loss(), so --huber" in caplog.text
    assert not same_arrays(checkpoint("0.01")[1], checkpoint("1")[1])


@pytest.mark.parametrize(
    ("flags", "method", "body"),
    [
        ({"atoms": 5}, "position_value", lambda self, q, target_q, moves: q.max(axis=1)),
        ({"atoms": 5}, "targets", lambda self, batch: batch.rewards),
        ({"atoms": 5}, "loss", Absolute.loss),
        ({"priority": 0.5}, "sample", lambda self, replay, count, rng: replay.take([0] * count)),
    ],
)
def test_an_override_that_cannot_work_with_a_flag_is_named(flags, method, body):
    with pytest.raises(FlipqError, match=rf"{method}\(\)"):
        weights_after(agent=overriding(method, body), **flags)


def test_a_stored_run_with_such_a_conflict_resumes_with_a_warning(tmp_path, caplog):
    run = train(tmp_path, agent=Halved, atoms=5, board=4, games=10, model="mlp", **QUIET)
    agent = overriding("position_value", lambda self, q, target_q, moves: q.max(axis=1))
    assert checkpoint(train(run, resume=True, agent=agent, games=20))[0].progress.games == 20
    assert "With --atoms, position_value() is in no target" in caplog.text


@pytest.mark.parametrize(
    "flags",
    [
        {"model": "pattern", "width": 32},
        {"recipe": "textbook"},
        {"agent": "tabular"},
        {"agent": "tabular", "td_lambda": 0.5},
        {"n_step": 3},
        {"atoms": 5},
    ],
    ids=str,
)
def test_an_edit_to_backup_changes_what_is_learned(flags, monkeypatch):
    usual, backup = weights_after(**flags), targets.backup
    monkeypatch.setattr(targets, "backup", lambda *arguments: backup(*arguments) / 2)
    assert not same_arrays(weights_after(**flags), usual)


def test_a_default_runs_every_return_comes_from_backup(monkeypatch):
    monkeypatch.setattr(targets, "backup", lambda rewards, *rest: np.full(len(rewards), 0.25))
    assert set(played(agent_with(board=6), count=5).transitions.returns) == {0.25}


def test_each_piece_of_an_own_agent_is_what_the_loop_calls():
    class Own(TabularAgent):
        defaults = {"replay_size": 100, "batch_size": 5, "lr": 1}  # noqa: RUF012

        def explore(self, positions, q, rng):
            return (q > -np.inf).argmax(axis=1)

        def sample(self, replay, count, rng):
            return replay.take(np.zeros(count, np.int64))

        def targets(self, batch):
            return np.full(len(batch.moves), 0.625)

    training = training_with(agent=Own, games=1)
    training.run()
    assert {
        name: a.tolist() for name, a in training.agent.q.state().items() if name != "positions"
    } == {
        "moves": training.replay.take(np.array([0])).moves.tolist(),
        "values": [0.625],
    }
    with pytest.raises(FlipqError, match="--replay-size"):
        training_with(agent=Own, replay_size=0)


@pytest.mark.parametrize("depth", [1, 2, 4])
def test_look_ahead_is_the_search_and_follows_the_live_weights(depth):
    from flipq.rl.players.learned import Search

    q = agent_with(board=6, gamma=0.9).q
    positions = np.vstack([positions_after(q.game, plies, 6) for plies in (8, 27, 30)])
    for _ in range(2):
        with torch.no_grad():
            q.network.table.normal_(0, 0.05, generator=torch.Generator().manual_seed(_))
        searched = Search(q, depth, solve_from=0).values(positions)
        assert q.look_ahead(positions, depth) == pytest.approx(searched, abs=2e-3)


def test_the_look_ahead_example_trains(flipq):
    shutil.copy(ROOT / "examples" / "look_ahead.py", ".")
    for weight in (0, 1):
        flags = ["--option", f"weight={weight}", "--out", weight]
        assert (
            flipq("train", "--agent", "look_ahead.py", *TINY_RUN, "--threads", 1, *flags).status
            == 0
        )
    flipq("train", *TINY_RUN, "--threads", 1, "--out", "plain")
    assert same_arrays(checkpoint("0")[1], checkpoint("plain")[1])
    assert not same_arrays(checkpoint("1")[1], checkpoint("plain")[1])
