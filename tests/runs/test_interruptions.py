"""A run that meets a signal, a kill, a full disk or a loss that is NaN."""

import os
import random
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
import torch
from helpers import (
    QUIET,
    TRAIN,
    checkpoint,
    games_saved,
    logged,
    posix_only,
    same_arrays,
    wait_until,
)
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from flipq.rl import FlipqError, Player, load_player, train
from flipq.rl.runs.metrics import read_rows
from flipq.rl.storage.run_folder import RunFolder
from flipq.rl.storage.tensorfile import describe

KILLS = int(os.environ.get("FLIPQ_KILLS", "3"))
TABLE = QUIET | {"agent": "tabular", "board": 6, "table_mb": 1}
FLAGS = ["--board", "4", "--threads", "1", "--eval-every", "0", "--eval-opponent", "random"]


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize(("number", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGHUP", 129)])
def test_a_signal_saves_and_sets_the_exit_status(launch, tmp_path, number, status):
    process = launch([*TRAIN, *FLAGS, "--agent", "tabular", "--minutes", 1, "--out", tmp_path])
    wait_until(lambda: read_rows(tmp_path / "metrics.csv"), process)
    process.send_signal(getattr(signal, number))
    out, err = process.communicate()
    assert process.returncode == status
    assert "--resume" in out
    assert "Stopping" in err
    assert "Traceback" not in err
    assert games_saved(tmp_path) == read_rows(tmp_path / "metrics.csv")[-1].games > 0


@pytest.mark.slow
@pytest.mark.parametrize(("agent", "games_a_kill"), [("tabular", 20_000), ("dqn", 3000)])
def test_a_run_killed_again_and_again_ends_bit_identical(launch, tmp_path, agent, games_a_kill):
    """The first kill comes before any checkpoint, and every second one during a save."""
    rng, run = random.Random(0), tmp_path / "run"
    flags = [*FLAGS, "--agent", agent, "--games", KILLS * games_a_kill, "--parallel-games", 256]
    first = [*TRAIN, *flags, "--checkpoint-seconds", 0, "--out", run]
    resume = [*TRAIN, "--resume", "--out", run]
    for kill in range(KILLS):
        before, process = games_saved(run), launch(resume if kill else first)
        if kill:
            wait_until(lambda before=before: games_saved(run) > before, process)
            time.sleep(rng.uniform(0, 0.1))
        else:
            wait_until((run / "config.json").exists, process)
        while kill % 2 and not any(run.glob("*.safetensors.flipq.partial")):
            assert process.poll() is None
        process.kill()
        assert process.wait() != 0
        assert kill or games_saved(run) == -1
    whole = launch([*TRAIN, *flags, "--out", tmp_path / "whole"])
    assert launch([*resume, "--checkpoint-seconds", 30]).wait() == whole.wait() == 0
    assert same_arrays(checkpoint(run)[1], checkpoint(tmp_path / "whole")[1])


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize("limit", [100, 3000, 50_000])
def test_a_full_disk_is_reported_and_the_checkpoint_survives(launch, run, limit):
    import resource

    saved = (run / "checkpoint.safetensors").read_bytes()
    full = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))  # noqa: E731
    process = launch([*TRAIN, "--resume", "--out", run, "--games", 4000], preexec_fn=full)
    err = process.communicate()[1]
    assert process.returncode == 2
    assert "too large" in err.splitlines()[-1]
    assert "Traceback" not in err
    assert (run / "checkpoint.safetensors").read_bytes() == saved
    assert not list(run.glob("*.partial"))


@posix_only
def test_a_run_under_nohup_outlasts_its_terminal(tmp_path):
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    train(tmp_path, games=100, callbacks=lambda run: signal.raise_signal(signal.SIGHUP), **TABLE)
    signal.signal(signal.SIGHUP, before)
    assert games_saved(tmp_path) == 100


