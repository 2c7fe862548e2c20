"""Several processes training one network."""

import os
import signal
import socket
import sys

import psutil
import pytest
import torch
from helpers import (
    ROOT,
    TRAIN,
    checkpoint,
    games_saved,
    posix_only,
    same_arrays,
    settings_for,
    spawn,
    wait_until,
)

from flipq.rl import FlipqError, train
from flipq.rl.runs import cluster as siblings
from flipq.rl.runs.cluster import same_command, started_siblings
from flipq.rl.runs.hardware import accelerator, allotted_threads, srun_tasks
from flipq.rl.storage import tensorfile
from flipq.rl.support.arrays import unnest
from flipq.rl.values.spec import find_network

pytestmark = posix_only
FLAGS = (
    "--board 4 --threads 1 --eval-every 0 --eval-opponent random --parallel-games 64 --games 3001"
)
TWO = [*FLAGS.split(), "--devices", 2]
SAVING = ["--checkpoint-seconds", 0.05]
JOB = {"JOB_ID": 1, "JOB_NAME": "flipq", "NNODES": 1, "NODEID": 0, "PROCID": 0, "LOCALID": 0}


def slurm(**variables):
    return {f"SLURM_{name}": str(value) for name, value in (JOB | variables).items()}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    run = tmp_path_factory.mktemp("whole")
    process = spawn([*TRAIN, *TWO, "--out", run])
    assert process.communicate()[0].count("is finished") == 1
    return checkpoint(run)


@pytest.mark.slow
def test_ranks_play_different_games_and_share_the_budget(whole):
    description, state = whole
    assert description.progress.games == 3001
    assert description.progress.moves == state["rank/0/replay/added"] + state["rank/1/replay/added"]
    assert (state["rank/0/replay/moves"][:100] != state["rank/1/replay/moves"][:100]).mean() > 0.5


@pytest.mark.slow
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

    # A SLURM job of one task starts its own ranks, as any machine does.
    job = os.environ | slurm(NTASKS=1, NTASKS_PER_NODE=1, CPUS_PER_TASK=2)
    assert launch([*TRAIN, "--resume", "--out", tmp_path], env=job).wait() == 0
    assert same_arrays(checkpoint(tmp_path)[1], whole[1])
    train(tmp_path, resume=True, devices=1, games=3100)
    assert games_saved(tmp_path) == 3100


@pytest.mark.slow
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
    assert games_saved(tmp_path) < 3001
    assert [node.wait() for node in nodes("--resume", "--out", tmp_path)] == [0, 0]
    assert same_arrays(unnest("q", checkpoint(tmp_path)[1]), unnest("q", whole[1]))


