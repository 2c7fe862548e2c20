"""Tasks that keep running between one request of the page and its next poll for the answer."""

import asyncio
from typing import Any

from ..support.threads import Task

SECONDS_TO_RETURN = 5  # a task is cancelled if its page does not poll again within this time


class PendingAnswers:
    """Running tasks, keyed by the ticket (a request id) that the page sends with each poll."""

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
