"""A user's edit takes effect, or is refused by name. Game variants are in test_variants.py."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from support import QUIET, agent_with, checkpoint, played, same_arrays, settings_for, training_with

from flipq.models.pattern import PatternNetwork
from flipq.rl import DQNAgent, FlipqError, Player, TabularAgent, load_player, match, train
from flipq.rl.games import Othello
from flipq.rl.learning import targets
from flipq.rl.learning.collector import collect
from flipq.rl.learning.opponents import OpponentPool
from flipq.rl.learning.replay import Transitions
from flipq.rl.runs.configure import configure


def weights_after(**flags):
    training = training_with(**{"games": 60, "model": "mlp", "width": 8} | flags)
    training.run()
    return training.agent.q.state()


def overriding(method, body):
    return type("Own", (DQNAgent,), {method: body})


# Flags and overrides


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
    usual = {"board": 8, "games": 600} if "traps" in flags else {}  # a trap is rare
    both = weights_after(agent=scope["Own"], **flags, **usual)
    assert set(scope["calls"]) == {scope["Own"]}  # itself, and no class that was built from it
    assert same_arrays(both, weights_after(**flags, **usual))
    assert not same_arrays(both, weights_after(**usual))


@pytest.mark.parametrize(
    ("flags", "method"),
    [
        ({"huber": 0.5}, "loss"),
        ({"priority": 0.5}, "sample"),
        ({"bootstrap": "sarsa"}, "position_value"),
        *(
            ({"atoms": 5}, method)
            for method in ("position_value", "targets", "predict", "loss", "errors")
        ),
    ],
    ids=str,
)
def test_a_flag_that_an_override_would_hide_is_refused(flags, method):
    with pytest.raises(FlipqError, match=rf"--{next(iter(flags))} .*{method}\(\).*Own"):
        configure({"agent": overriding(method, lambda self, *arguments: None), **flags})


def test_the_refusal_is_one_line_and_sees_through_a_subclass(flipq):
    Path("own.py").write_text(
        "from flipq.rl import DQNAgent\n"
        "class Absolute(DQNAgent):\n"
        "    def loss(self, p, t): return (p - t).abs()\n"
        "class Doubled(Absolute):\n"
        "    def loss(self, p, t): return 2 * super().loss(p, t)\n"
    )
    ran = flipq("train", "--agent", "own.py:Doubled", "--huber", 1, "--out", "run")
    assert ran.refused("--huber", "Absolute", "super().loss()")
    assert not Path("run").exists()


def test_a_flag_that_an_override_may_ignore_is_pointed_out():
    assert configure({"agent": Absolute, "surprise": 2}).notes == [
        "Absolute has its own loss(), so --surprise may have no effect."
    ]
    assert not configure({"agent": Halved, "surprise": 2}).notes


def test_a_stored_run_with_such_a_conflict_resumes_with_a_warning(tmp_path, caplog):
    run = train(tmp_path, agent=Halved, huber=0.5, board=4, games=10, model="mlp", **QUIET)
    assert checkpoint(train(run, resume=True, agent=Absolute, games=20))[0].progress.games == 20
    assert "--huber acts in loss()" in caplog.text


def test_position_value_still_takes_its_released_argument_names():
    q, lagging = np.float32([[0.2, 0.8]]), np.float32([[0.1, 0.5]])
    assert agent_with().position_value(q=q, judge=lagging, moves=np.array([0])) == [0.5]


# Targets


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


def stored_with(remember, count, **flags):
    own = type("Own", (TabularAgent,), {"remember": remember})
    return played(agent_with(agent=own, board=6, n_step=3, **flags), count=count).transitions


@pytest.mark.parametrize(
    "rows", [slice(None, None, 2), slice(None, None, -1), slice(4, 9), slice(0)], ids=str
)
def test_rows_that_remember_keeps_still_look_n_moves_ahead(rows):
    def some(self, played, following):
        return played.take(np.arange(len(played.moves))[rows])

    whole = played(agent_with(agent="tabular", board=6, n_step=3, gamma=0.9), count=1).transitions
    expected = Transitions._make(column[rows] for column in whole)
    assert same_arrays(stored_with(some, 1, gamma=0.9)._asdict(), expected._asdict())


def test_dropping_rows_of_many_games_leaves_three_step_rows():
    def even_moves(self, played, following):
        return played.take(np.flatnonzero(played.moves % 2 == 0))

    rows, game = stored_with(even_moves, 200), Othello(6)
    plies = game.empties(rows.positions) - game.empties(rows.next_positions)
    assert set(rows.moves % 2) == {0}
    assert set(plies[rows.signs != 0]) == {3}
    assert set(plies[rows.signs == 0]) == {1, 2, 3}


def test_a_reward_that_remember_adds_is_summed_over_the_n_steps():
    def with_bonus(self, played, following):
        assert (played.next_positions[:-1] == played.positions[1:]).all()  # one-step rows
        return played._replace(rewards=played.rewards + np.float32(0.1))

    # The first three moves alternate, so the mover gets two bonuses and the opponent one.
    assert stored_with(with_bonus, 1, gamma=0.5).rewards[0] == pytest.approx(0.1 - 0.05 + 0.025)


def test_n_step_keeps_an_added_final_row_and_refuses_one_that_it_cannot_follow():
    def adding(sign):
        extra = Transitions.zeros(1)._replace(signs=np.int8([sign]), rewards=np.float32([0.5]))
        return lambda self, played, following: Transitions.joined([played, extra])

    assert stored_with(adding(0), 2).rewards[-1] == 0.5
    with pytest.raises(FlipqError, match=r"remember\(\).*--n-step"):
        stored_with(adding(-1), 2)


# Defaults


@pytest.mark.parametrize(
    "defaults",
    [
        {"model": "mlp"},
        {"recipe": "textbook"},
        {"board": 4},
        {"game": "tictactoe"},
        {"games": 1000},
        {"preset": "brief"},
        {"opponent": "random"},
        {"n_step": 3},
        {"dueling": True, "model": "conv"},
    ],
    ids=str,
)
def test_an_agents_defaults_give_the_settings_that_the_same_flags_do(defaults):
    own = settings_for(agent=type("Own", (DQNAgent,), {"defaults": defaults}))
    assert own.model_dump(exclude={"agent"}) == settings_for(**defaults).model_dump(
        exclude={"agent"}
    )


def test_a_flag_overrides_an_agents_default_and_all_that_it_would_bring():
    own = type("Own", (DQNAgent,), {"defaults": {"model": "mlp", "td_lambda": 0.5, "games": 9}})
    flags = {"model": "pattern", "n_step": 2, "minutes": 5}
    assert settings_for(agent=own, **flags) == settings_for(**flags).model_copy(
        update={"agent": settings_for(agent=own).agent}
    )


@pytest.mark.parametrize("defaults", [{"model": "conv"}, {"agent": "tabular"}], ids=str)
def test_a_games_defaults_pick_their_presets_too(defaults):
    class Own(Othello):
        def defaults(self):
            return super().defaults() | defaults

    own, flagged = settings_for(game=Own), settings_for(**defaults)
    assert own.model_dump(exclude={"game"}) == flagged.model_dump(exclude={"game"})


def test_a_networks_own_defaults_override_those_that_it_inherits():
    own = type("Own", (PatternNetwork,), {"defaults": {"lr": 0.5}})
    short = settings_for(model=own, games=100)
    assert (short.lr, short.batch_size) == (0.5, settings_for(games=100).batch_size)


def test_show_config_names_the_agent_as_the_source(flipq):
    Path("own.py").write_text(
        "from flipq.rl import DQNAgent\nclass Own(DQNAgent):\n    defaults = {'model': 'mlp'}\n"
    )
    shown = json.loads(flipq("train", "--agent", "own.py:Own", "--show-config", "--json").out)
    assert shown["sources"]["model"] == "preset own.py:Own"
    assert shown["sources"]["width"] == "preset mlp"


# Opponents


@pytest.mark.parametrize("pool", [["past"], ["self", "past"], ["self", "naive"]], ids=str)
def test_beside_self_or_past_an_opponent_chooses_moves_and_leaves_the_values_alone(pool):
    agent = agent_with(board=6, opening_plies=0, traps=False)
    opponents = OpponentPool([load_player(n) if n == "naive" else n for n in pool])
    opponents.keep_copy(agent.q, games=0)
    rows = collect(agent, opponents, np.arange(40), np.random.default_rng(0)).transitions
    step = agent.q.game.step(rows.positions, rows.moves)
    assert (rows.signs == step.signs).all()  # each row is one move, as in self-play
    assert (rows.next_positions == step.positions).all()
    if "naive" in pool:  # which is Black in every fourth game
        assert set(rows.moves[3:40:4]) == {agent.q.game.legal(rows.positions[0]).argmax()}
        assert len(set(rows.moves[2:40:4])) > 1


def test_a_weak_opponent_in_the_pool_does_not_make_a_lost_game_look_won(tmp_path):
    flags = QUIET | {"agent": "tabular", "board": 4, "games": 100_000, "margin_weight": 1}
    player = load_player(train(tmp_path, opponent=["self", "naive"], **flags))
    assert player.values(player.game.start(1)).max() == pytest.approx(-10 / 16, abs=0.05)


def test_beside_self_play_an_opponent_that_resigns_leaves_whole_games():
    class Resigns(Player):
        def choose(self, turn):
            return np.full(len(turn.positions), -2)

    agent, pool = agent_with(agent="tabular"), OpponentPool(["self", Resigns()])
    rows = collect(agent, pool, np.arange(8), np.random.default_rng(0)).transitions
    assert (rows.signs == agent.q.game.step(rows.positions, rows.moves).signs).all()


@pytest.mark.slow
def test_playing_earlier_selves_costs_little_strength(tmp_path):
    flags = QUIET | {"board": 6, "games": 5000}
    mixed = train(tmp_path / "mixed", opponent=["self", "past"], **flags)
    assert match(mixed, train(tmp_path / "alone", **flags), games=2000).score > 0.38
