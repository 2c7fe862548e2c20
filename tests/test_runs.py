"""Repeating, stopping, resuming and watching a run."""

import json
import signal
from pathlib import Path

import pytest
import torch
from support import QUIET, checkpoint, positions_throughout, same_arrays
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from flipq.rl import load_player, match, train
from flipq.rl.runs.metrics import read_rows
from flipq.rl.runs.start import start

KINDS = [
    {"agent": "tabular"},
    {"agent": "tabular", "replay_size": 1500, "opponent": "random"},
    {"model": "pattern", "replay_size": 1500},
    {"model": "pattern", "threads": 2},
    {"model": "mlp"},
    {"model": "conv"},
    {"recipe": "textbook", "target_every": 7},
]


def at(games, action):
    """A watcher that acts once the run has come this far."""
    return lambda status: action() if status.progress.games >= games else None


def curves(run):
    events = EventAccumulator(str(run)).Reload()
    return {
        tag: [(e.step, e.value) for e in events.Scalars(tag)] for tag in events.Tags()["scalars"]
    }


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_a_stopped_run_ends_bit_identical_to_one_never_stopped(kind, tmp_path):
    flags = QUIET | {"board": 4, "games": 500} | kind
    whole = checkpoint(train(tmp_path / "whole", **flags))[1]
    stopped = start(
        flags, tmp_path / "parts", watcher=at(200, lambda: signal.raise_signal(signal.SIGINT))
    )
    assert 200 < checkpoint(stopped.folder)[0].progress.games < 500
    assert same_arrays(checkpoint(train(stopped.folder, resume=True))[1], whole)
    assert not same_arrays(checkpoint(train(tmp_path / "other", **flags, seed=1))[1], whole)


@pytest.mark.parametrize("agent", ["tabular", "dqn"])
def test_evaluation_and_snapshots_do_not_change_a_run(agent, tmp_path):
    flags = QUIET | {"agent": agent, "board": 6, "games": 300}
    quiet = train(tmp_path / "quiet", **flags)
    watched = train(
        tmp_path / "watched", **flags | {"eval_every": 50, "eval_games": 20, "keep_every": 100}
    )
    assert same_arrays(checkpoint(quiet)[1], checkpoint(watched)[1])
    snapshots = sorted((watched / "snapshots").iterdir())
    assert [int(path.stem.split("-")[1]) for path in snapshots] == [128, 224, 300]
    assert same_arrays(load_player(snapshots[-1]).state(), load_player(watched).state())
    assert match(snapshots[0], "random", games=10).games == 10


def test_a_curve_is_unbroken_after_a_crash_that_logged_past_its_checkpoint(tmp_path):
    flags = QUIET | {"agent": "tabular", "board": 6, "games": 600, "eval_every": 64}
    whole, run = curves(train(tmp_path / "whole", **flags)), tmp_path / "run"
    start(flags, run, watcher=at(128, lambda: signal.raise_signal(signal.SIGINT)))
    with pytest.raises(ZeroDivisionError):
        start({}, run, resume=True, watcher=at(400, lambda: 1 / 0))
    with (run / "metrics.csv").open("a") as torn:
        torn.write("12,0.5,train/lo")
    resumed = curves(train(run, resume=True))
    for tag in ("win_rate/random", "train/loss", "train/epsilon"):
        assert resumed[tag] == whole[tag]
        rows = [row for row in read_rows(run / "metrics.csv") if row.metric == tag]
        assert [row.games for row in rows] == [step for step, _ in whole[tag]]
        assert [row.value for row in rows] == pytest.approx([value for _, value in whole[tag]])


def test_both_agents_log_the_same_tags_and_4x4_logs_its_grade(trained):
    table, network = (curves(trained[agent]).keys() for agent in ("tabular", "dqn"))
    assert table - network == {"table/unseen", "table/entries"}
    assert (
        table
        > network
        >= {"win_rate/random", "grade/accuracy", "train/win_rate", "speed/games_per_second"}
    )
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
def test_init_starts_a_new_run_from_learned_values(agent, trained, tmp_path):
    run = train(tmp_path, init=trained[agent].with_suffix(".safetensors"), games=1, lr=0, **QUIET)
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
