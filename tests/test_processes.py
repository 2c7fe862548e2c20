"""Several processes training one network."""

import os
import signal
import socket
import sys

import psutil
import pytest
from support import ROOT, TRAIN, checkpoint, games_saved, posix_only, same_arrays, spawn, wait_until

from flipq.rl import train
from flipq.rl.arrays import unnest
from flipq.rl.runs.cluster import allotted_threads

pytestmark = posix_only
FLAGS = (
    "--board 4 --threads 1 --eval-every 0 --eval-opponent random --parallel-games 64 --games 12001"
)
TWO = [*FLAGS.split(), "--devices", 2]
SAVING = ["--checkpoint-seconds", 0.2]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    run = tmp_path_factory.mktemp("whole")
    process = spawn([*TRAIN, *TWO, "--out", run])
    assert process.communicate()[0].count("is finished") == 1
    return checkpoint(run)


def test_ranks_play_different_games_and_share_the_budget(whole):
    description, state = whole
    assert description.progress.games == 12_001
    assert description.progress.moves == state["rank/0/replay/added"] + state["rank/1/replay/added"]
    assert (state["rank/0/replay/moves"][:100] != state["rank/1/replay/moves"][:100]).mean() > 0.5


def test_ctrl_c_and_a_lost_rank_both_leave_a_run_that_resumes_exactly(launch, tmp_path, whole):
    process = launch([*TRAIN, *TWO, *SAVING, "--out", tmp_path], start_new_session=True)
    wait_until(lambda: games_saved(tmp_path) > 0, process)
    sockets = psutil.Process(process.pid).net_connections("tcp")
    assert {connection.laddr.ip for connection in sockets} == {"127.0.0.1"}
    os.killpg(process.pid, signal.SIGINT)
    process.communicate()
    assert process.returncode == 130

    before, process = games_saved(tmp_path), launch([*TRAIN, "--resume", "--out", tmp_path])
    wait_until(lambda: games_saved(tmp_path) > before, process)
    psutil.Process(process.pid).children()[0].kill()
    err = process.communicate()[1]
    assert process.returncode == 1
    assert "was lost" in err.splitlines()[-1]

    assert launch([*TRAIN, "--resume", "--out", tmp_path]).wait() == 0
    assert same_arrays(checkpoint(tmp_path)[1], whole[1])
    train(tmp_path, resume=True, devices=1, games=12_100)
    assert games_saved(tmp_path) == 12_100


def test_two_torchrun_nodes_train_stop_and_resume(launch, tmp_path, whole):
    def nodes(*flags):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        torchrun = "-m torch.distributed.run --nnodes 2 --nproc-per-node 1"
        torchrun += f" --master-addr 127.0.0.1 --master-port {port}"
        environment = os.environ | {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}
        return [
            launch(
                [sys.executable, *torchrun.split(), "--node-rank", node, ROOT / "train.py", *flags],
                env=environment,
            )
            for node in (0, 1)
        ]

    first, second = nodes(*FLAGS.split(), *SAVING, "--nodes", 2, "--out", tmp_path)
    wait_until(lambda: games_saved(tmp_path) > 0, first)
    second.terminate()
    assert "Stopped and saved" in first.communicate()[0]
    second.communicate()
    assert games_saved(tmp_path) < 12_001
    assert [node.wait() for node in nodes("--resume", "--out", tmp_path)] == [0, 0]
    assert same_arrays(unnest("q", checkpoint(tmp_path)[1]), unnest("q", whole[1]))


def test_two_slurm_tasks_train_one_run(launch, tmp_path, whole):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    job = {
        "NTASKS": 2,
        "NTASKS_PER_NODE": 2,
        "NNODES": 1,
        "NODEID": 0,
        "JOB_ID": 1,
        "JOB_NAME": "flipq",
    }
    tasks = []
    for rank in (0, 1):
        slurm = {
            f"SLURM_{key}": str(value)
            for key, value in (job | {"PROCID": rank, "LOCALID": rank}).items()
        }
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port)}
        tasks.append(launch([*TRAIN, *TWO, "--out", tmp_path], env=os.environ | slurm | meeting))
    assert [task.wait() for task in tasks] == [0, 0]
    assert same_arrays(checkpoint(tmp_path)[1], whole[1])


def test_default_threads_stay_within_what_was_allotted(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda only_physical_cores: 6)
    monkeypatch.delenv("OMP_NUM_THREADS")
    assert [allotted_threads(devices) for devices in (1, 2, 8)] == [6, 3, 1]
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "4")
    assert allotted_threads(1) == 4
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert allotted_threads(1) == 2
