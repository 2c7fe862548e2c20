"""Watching a run: its metrics, evaluations and callbacks."""

import itertools
from unittest.mock import Mock

import pytest
import torch
from helpers import (
    QUIET,
    TABLE_6,
    CountingOpenings,
    agent_with,
    checkpoint,
    logged,
    played,
    same_arrays,
    tensorboard_curves,
)
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from flipq.rl import DQNAgent, FlipqError, grade, match, train


def test_both_agents_log_the_same_tags_and_4x4_logs_its_grade(trained):
    table, network = (tensorboard_curves(trained[agent]).keys() for agent in ("tabular", "dqn"))
    assert table - network == {"table/unseen", "table/entries"}
    assert network - table == {"train/gradient_norm"}
    assert table >= {
        "win_rate/random",
        "grade/accuracy",
        "train/win_rate",
        "speed/games_per_second",
    }
    assert EventAccumulator(str(trained["dqn"])).Reload().Tags()["tensors"] == [
        "config/text_summary"
    ]


def test_evaluations_fall_at_even_tenths_from_zero(tmp_path):
    run = train(tmp_path, games=1000, **TABLE_6 | {"eval_every": None})
    assert [row.games for row in logged(run, "score/random")] == list(range(0, 1001, 100))


def test_evaluations_and_callbacks_are_off_the_clock(tmp_path, monkeypatch):
    clock = itertools.count()  # a reading takes a second, so a round takes one
    monkeypatch.setattr("flipq.rl.learning.loop.time", Mock(perf_counter=lambda: next(clock)))

    class Slow(CountingOpenings):
        def choose(self, turn):
            next(clock)
            return super().choose(turn)

    flags = TABLE_6 | {"eval_every": None, "eval_opponent": Slow()}
    run = train(tmp_path, minutes=20 / 60, callbacks=[lambda run: next(clock)], **flags)
    assert checkpoint(run)[0].progress.rounds == 21  # the first is not timed
    assert [row.seconds for row in logged(run, "score/Slow")] == list(range(0, 21, 2))


def test_a_callback_sees_every_round_plays_logs_and_stops(tmp_path):
    seen = []

    def watch(run):
        seen.append(run.games)
        run.log("mine/score", match(run.player, "random", games=10).score)
        if run.games >= 150:
            run.stop()

    run = train(tmp_path, games=1000, callbacks=[watch], **TABLE_6)
    assert seen == [32, 50, 82, 100, 132, 150]
    assert [step for step, _ in tensorboard_curves(run)["mine/score"]] == seen
    assert [row.games for row in logged(run, "score/random")] == [150]
    assert checkpoint(run)[0].progress.games == 150
    whole = checkpoint(train(tmp_path / "whole", games=1000, **TABLE_6))[1]
    assert same_arrays(checkpoint(train(run, resume=True))[1], whole)


@pytest.mark.parametrize(("name", "value"), [("=1+1", 0), ("a\nb", 0), ("a", [1, 2])])
def test_a_metric_is_a_plain_name_and_one_number(name, value, tmp_path):
    with pytest.raises(FlipqError, match="metric"):
        train(tmp_path, games=1, callbacks=[lambda run: run.log(name, value)], **TABLE_6)


@pytest.mark.parametrize("optimiser", ["adam", "rmsprop"])
def test_the_gradient_norm_is_plain_torchs(optimiser):
    agent = agent_with(optimiser=optimiser, afterstates=True)
    batch = played(agent, count=20).transitions
    slow = agent.q.rebuilt(agent.q.state())
    slow.compiled = None
    agent.loss(
        slow.taken(batch.positions, batch.moves), slow.tensor(batch.returns)
    ).mean().backward()
    agent.learn(batch)
    expected = torch.nn.utils.clip_grad_norm_(slow.network.parameters(), torch.inf)
    assert agent.update_measures()["train/gradient_norm"] == pytest.approx(float(expected), 1e-3)


def test_the_mean_q_is_of_the_moves_played():
    assert played(agent_with(agent="tabular", initial_q=0.25)).mean_q == 0.25


def test_a_callback_sees_each_fresh_evaluation_once_and_the_settings(tmp_path):
    seen = []

    def watch(run):
        seen.append((run.games, run.evaluated, run.settings.lr))

    settings = QUIET | {"eval_every": 100, "agent": "tabular", "lr": 0.3}
    run = train(tmp_path, board=6, games=400, callbacks=watch, **settings)
    accuracies = logged(run, "grade/accuracy")
    assert [games for games, fresh, _ in seen if fresh] == [100, 200, 300, 400]
    assert [row.games for row in accuracies] == [0, 100, 200, 300, 400]
    assert accuracies[-1].value == grade(run).accuracy
    assert len(seen) > 4
    assert seen[0][2] == 0.3


def test_an_agent_logs_a_metric_of_its_own_and_its_name_stays_text(tmp_path):
    class Measuring(DQNAgent):
        name = "own/number"

        def update_measures(self):
            return super().update_measures() | {self.name: torch.tensor(0.25)}

    run = train(tmp_path / "a", agent=Measuring, board=4, games=64, **QUIET)
    assert {row.value for row in logged(run, "own/number")} == {0.25}
    assert "own/number" in tensorboard_curves(run)
    Measuring.name = "=1+1"
    with pytest.raises(FlipqError, match="must start with a letter"):
        train(tmp_path / "b", agent=Measuring, board=4, games=64, **QUIET)
