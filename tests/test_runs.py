"""Repeating, stopping, resuming and watching a run."""

import itertools
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from support import LAST, QUIET, checkpoint, logged, positions_throughout, same_arrays
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from flipq.rl import FlipqError, Player, load_player, match, train

KINDS = [
    {"agent": "tabular"},
    {"agent": "tabular", "replay_size": 600, "opponent": "random"},
    {"model": "pattern", "replay_size": 600},
    {"model": "pattern", "threads": 2},
    {"model": "pattern", "threads": 2, "optimiser": "rmsprop", "batch_size": 64},
    {"board": 6, "parallel_games": 20},
    {"model": "mlp", "traps": True},
    {"model": "conv"},
    {"recipe": "textbook", "target_every": 7, "batch_size": 64},
    {"agent": "tabular", "n_step": 3, "bootstrap": "sarsa", "priority": 0.5, "batch_size": 64},
    {"agent": "tabular", "bootstrap": "expected-sarsa", "opponent": ["past", "self", "random"]},
    {"model": "mlp", "priority": 0.7, "replay_size": 600, "huber": 0.3, "opponent": "past"},
    {"recipe": "textbook", "dueling": True, "atoms": 5, "n_step": 2, "width": 16},
]


def at(games, action):
    """A callback that acts once the run has come this far."""
    return lambda run: action() if run.games >= games else None


def interrupted(folder, games, /, **flags):
    with pytest.raises(KeyboardInterrupt):
        train(folder, callbacks=[at(games, lambda: signal.raise_signal(signal.SIGINT))], **flags)
    return folder


def curves(run):
    events = EventAccumulator(str(run)).Reload()
    return {
        tag: [(e.step, e.value) for e in events.Scalars(tag)] for tag in events.Tags()["scalars"]
    }


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_a_stopped_run_ends_bit_identical_to_one_never_stopped(kind, tmp_path):
    flags = QUIET | {"board": 4, "games": 200} | kind
    whole = checkpoint(train(tmp_path / "whole", **flags))[1]
    stopped = interrupted(tmp_path / "parts", 100, **flags)
    assert checkpoint(stopped)[0].progress.games == 100
    assert same_arrays(checkpoint(train(stopped, resume=True))[1], whole)
    assert not same_arrays(checkpoint(train(tmp_path / "other", **flags, seed=1))[1], whole)


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["tabular", "dqn"])
def test_evaluation_and_snapshots_do_not_change_a_run(agent, tmp_path):
    flags = QUIET | {"agent": agent, "board": 6, "games": 300}
    quiet = train(tmp_path / "quiet", **flags)
    watched = train(
        tmp_path / "watched", **flags | {"eval_every": 50, "eval_games": 20, "keep_every": 100}
    )
    assert same_arrays(checkpoint(quiet)[1], checkpoint(watched)[1])
    snapshots = sorted((watched / "snapshots").iterdir())
    assert [int(path.stem.split("-")[1]) for path in snapshots] == [105, 210, 300]
    assert same_arrays(load_player(snapshots[-1]).q.state(), load_player(watched).q.state())
    assert match(snapshots[0], "random", games=10).games == 10


def test_a_curve_is_unbroken_after_a_crash_that_logged_past_its_checkpoint(tmp_path):
    flags = QUIET | {"agent": "tabular", "board": 6, "games": 600, "eval_every": 64}
    whole, run = curves(train(tmp_path / "whole", **flags)), tmp_path / "run"
    interrupted(run, 128, **flags)
    with pytest.raises(ZeroDivisionError):
        train(run, resume=True, callbacks=[at(400, lambda: 1 / 0)])
    with (run / "metrics.csv").open("a") as torn:
        torn.write("12,0.5,train/lo")
    resumed = curves(train(run, resume=True))
    for tag in ("win_rate/random", "train/loss", "train/epsilon"):
        assert resumed[tag] == whole[tag]
        rows = logged(run, tag)
        assert [row.games for row in rows] == [step for step, _ in whole[tag]]
        assert [row.value for row in rows] == pytest.approx([value for _, value in whole[tag]])


