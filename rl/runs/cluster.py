"""Several processes that train one network together, on Lightning Fabric.

Each plays its own games and makes its own updates. Their weights are averaged once a round:
summing gradients at every update would cost as much as the update.
"""

import logging
import os
import socket
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from lightning_fabric import Fabric
from lightning_fabric.plugins.environments.cluster_environment import ClusterEnvironment
from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from lightning_fabric.plugins.environments.slurm import SLURMEnvironment
from lightning_fabric.plugins.environments.torchelastic import TorchElasticEnvironment
from lightning_fabric.strategies.ddp import DDPStrategy
from lightning_fabric.utilities.exceptions import MisconfigurationException

from ..learning.processes import ProcessGroup
from ..learning.settings import Settings
from ..support import FlipqError, TrainingError
from ..values.qfunction import QFunction
from ..values.qnetwork import QNetwork

T = TypeVar("T")
TIMEOUT = timedelta(minutes=10)  # for a rank that hangs; one that dies is noticed at once
RENDEZVOUS_FOLDER = "FLIPQ_MEETING_FOLDER"


class OwnProcesses(LightningEnvironment):
    """Tells Fabric not to start the processes, because `started_siblings` starts them."""

    @property
    def creates_processes_externally(self) -> bool:
        return True


class FabricGroup(ProcessGroup):
    def __init__(self, settings: Settings, accelerator: str, srun_tasks: int) -> None:
        self.settings = settings
        logging.getLogger("lightning_fabric").setLevel(logging.WARNING)
        with _reporting_launch_errors():
            self.environment = _environment(settings, srun_tasks)
            self.fabric = Fabric(
                accelerator=accelerator,
                devices=settings.devices,
                num_nodes=settings.nodes,
                strategy=DDPStrategy(timeout=TIMEOUT),
                plugins=self.environment,
            )
        self.device = str(self.fabric.device)

    @contextmanager
    def launched(self) -> Iterator[None]:
        """Start this machine's other ranks unless a launcher has, and join all of them."""
        devices, one_machine = self.settings.devices, self.settings.nodes == 1
        if one_machine and os.name == "posix":
            os.environ.setdefault("GLOO_SOCKET_IFNAME", socket.if_indextoname(1))  # loopback
        own = isinstance(self.environment, OwnProcesses)
        with started_siblings(devices) if own else nullcontext() as store:
            with _reporting_launch_errors():
                if store and one_machine:  # torch's own server would listen on every address
                    dist.init_process_group(
                        dist.get_default_backend_for_device(self.fabric.device),
                        store=dist.FileStore(str(store), devices),  # type: ignore[attr-defined]
                        rank=self.environment.local_rank(),
                        world_size=devices,
                        timeout=TIMEOUT,
                    )
                self.fabric.launch()
            self.rank, self.size = dist.get_rank(), dist.get_world_size()
            _require_size(self.size, self.settings)
            yield

    def average(self, q: QFunction) -> None:
        assert isinstance(q, QNetwork)
        # Layers that share a weight list it twice.
        weights = {weight.data_ptr(): weight for weight in q.network.state_dict().values()}
        for weight in weights.values():
            if weight.is_floating_point():
                with _reporting_lost_process():
                    dist.all_reduce(weight.div_(self.size))

    def share(self, *numbers: float) -> list[list[float]]:
        table = torch.zeros(len(numbers), self.size, dtype=torch.float64, device=self.device)
        table[:, self.rank] = torch.tensor(numbers, dtype=torch.float64)
        with _reporting_lost_process():
            dist.all_reduce(table)
        return table.tolist()

    def gather(self, part: T) -> list[T]:
        parts: list[Any] = [part] * self.size
        with _reporting_lost_process():
            dist.gather_object(part, parts if self.rank == 0 else None)
        return parts if self.rank == 0 else []

    def broadcast(self, message: T) -> T:
        with _reporting_lost_process():
            return self.fabric.broadcast(message)


def _environment(settings: Settings, srun_tasks: int) -> ClusterEnvironment:
    """The Fabric environment for this launcher. Fabric would guess it from a SLURM job's name."""
    if TorchElasticEnvironment.detect():
        return TorchElasticEnvironment()
    if srun_tasks > 1:
        _require_size(srun_tasks, settings)
        return SLURMEnvironment(auto_requeue=False)
    if settings.nodes > 1 and "MASTER_ADDR" not in os.environ:
        raise FlipqError(f"--nodes {settings.nodes} needs torchrun or srun. Or pass --nodes 1.")
    return OwnProcesses()


def _require_size(started: int, settings: Settings) -> None:
    if started != settings.processes:
        raise FlipqError(
            f"{started} processes were started, but --devices {settings.devices} and "
            f"--nodes {settings.nodes} ask for {settings.processes}. Make them match."
        )


@contextmanager
def _reporting_launch_errors() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (ValueError, RuntimeError, MisconfigurationException) as error:
        reason = " ".join(str(error).split())
        raise FlipqError(f"Cannot start these --devices and --nodes: {reason}") from None


@contextmanager
def _reporting_lost_process() -> Iterator[None]:
    try:
        yield
    except RuntimeError:
        advice = "Go on from the last checkpoint with --resume."
        raise TrainingError(f"Another training process was lost. {advice}") from None


def same_command() -> list[str]:
    """The command line that started Python. `sys.argv` loses `-m`, and a launcher's `.exe`."""
    if "ipykernel" in sys.modules or sys.argv[0] in ("", "-"):
        raise FlipqError("Several devices need a script or `flipq train`, which can be run again.")
    return [sys.executable, *sys.orig_argv[1:]]


@contextmanager
def started_siblings(count: int) -> Iterator[Path | None]:
    """Run this command line again for the other processes.

    When all `count` are ready, yield the file that they use to connect.
    """
    if "LOCAL_RANK" in os.environ:
        rank = int(os.environ["LOCAL_RANK"])
        if rank and RENDEZVOUS_FOLDER in os.environ:
            Path(os.environ[RENDEZVOUS_FOLDER], f"ready-{rank}").touch()
            yield Path(os.environ[RENDEZVOUS_FOLDER], "store")
        else:  # some other launcher has started them
            yield None
        return

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        children = []
        for rank in range(1, count):
            variables = os.environ | {"LOCAL_RANK": str(rank), RENDEZVOUS_FOLDER: str(folder)}
            child = subprocess.Popen(same_command(), env=variables, stdin=subprocess.DEVNULL)
            children.append(stack.enter_context(child))
            stack.push(lambda failure, *_, child=child: child.kill() if failure else None)
        while len(list(folder.glob("ready-*"))) < len(children):
            if any(child.poll() is not None for child in children):
                raise TrainingError("Another training process ended before it could join this one.")
            time.sleep(0.05)
        yield folder / "store"