def test_ctrl_c_abandons_an_evaluation_and_resuming_makes_up_for_it(tmp_path, capfd):
    class Endless(Player):
        hang = False

        def choose(self, turn):
            while self.hang:
                signal.raise_signal(signal.SIGINT)
            return turn.legal.argmax(axis=1)

    opponent = Endless()
    flags = TABLE | {"games": 100, "eval_every": 50, "eval_opponent": opponent}
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, callbacks=lambda run: setattr(opponent, "hang", True), **flags)
    assert capfd.readouterr().err.count("Stopping") == 1
    assert games_saved(tmp_path) == 50
    train(tmp_path, resume=True, eval_opponent=Endless())
    assert [row.games for row in logged(tmp_path, "score/Endless")] == [0, 50, 100]


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("redirection", [">&- 2>&-", ">/dev/full 2>/dev/full", "2>&1 | true"])
def test_a_closed_or_full_output_stream_does_not_end_a_run(redirection, tmp_path):
    command = [*TRAIN, *FLAGS, "--agent", "tabular", "--games", "99", "--out", str(tmp_path)]
    shell = f"set -o pipefail; {shlex.join(command)} {redirection}"
    assert subprocess.run(["bash", "-c", shell]).returncode == 0
    assert games_saved(tmp_path) == 99


@posix_only
def test_a_folder_that_is_deleted_in_mid_run_is_written_again(tmp_path, caplog):
    run, flags, saved = tmp_path / "run", TABLE | {"games": 100, "eval_every": 25}, {}

    def delete(state):
        saved[state.games] = games_saved(run)
        if state.games == 60:
            shutil.rmtree(run)
        if state.games == 70:
            with pytest.raises(FlipqError, match="in use"), RunFolder(run).locked():
                pass

    train(run, callbacks=[delete], **flags)
    assert caplog.text.count("was deleted") == 1
    assert saved[70] == 65
    assert [row.games for row in logged(run, "score/random")] == [0, 25, 50, 75, 100]
    assert EventAccumulator(str(run)).Reload().Scalars("score/random")[0].step == 0
    assert same_arrays(checkpoint(run)[1], checkpoint(train(tmp_path / "whole", **flags))[1])


@pytest.mark.parametrize("name", ["checkpoint.safetensors", "metrics.csv", "config.json"])
def test_a_file_that_a_viewer_holds_open_as_on_windows_loses_nothing(
    name, run, monkeypatch, caplog
):
    def refusing(method):
        def refuse(path, other="r", *arguments, **options):
            if name in (path.name, getattr(other, "name", "")) and other not in ("r", "rb"):
                raise PermissionError(13, "Access is denied")
            return method(path, other, *arguments, **options)

        return refuse

    with monkeypatch.context() as windows:
        windows.setattr(Path, "replace", refusing(Path.replace))
        real_open = refusing(Path.open)
        windows.setattr(Path, "open", lambda path, mode="r", **kw: real_open(path, mode, **kw))
        train(run, resume=True, games=3200, checkpoint_seconds=0)
    assert caplog.text.count(f"{name} open") == 1
    assert RunFolder(run).read_settings().games == 3200
    assert RunFolder(run).read_checkpoint(describe).progress.games == 3200
    train(run, resume=True, games=3300)
    assert [row.games for row in logged(run, "score/random")] == [3000, 3200, 3300]
    assert not list(run.glob("*spare*"))


def test_a_folder_that_cannot_be_made_is_reported(flipq):
    Path("file").touch()
    assert flipq("train", "--out", "file/run").refused("Cannot write", "run")


def test_a_loss_that_turns_nan_does_not_overwrite_good_weights(tmp_path):
    class Explodes(torch.nn.Linear):
        steps = 0

        def __init__(self, size, outputs):
            super().__init__(4 * size * size, outputs)

        def forward(self, planes):
            self.steps += self.training
            return super().forward(planes.flatten(1)) * (torch.nan if self.steps > 5 else 1)

    with pytest.raises(FlipqError, match="NaN") as stopped:
        train(tmp_path, board=4, games=5000, network=Explodes, checkpoint_seconds=0, **QUIET)
    assert stopped.value.exit_status == 1
    assert 0 < games_saved(tmp_path) < 5000
    assert load_player(tmp_path, network=Explodes).q.network.weight.isfinite().all()
