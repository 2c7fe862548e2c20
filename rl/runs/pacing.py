"""Leaving cores to other programs. A thread without a core of its own only holds up the rest."""

import logging
import time
from typing import NamedTuple

import psutil

from ..learning.loop import Report, Training

SECONDS = 0.5  # between readings
log = logging.getLogger(__name__)


class Reading(NamedTuple):
    clock: float
    usable: float  # CPU-seconds that this process has had, or that were idle


def read() -> Reading:
    cpus, process = psutil.cpu_times(percpu=True), psutil.Process()
    allowed = process.cpu_affinity() if hasattr(process, "cpu_affinity") else range(len(cpus))
    idle = sum(times.idle for cpu, times in enumerate(cpus) if cpu in allowed)
    return Reading(time.monotonic(), time.process_time() + idle)


class AdjustThreads:
    """Uses as many threads as there are cores free, up to those that the run began with."""

    def __init__(self) -> None:
        import torch

        self.most, self.last, self.told = torch.get_num_threads(), read(), False

    @staticmethod
    def suits(training: Training) -> bool:
        """The thread count changes how sums round, so a run that must repeat keeps its count."""
        settings, on_network = training.settings, training.agent.q.spec.kind == "network"
        left_open = settings.threads is None and settings.processes == 1
        return on_network and left_open and settings.minutes is not None

    def __call__(self, training: Training, report: Report) -> None:
        import torch

        now = read()
        if now.clock - self.last.clock < SECONDS:
            return
        free = (now.usable - self.last.usable) / (now.clock - self.last.clock)
        threads, self.last = max(1, min(round(free), self.most)), now
        torch.set_num_threads(threads)
        if threads < self.most and not self.told:
            log.info("Other programs are busy, so this run takes fewer threads while they are.")
            self.told = True
