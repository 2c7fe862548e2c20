"""Thinking in threads, so that a slow search holds up nobody, and ends when nobody waits for it."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, Generic, Protocol, TypeVar

from .. import jobs

MOST_MEMBERS = 8
SECONDS_TO_RETURN = 5  # for a page that was told to ask again


class Thinker(Protocol):
    """A player or a reviewer."""

    def twin(self) -> Any: ...


T = TypeVar("T", bound=Thinker)


class Team(Generic[T]):
    """A thinker, made when first needed, and the twins that stand in while it is busy."""

    def __init__(self, make: Callable[[], T]) -> None:
        self.members: list[T] = []
        self._make = make
        self._idle: list[T] = []
        self._returned = threading.Condition()

    @contextmanager
    def member(self) -> Iterator[T]:
        """A member for this thread alone. A thinker without twins has to be waited for."""
        with self._returned:
            while not self._idle and not self._recruit():
                self._returned.wait(0.1)
                jobs.check()
            member = self._idle.pop()
        try:
            yield member
        finally:
            with self._returned:
                self._idle.append(member)
                self._returned.notify()

    def _recruit(self) -> bool:
        if len(self.members) == MOST_MEMBERS:
            return False
        recruit = self.members[0].twin() if self.members else self._make()
        if recruit is None:
            return False
        self.members.append(recruit)
        self._idle.append(recruit)
        return True


class Thought:
    """One answer, under way. Its thread is a daemon, since users' own players may never stop."""

    def __init__(self, work: Callable[[], Any]) -> None:
        self._stop = threading.Event()
        outcome: Future[Any] = Future()
        outcome.set_running_or_notify_cancel()
        self.answer = asyncio.wrap_future(outcome)
        threading.Thread(target=self._run, args=[work, outcome], daemon=True).start()

    def _run(self, work: Callable[[], Any], outcome: Future[Any]) -> None:
        try:
            with jobs.stopped_by(self._stop):
                outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    def stop(self) -> None:
        self._stop.set()
        self.answer.cancel()


class Unclaimed:
    """Thoughts that a page will come back for, by ticket."""

    def __init__(self) -> None:
        self._thoughts: dict[str, tuple[Thought, asyncio.TimerHandle]] = {}

    def keep(self, ticket: str, thought: Thought) -> None:
        self._drop(ticket)
        expiry = asyncio.get_running_loop().call_later(SECONDS_TO_RETURN, self._drop, ticket)
        self._thoughts[ticket] = thought, expiry

    def claim(self, ticket: str) -> Thought | None:
        if ticket not in self._thoughts:
            return None
        thought, expiry = self._thoughts.pop(ticket)
        expiry.cancel()
        return thought

    def close(self) -> None:
        for ticket in list(self._thoughts):
            self._drop(ticket)

    def _drop(self, ticket: str) -> None:
        if thought := self.claim(ticket):
            thought.stop()
