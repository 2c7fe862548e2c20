"""Working memory for searches that may run in several threads at once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

T = TypeVar("T")


class Pool(Generic[T]):
    """Holds as many of a thing as have ever been borrowed at the same time."""

    def __init__(self, new: Callable[[], T]) -> None:
        self._new = new
        self._idle: list[T] = []

    @contextmanager
    def borrow(self) -> Iterator[T]:
        try:
            thing = self._idle.pop()
        except IndexError:
            thing = self._new()
        try:
            yield thing
        finally:
            self._idle.append(thing)
