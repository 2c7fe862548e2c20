"""What a run trains on: its device, its threads and its processes. A table does not need torch.

A process's rank and layout come from torchrun's or SLURM's variables.
"""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
import psutil

from ..learning.loop import Report, Training
from ..learning.processes import ProcessGroup
from ..learning.settings import Flags, Settings
from ..support import Component, FlipqError
from ..support.threads import allotted_cores, env_number

MAX_DEFAULT_THREADS = 8  # a round's batches are too small to keep more busy
SPECIAL_STEPS = 0xFFFFFFF0  # step numbers from here on are SLURM's own, such as `salloc`'s shell
READING_SECONDS = 0.5
LARGE_BLOCK = 31 * 2**20  # bytes
log = logging.getLogger(__name__)


@contextmanager
def prepared(settings: Settings, model: Component | None) -> Iterator[ProcessGroup]:
    """Leaves torch's thread count and generators as the caller had them."""
    if model is None:
        yield ProcessGroup()
        return

    import torch

    processes = ProcessGroup(accelerator(settings, model))
    if settings.processes > 1:
        from .cluster import FabricGroup

        processes = FabricGroup(settings, processes.device, srun_tasks())
    # glibc hands large blocks back to the system, and fetching them again for every batch can take
    # as long as the network. Once it has freed a block this large, it keeps smaller ones.
    torch.empty(LARGE_BLOCK, dtype=torch.uint8)
    threads = torch.get_num_threads()
    with torch.random.fork_rng(devices=[] if processes.device == "cpu" else [processes.device]):
        torch.set_num_threads(settings.threads or allotted_threads(settings.devices))
        try:
            yield processes
        except torch.OutOfMemoryError:
            raise FlipqError("The GPU is out of memory. Lower --batch-size or --width.") from None
        finally:
            torch.set_num_threads(threads)


def accelerator(settings: Settings, model: Component) -> str:
    import torch

    asked, needed, gpus = settings.accelerator, settings.devices, torch.cuda.device_count()
    suits = model.built_in != "pattern" and gpus >= needed  # pattern's kernels are the CPU's
    if asked == "cuda" and 0 < gpus < needed:
        raise FlipqError(f"--devices {needed} needs {needed} GPUs, but torch finds only {gpus}.")
    if asked == "cuda" or (asked == "auto" and suits):
        with suppress(RuntimeError, AssertionError):  # torch may lack the driver, or its kernels
            torch.ones(1, device="cuda").add(1).item()
            return "cuda"
    if asked == "cuda":
        raise FlipqError("--accelerator cuda: torch finds no CUDA GPU that it can use.")
    return "cpu"


def allotted_threads(devices: int) -> int:
    own_cores = env_number("SLURM_CPUS_PER_TASK") and srun_tasks() > 1  # srun has shared them out
    return min(allotted_cores(1 if own_cores else devices), MAX_DEFAULT_THREADS)


def process_rank() -> int:
    """0 for the process that names, locks and writes the run."""
    for names in (["RANK"], ["LOCAL_RANK", "NODE_RANK"], ["SLURM_PROCID"]):
        if numbers := [found for found in map(env_number, names) if found is not None]:
            return max(numbers)
    return 0


def launcher_layout() -> Flags:
    """--devices and --nodes as torchrun has set them, if it started this process."""
    if not (devices := env_number("LOCAL_WORLD_SIZE")):
        return {}
    return {"devices": devices, "nodes": int(os.environ["WORLD_SIZE"]) // devices}


def srun_tasks() -> int:
    """How many copies of this command srun has started, whatever the job is named.

    A batch script or an interactive shell has the job's variables too, but runs a command once.
    """
    in_script = os.environ.get("ENVIRONMENT") == "BATCH" and "SLURM_STEP_ID" not in os.environ
    if in_script or _in_interactive_shell() or env_number("SLURM_PROCID") is None:
        return 1
    return env_number("SLURM_STEP_NUM_TASKS") or env_number("SLURM_NTASKS") or 1


def _in_interactive_shell() -> bool:
    """The tasks of an `srun` that is typed there inherit SLURM_PTY_PORT, but no terminal."""
    if "SLURM_PTY_PORT" not in os.environ:
        return False
    special = (env_number("SLURM_STEP_ID") or 0) >= SPECIAL_STEPS
    if special or not env_number("SLURM_STEP_NUM_TASKS"):
        return True
    return not env_number("SLURM_PROCID") and psutil.Process().terminal() is not None


def _reading() -> tuple[float, float]:
    """The time, and the CPU-seconds that this process has had or that were idle."""
    cpus, process = psutil.cpu_times(percpu=True), psutil.Process()
    allowed = process.cpu_affinity() if hasattr(process, "cpu_affinity") else range(len(cpus))
    idle = sum(times.idle for cpu, times in enumerate(cpus) if cpu in allowed)
    return time.monotonic(), time.process_time() + idle


class AdjustThreads:
    """Uses as many threads as there are cores free, up to those that the run began with.

    A thread without a core of its own only holds up the rest.
    """

    def __init__(self) -> None:
        import torch

        self.most, self.last, self.told = torch.get_num_threads(), _reading(), False

    @staticmethod
    def suits(training: Training) -> bool:
        """The thread count changes how sums round, so a run that must repeat keeps its count."""
        settings, on_network = training.settings, training.agent.q.spec.kind == "network"
        left_open = settings.threads is None and settings.processes == 1
        return on_network and left_open and settings.minutes is not None

    def __call__(self, training: Training, report: Report) -> None:
        import torch

        seconds, usable = np.subtract(now := _reading(), self.last)
        if seconds < READING_SECONDS:
            return
        threads, self.last = max(1, min(round(usable / seconds), self.most)), now
        torch.set_num_threads(threads)
        if threads < self.most and not self.told:
            log.info("Other programs are busy, so this run takes fewer threads while they are.")
            self.told = True
