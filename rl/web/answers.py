"""Answers that are still being worked out when their request is told to ask again."""

import asyncio
from typing import Any

from ..support.threads import Task

SECONDS_TO_RETURN = 5  # after which nobody is taken to be waiting, and the work is cancelled


class PendingAnswers:
    """Running tasks, each under the ticket that its page will come back with."""

    def __init__(self) -> None:
        self._tasks: dict[str, tuple[Task[Any], asyncio.TimerHandle]] = {}

    def keep(self, ticket: str, task: Task[Any]) -> None:
        self._cancel(ticket)
        expiry = asyncio.get_running_loop().call_later(SECONDS_TO_RETURN, self._cancel, ticket)
        self._tasks[ticket] = task, expiry

    def claim(self, ticket: str) -> Task[Any] | None:
        if ticket not in self._tasks:
            return None
        task, expiry = self._tasks.pop(ticket)
        expiry.cancel()
        return task

    def close(self) -> None:
        for ticket in list(self._tasks):
            self._cancel(ticket)

    def _cancel(self, ticket: str) -> None:
        if task := self.claim(ticket):
            task.cancel()