def test_both_agents_log_the_same_tags_and_4x4_logs_its_grade(trained):
    table, network = (curves(trained[agent]).keys() for agent in ("tabular", "dqn"))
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


def test_a_larger_budget_stretches_the_schedules_and_a_finished_run_is_left_alone(flipq):
    assert (
        flipq("train", "--board", 4, "--games", 200, "--out", "run", "--eval-every", 0).status == 0
    )
    saved = Path("run/checkpoint.safetensors").read_bytes()
    assert flipq("train", "--resume", "--out", "run").status == 0
    assert flipq("train", "--resume", "--out", "run", "--board", 4, "--games", 100).status == 0
    assert Path("run/checkpoint.safetensors").read_bytes() == saved
    assert flipq("train", "--resume", "--out", "run", "--games", 2000).status == 0
    rates = dict(curves("run")["train/lr"])
    assert rates[232] > 5 * rates[200]
    assert checkpoint("run")[0].progress.games == 2000
    assert checkpoint("run")[0].command.startswith("No one command repeats this run")
    assert json.loads(Path("run/config.json").read_text())["settings"]["games"] == 2000


def test_a_run_with_no_folder_gets_a_new_one_and_says_what_to_do_next(flipq):
    for _ in range(2):
        ran = flipq("train", "--agent", "tabular", "--board", 4, "--minutes", 0.001)
    assert len(list(Path("checkpoints").iterdir())) == 2
    assert all(
        words in ran.out
        for words in [
            "minimax:3",
            "95% interval",
            "tensorboard --logdir checkpoints",
            "flipq export",
        ]
    )
    assert "\x1b" not in ran.out + ran.err


@pytest.mark.parametrize("agent", ["tabular", "dqn"])
@pytest.mark.parametrize("form", [str, load_player])
def test_init_starts_a_new_run_from_learned_values(agent, form, trained, tmp_path):
    init = form(trained[agent].with_suffix(".safetensors"))
    run = train(tmp_path, init=init, games=1, lr=0, **QUIET)
    source, started = load_player(trained[agent]), load_player(run)
    positions = positions_throughout(source.game, 20)
    assert (started.values(positions) == source.values(positions)).all()
    assert source.values(positions).max() > 0.5
    assert checkpoint(run)[0].progress.games == 1


def test_training_leaves_the_callers_torch_as_it_was(tmp_path):
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    train(tmp_path, board=4, games=40, model="mlp", **QUIET | {"threads": 2})
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == threads


TABLE = QUIET | {"agent": "tabular", "board": 6, "table_mb": 4}


class Counting(Player):
    """Plays the first legal move, and counts the games that it opens as Black."""

    opened = 0

    def choose(self, turn):
        self.opened += np.count_nonzero(turn.history[:, 0] < 0)
        return turn.legal.argmax(axis=1)


def test_one_step_is_the_same_run_however_it_is_asked_for(tmp_path):
    flags = QUIET | {"board": 4, "games": 300, "model": "mlp"}
    plain = checkpoint(train(tmp_path / "plain", td_lambda=0, **flags))[1]
    assert same_arrays(checkpoint(train(tmp_path / "flag", n_step=1, **flags))[1], plain)
    assert not same_arrays(checkpoint(train(tmp_path / "two", n_step=2, **flags))[1], plain)


def test_evaluations_fall_at_even_tenths_from_zero(tmp_path):
    run = train(tmp_path, games=1000, **TABLE | {"eval_every": None})
    assert [row.games for row in logged(run, "score/random")] == list(range(0, 1001, 100))


