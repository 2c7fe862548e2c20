"""The processes that train one agent together."""

from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

from ..values.qfunction import QFunction

T = TypeVar("T")


class ProcessGroup:
    """One process. In the group of several in `runs/cluster.py`, all call each method together."""

    rank = 0
    size = 1

    def __init__(self, device: str = "cpu") -> None:
        self.device = device  # where this process keeps its network

    def launched(self) -> AbstractContextManager[None]:
        """Within this, all the processes are running, and `rank` and `size` are known."""
        return nullcontext()

    def average(self, q: QFunction) -> None:
        """Give every process the mean of their values."""

    def share(self, *numbers: float) -> list[list[float]]:
        """For each of these numbers, its value in every process."""
        return [[number] for number in numbers]

    def gather(self, part: T) -> list[T]:
        """Every process's part on rank 0, and nothing on the others."""
        return [part]

    def broadcast(self, message: T) -> T:
        """Rank 0's message."""
        return message
