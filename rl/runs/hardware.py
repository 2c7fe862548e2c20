"""What a run trains on: its device, its threads and its processes. A table does not need torch."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import joblib

from ...models import Model
from ..learning.processes import ProcessGroup
from ..settings import Settings
from ..support.errors import FlipqError
from . import launcher

MAX_DEFAULT_THREADS = 8  # a round's batches are too small to keep more busy


class Hardware(NamedTuple):
    device: str
    processes: ProcessGroup


@contextmanager
def prepared(settings: Settings, model: Model | None) -> Iterator[Hardware]:
    """Leaves torch's thread count and generators as the caller had them."""
    if model is None:
        yield Hardware("cpu", ProcessGroup())
        return

    import torch

    hardware = Hardware(accelerator(settings, model), ProcessGroup())
    if settings.processes > 1:
        from .cluster import FabricGroup

        cluster = FabricGroup(settings, hardware.device)
        hardware = Hardware(cluster.device, cluster)
    threads = torch.get_num_threads()
    with torch.random.fork_rng(devices=[] if hardware.device == "cpu" else [hardware.device]):
        torch.set_num_threads(settings.threads or allotted_threads(settings.devices))
        try:
            yield hardware
        finally:
            torch.set_num_threads(threads)


def accelerator(settings: Settings, model: Model) -> str:
    import torch

    if settings.accelerator == "cuda" and not torch.cuda.is_available():
        raise FlipqError("--accelerator cuda: torch finds no CUDA GPU. Pass --accelerator cpu.")
    if settings.accelerator != "auto":
        return settings.accelerator
    # The driver can count GPUs that this build of torch is unable to use.
    usable = model.suits_gpu and torch.cuda.is_available()
    return "cuda" if usable and torch.cuda.device_count() >= settings.devices else "cpu"


def allotted_threads(devices: int) -> int:
    """This process's share of the cores that affinity, cgroups and the launcher allow."""
    cores: int = joblib.cpu_count(only_physical_cores=True)
    if per_task := launcher.number("SLURM_CPUS_PER_TASK"):
        cores = min(cores, per_task)
    share = cores if per_task and launcher.srun_tasks() > 1 else cores // devices
    return max(1, min(share, launcher.number("OMP_NUM_THREADS") or share, MAX_DEFAULT_THREADS))