def test_evaluations_and_callbacks_are_off_the_clock(tmp_path, monkeypatch):
    clock = itertools.count()  # a reading takes a second, so a round takes one
    monkeypatch.setattr("flipq.rl.learning.loop.time", Mock(perf_counter=lambda: next(clock)))

    class Slow(Counting):
        def choose(self, turn):
            next(clock)
            return super().choose(turn)

    flags = TABLE | {"eval_every": None, "eval_opponent": Slow()}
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

    run = train(tmp_path, games=1000, callbacks=[watch], **TABLE)
    assert seen == [32, 50, 82, 100, 132, 150]
    assert [step for step, _ in curves(run)["mine/score"]] == seen
    assert [row.games for row in logged(run, "score/random")] == [150]
    assert checkpoint(run)[0].progress.games == 150
    whole = checkpoint(train(tmp_path / "whole", games=1000, **TABLE))[1]
    assert same_arrays(checkpoint(train(run, resume=True))[1], whole)


@pytest.mark.parametrize(("name", "value"), [("=1+1", 0), ("a\nb", 0), ("a", [1, 2])])
def test_a_metric_is_a_plain_name_and_one_number(name, value, tmp_path):
    with pytest.raises(FlipqError, match="metric"):
        train(tmp_path, games=1, callbacks=[lambda run: run.log(name, value)], **TABLE)


def test_a_pool_shares_out_games_and_colours_evenly(tmp_path):
    first, second = Counting(), Counting()
    counts = []
    note = [lambda run: counts.append((first.opened, second.opened))]
    run = train(tmp_path, games=1200, opponent=[first, "self", second], callbacks=note, **TABLE)
    assert counts[-1] == (200, 200)
    assert checkpoint(run)[0].method == "play against Counting, self, Counting #2"
    with pytest.raises(FlipqError, match="Pass it again"):
        train(run, resume=True, games=1300)
    train(run, resume=True, games=1300, opponent=[Counting(), "self", Counting()])


def test_past_keeps_frozen_copies_from_ever_wider_apart(tmp_path):
    sizes = {}
    note = [lambda run: sizes.update({run.games: run.player.q.size})]
    description, arrays = checkpoint(
        train(tmp_path, games=640, opponent="past", callbacks=note, **TABLE)
    )
    kept = [len(arrays[f"past/{index}/values"]) for index in range(4)]
    assert kept == [sizes[games] for games in (64, 128, 256, 512)]
    assert description.method == "self-play"


def test_a_built_in_name_is_no_path_and_paths_hold_from_any_folder(flipq, trained, monkeypatch):
    Path("greedy").mkdir()
    shutil.copytree(trained["tabular"], "mine")
    Path("last.py").write_text(LAST)
    players = ["--opponent", "greedy", "--opponent", "search:2:mine", "--eval-opponent", "mine"]
    flags = ["--agent", "tabular", "--board", 4, "--eval-games", 2, "--eval-every", 0]
    assert (
        flipq(
            "train", *players, "--eval-opponent", "last.py", *flags, "--games", 4, "--out", "run"
        ).status
        == 0
    )
    monkeypatch.chdir("greedy")
    assert (
        flipq("train", "--resume", "--out", "../run", "--games", 8, "--code", "../last.py").status
        == 0
    )
    assert checkpoint("../run")[0].settings["opponent"][0] == "greedy"
    for metric in ("score/mine", "score/last.py"):
        assert [row.games for row in logged("../run", metric)] == [4, 8]


@pytest.mark.slow
def test_a_table_trains_without_torch_or_fabric(tmp_path):
    script = (
        "import sys, flipq.rl; flipq.rl.train(sys.argv[1], agent='tabular', board=6, games=1, "
        "eval_games=2, eval_every=0); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).split()
    assert "flipq.rl.learning.loop" in loaded
    assert not {"torch", "lightning_fabric"} & set(loaded)


@pytest.mark.parametrize(("every", "warned"), [(5000, True), (2, False)])
def test_a_run_that_never_copies_its_target_network_says_so(every, warned, tmp_path, caplog):
    train(tmp_path, board=4, recipe="textbook", games=100, target_every=every, **QUIET)
    assert ("target network was never copied" in caplog.text) == warned
