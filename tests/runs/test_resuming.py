"""Resuming a run exactly, also from a damaged folder, and when that is refused."""

import json
import shutil
import signal
from pathlib import Path

import pytest
from helpers import QUIET, TRAIN, checkpoint, games_saved, logged, same_arrays, tensorboard_curves

from flipq.rl import load_player, match, train
from flipq.rl.storage.run_folder import RunFolder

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
    whole, run = tensorboard_curves(train(tmp_path / "whole", **flags)), tmp_path / "run"
    interrupted(run, 128, **flags)
    with pytest.raises(ZeroDivisionError):
        train(run, resume=True, callbacks=[at(400, lambda: 1 / 0)])
    with (run / "metrics.csv").open("a") as torn:
        torn.write("12,0.5,train/lo")
    resumed = tensorboard_curves(train(run, resume=True))
    for tag in ("win_rate/random", "train/loss", "train/epsilon"):
        assert resumed[tag] == whole[tag]
        rows = logged(run, tag)
        assert [row.games for row in rows] == [step for step, _ in whole[tag]]
        assert [row.value for row in rows] == pytest.approx([value for _, value in whole[tag]])


def test_a_larger_budget_stretches_the_schedules_and_a_finished_run_is_left_alone(flipq):
    assert (
        flipq("train", "--board", 4, "--games", 200, "--out", "run", "--eval-every", 0).status == 0
    )
    saved = Path("run/checkpoint.safetensors").read_bytes()
    assert flipq("train", "--resume", "--out", "run").status == 0
    assert flipq("train", "--resume", "--out", "run", "--board", 4, "--games", 100).status == 0
    assert Path("run/checkpoint.safetensors").read_bytes() == saved
    assert flipq("train", "--resume", "--out", "run", "--games", 2000).status == 0
    rates = dict(tensorboard_curves("run")["train/lr"])
    assert rates[232] > 5 * rates[200]
    assert checkpoint("run")[0].progress.games == 2000
    assert checkpoint("run")[0].command.startswith("No one command repeats this run")
    assert json.loads(Path("run/config.json").read_text())["settings"]["games"] == 2000


@pytest.mark.parametrize(
    "damage", [lambda data: data[:999], lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:]]
)
def test_a_damaged_checkpoint_falls_back_to_the_one_before(run, trained, caplog, damage):
    newest = run / "checkpoint.safetensors"
    newest.write_bytes(damage(newest.read_bytes()))
    train(run, resume=True)
    assert "damaged" in caplog.text
    assert same_arrays(checkpoint(run)[1], checkpoint(trained["tabular"])[1])


def test_a_crash_between_the_renames_of_a_save_loses_nothing(run):
    (run / "checkpoint.safetensors").replace(run / "checkpoint-previous.safetensors")
    assert load_player(run).q.size > 1000


def test_a_run_with_no_sound_checkpoint_is_not_restarted(flipq, run):
    for file in run.glob("*.safetensors"):
        file.write_bytes(b"ruined")
    assert flipq("train", "--resume", "--out", run).refused("damaged")
    assert (run / "checkpoint.safetensors").read_bytes() == b"ruined"


def test_another_runs_checkpoint_is_not_resumed(flipq, run):
    train("other", agent="tabular", board=4, games=10, seed=5, **QUIET)
    shutil.copy(run / "config.json", "other")
    assert flipq("train", "--resume", "--out", "other").refused("config")


@pytest.mark.slow
def test_a_second_process_on_a_run_is_refused(launch, run):
    with RunFolder(run).locked():
        process = launch([*TRAIN, "--resume", "--out", run])
        assert "in use" in process.communicate()[1]
    assert process.returncode == 2


@pytest.mark.parametrize(
    "flags",
    [["--board", 6], ["--agent", "dqn"], ["--seed", 1], ["--lr", 0.1], ["--opponent", "naive"]],
)
def test_a_flag_that_contradicts_the_run_is_refused_by_name(flipq, run, flags):
    config = (run / "config.json").read_bytes()
    assert flipq("train", "--resume", "--out", run, "--games", 9000, *flags).refused(flags[0])
    assert (run / "config.json").read_bytes() == config


def test_an_existing_run_is_refused_without_resume_and_a_missing_one_with_it(flipq, run):
    assert flipq("train", "--out", run).refused("--resume")
    assert games_saved(run) == 3000
    assert (run / "config.json").exists()
    assert flipq("train", "--resume", "--out", "nowhere").refused("no run", "nowhere")
    assert not Path("nowhere").exists()