@pytest.mark.slow
def test_two_slurm_tasks_train_one_run(launch, tmp_path, whole):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    job = {
        "NTASKS": 2,
        "NTASKS_PER_NODE": 2,
        "NNODES": 1,
        "NODEID": 0,
        "JOB_ID": 1,
        "JOB_NAME": "bash",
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


def test_more_slurm_tasks_than_devices_are_refused(flipq, monkeypatch):
    for name, value in slurm(NTASKS=3, NTASKS_PER_NODE=3).items():
        monkeypatch.setenv(name, value)
    assert flipq("train", *TWO).refused("3 processes", "--devices 2")


@pytest.mark.parametrize(
    ("variables", "tasks"),
    [
        ({}, 1),
        (slurm(NTASKS=4, JOB_NAME="interactive"), 4),
        (slurm(NTASKS=4) | {"ENVIRONMENT": "BATCH"}, 1),  # the script itself
        (slurm(NTASKS=4, STEP_ID=0) | {"ENVIRONMENT": "BATCH"}, 4),  # srun in that script
        (slurm(NTASKS=4, STEP_ID=0, STEP_NUM_TASKS=1), 1),  # srun --ntasks 1
        (slurm(NTASKS=4, STEP_ID=0, PTY_PORT=1), 1),  # srun --pty bash
        ({"SLURM_NTASKS": "4"}, 1),  # salloc's shell
        (slurm(NTASKS=2, STEP_ID=2**32 - 6, PTY_PORT=1), 1),  # the same, on a compute node
        (slurm(NTASKS=2, STEP_ID=0, STEP_NUM_TASKS=2, PTY_PORT=1), 2),  # srun in that shell
        (slurm(NTASKS=2, STEP_ID=0, STEP_NUM_TASKS=2, PTY_PORT=1) | {"on": "a terminal"}, 1),
    ],
)
def test_only_copies_that_srun_has_started_count_as_tasks(variables, tasks, monkeypatch):
    monkeypatch.setattr(os, "environ", variables)
    monkeypatch.setattr("psutil.Process.terminal", lambda self: variables.get("on"), raising=False)
    assert srun_tasks() == tasks


MARKED = """
import torch
from flipq.rl import DQNAgent

class Net(torch.nn.Linear):
    def __init__(self, size, outputs):
        super().__init__(4 * size * size, outputs)

    def forward(self, planes):
        return super().forward(planes.flatten(1))

class Marked(DQNAgent):
    def learn(self, batch):
        self.q.network.bias.data += 1 + 4 * torch.distributed.get_rank()
        return batch.rewards
"""


@pytest.mark.slow
def test_every_rank_goes_on_from_the_mean_of_their_weights(launch, tmp_path):
    (tmp_path / "own.py").write_text(MARKED)
    flags = [*TWO, "--model", "own.py:Net", "--agent", "own.py:Marked", "--replay-size", 0]
    process = launch([*TRAIN, *flags, "--games", 40, "--out", "run"], cwd=tmp_path)
    assert process.wait() == 0, process.communicate()
    first, last = (
        tensorfile.load(tmp_path / "run" / f"{name}.safetensors")[1]["q/bias"]
        for name in ("checkpoint-previous", "checkpoint")
    )
    assert last - first == pytest.approx(20 * (1 + 5) / 2)  # twenty rounds of one update each


def test_other_ranks_are_started_as_python_was_even_from_a_windows_launcher(monkeypatch):
    launcher_exe = r"C:\env\Scripts\flipq.exe"
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr(sys, "argv", [launcher_exe.removesuffix(".exe"), "train"])
    monkeypatch.setattr(sys, "orig_argv", ["python.exe", launcher_exe, "train"])
    assert same_command() == [sys.executable, launcher_exe, "train"]
    monkeypatch.setattr(sys, "argv", ["-"])
    with pytest.raises(FlipqError, match="script"):
        same_command()


def test_a_rank_that_dies_before_it_joins_is_noticed(monkeypatch):
    monkeypatch.setattr(siblings, "same_command", lambda: [sys.executable, "-c", "exit(1)"])
    with pytest.raises(FlipqError, match="before it could join"), started_siblings(2):
        pass


@pytest.mark.parametrize(("usable", "device"), [(False, "cpu"), (True, "cuda")])
def test_auto_takes_a_gpu_only_if_torch_can_use_it(usable, device, monkeypatch):
    def ones(count, device):
        if not usable:
            raise RuntimeError("CUDA error: no kernel image is available for execution")
        return torch.zeros(count)

    monkeypatch.setattr("torch.cuda.device_count", lambda: 1)
    monkeypatch.setattr("torch.ones", ones)
    assert accelerator(settings_for(model="mlp"), find_network("mlp")) == device
    assert accelerator(settings_for(model="mlp", devices=2), find_network("mlp")) == "cpu"


def test_default_threads_stay_within_what_was_allotted(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda only_physical_cores: 6)
    monkeypatch.delenv("OMP_NUM_THREADS")
    assert [allotted_threads(devices) for devices in (1, 2, 8)] == [6, 3, 1]
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "4")
    assert [allotted_threads(devices) for devices in (1, 2)] == [4, 2]
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert allotted_threads(1) == 2
