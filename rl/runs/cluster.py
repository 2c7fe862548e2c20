"""The processes that train one agent together, on Lightning Fabric.

Each plays its own games and makes its own updates. Their weights are averaged once a round:
summing gradients at every update would cost as much as the update.
"""

import logging
import os
import socket
import tempfile
import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

import joblib
import torch
import torch.distributed as dist
from lightning_fabric import Fabric
from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from lightning_fabric.strategies.ddp import DDPStrategy
from lightning_fabric.utilities.exceptions import MisconfigurationException

from ..errors import FlipqError, TrainingError
from ..settings import Settings
from ..values.qfunction import QFunction
from ..values.qnetwork import QNetwork

T = TypeVar("T")
TIMEOUT = timedelta(minutes=10)  # for a rank that hangs; one that dies is noticed at once
MAX_DEFAULT_THREADS = 8  # a round's batches are too small to feed more
MEETING_FILE = "FLIPQ_MEETING_FILE"


class OneMachine(DDPStrategy):
    """Ranks that Fabric starts meet through a file: torch's server listens on every address."""

    def setup_environment(self) -> None:
        if MEETING_FILE in os.environ:
            dist.init_process_group(
                dist.get_default_backend_for_device(self.root_device),
                store=dist.FileStore(os.environ[MEETING_FILE], self.num_processes),  # type: ignore[attr-defined]
                rank=self.local_rank,
                world_size=self.num_processes,
                timeout=TIMEOUT,
            )
        super().setup_environment()


class Cluster:
    def __init__(self, settings: Settings) -> None:
        self.size = settings.processes
        self.threads = settings.threads or allotted_threads(settings.devices)
        if settings.nodes > 1 and not {"MASTER_ADDR", "SLURM_NTASKS"} & os.environ.keys():
            raise FlipqError(f"--nodes {settings.nodes} needs torchrun or srun. Or pass --nodes 1.")
        logging.getLogger("lightning_fabric").setLevel(logging.WARNING)
        with _refusals():
            self.fabric = Fabric(
                accelerator=accelerator(settings),
                devices=settings.devices,
                num_nodes=settings.nodes,
                strategy=OneMachine(timeout=TIMEOUT) if self.size > 1 else "auto",
                plugins=LightningEnvironment() if self.size == 1 else None,
            )
        self.device = str(self.fabric.device)
        self.one_machine = settings.nodes == 1

    @property
    def rank(self) -> int:
        return self.fabric.global_rank

    def launch(self) -> None:
        """Start the other ranks, by running this command line again, or join them."""
        environment = getattr(self.fabric.strategy, "cluster_environment", None)
        if environment and self.size > 1 and self.one_machine:
            if not environment.creates_processes_externally:
                os.environ[MEETING_FILE] = str(Path(tempfile.gettempdir(), f"flipq-{uuid.uuid4()}"))
            if os.name == "posix":
                os.environ.setdefault("GLOO_SOCKET_IFNAME", socket.if_indextoname(1))  # loopback
        with _refusals():
            self.fabric.launch()
        torch.set_num_threads(self.threads)

    def average(self, q: QFunction) -> None:
        """Give every rank the mean of their weights."""
        if self.size > 1 and isinstance(q, QNetwork):
            for weight in q.network.state_dict().values():
                if weight.is_floating_point():
                    with _together():
                        dist.all_reduce(weight.div_(self.size))

    def share(self, *numbers: float) -> list[list[float]]:
        """For each of these numbers, every rank's value of it."""
        if self.size == 1:
            return [[number] for number in numbers]
        table = torch.zeros(len(numbers), self.size, dtype=torch.float64, device=self.device)
        table[:, self.rank] = torch.tensor(numbers, dtype=torch.float64)
        with _together():
            dist.all_reduce(table)
        return table.tolist()

    def gather(self, part: T) -> list[T]:
        """Every rank's part on rank 0, and nothing on the others."""
        parts: list[Any] = [part] * self.size
        if self.size > 1:
            with _together():
                dist.gather_object(part, parts if self.rank == 0 else None)
        return parts if self.rank == 0 else []

    def broadcast(self, message: T) -> T:
        """Rank 0's message."""
        with _together():
            return self.fabric.broadcast(message)


def allotted_threads(devices: int) -> int:
    """This process's share of the cores that affinity, cgroups and the launcher allow."""
    cores = joblib.cpu_count(only_physical_cores=True)
    per_task = os.environ.get("SLURM_CPUS_PER_TASK", "")
    limits = [MAX_DEFAULT_THREADS, cores if per_task and devices > 1 else cores // devices]
    limits += [int(n) for n in (per_task, os.environ.get("OMP_NUM_THREADS", "")) if n.isdecimal()]
    return max(1, min(limits))


def accelerator(settings: Settings) -> str:
    if settings.accelerator == "cuda" and not torch.cuda.is_available():
        raise FlipqError("--accelerator cuda: torch finds no CUDA GPU. Pass --accelerator cpu.")
    if settings.accelerator != "auto":
        return settings.accelerator
    # The pattern network's kernels run on the CPU, and it has too little arithmetic for a GPU.
    suits_gpu = settings.agent == "dqn" and settings.model != "pattern"
    return "cuda" if suits_gpu and torch.cuda.device_count() >= settings.devices else "cpu"


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (ValueError, RuntimeError, MisconfigurationException) as error:
        raise FlipqError(
            f"Cannot start these --devices and --nodes: {' '.join(str(error).split())}"
        ) from None


@contextmanager
def _together() -> Iterator[None]:
    try:
        yield
    except RuntimeError:
        raise TrainingError(
            "Another training process was lost. Go on from the last checkpoint with --resume."
        ) from None
