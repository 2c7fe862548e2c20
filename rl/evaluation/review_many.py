"""Reviewing the games of a file on every allotted core, in the file's order."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from queue import SimpleQueue
from typing import NamedTuple

from ..cores import allotted_cores
from ..errors import FlipqError
from ..games import Game
from ..jobs import stopped_by
from ..players.base import Player
from ..records.entry import BadGame, Entry
from .review import Review, Reviewer

AHEAD = 4  # games begun for each core, so that one slow game does not leave the others idle


class Reviewed(NamedTuple):
    entry: Entry
    review: Review
    player: Player


Outcome = Reviewed | BadGame


def review_games(
    entries: Iterable[Entry | BadGame], reviewer_for: Callable[[Game], Reviewer]
) -> Generator[Outcome, None, None]:
    """`reviewer_for` is asked once for each board, and what it gives is closed at the end."""
    cores, stop = allotted_cores(), threading.Event()
    panels: dict[Game, _Panel] = {}
    begun: deque[Future[Outcome]] = deque()
    with ExitStack() as stack, ThreadPoolExecutor(cores) as pool:
        try:
            for entry in entries:
                if isinstance(entry, BadGame):
                    begun.append(_already(entry))
                else:
                    if (game := entry.record.game) not in panels:
                        panels[game] = _Panel(reviewer_for(game), cores, stack)
                    begun.append(panels[game].begin(entry, pool, stop))
                while begun and (len(begun) >= AHEAD * cores or begun[0].done()):
                    yield _awaited(begun.popleft())
            while begun:
                yield _awaited(begun.popleft())
        finally:  # after Ctrl-C, the pool would otherwise finish every game that it was given
            stop.set()
            pool.shutdown(cancel_futures=True)


class _Panel:
    """One board's reviewer, with a twin for each core if it offers them."""

    def __init__(self, reviewer: Reviewer, cores: int, stack: ExitStack) -> None:
        self.reviewer = stack.enter_context(reviewer)
        self.idle: SimpleQueue[Reviewer] = SimpleQueue()
        # A player that draws lots keeps to one thread, so that a seed repeats its review.
        repeatable = reviewer.player.deterministic or reviewer.player.uses_search
        while repeatable and self.idle.qsize() < cores and (twin := reviewer.twin()):
            self.idle.put(stack.enter_context(twin))
        self.has_twins = not self.idle.empty()

    def begin(
        self, entry: Entry, pool: ThreadPoolExecutor, stop: threading.Event
    ) -> Future[Outcome]:
        if self.has_twins:
            return pool.submit(self._by_a_twin, entry, stop)
        return _already(self._review(self.reviewer, entry))

    def _by_a_twin(self, entry: Entry, stop: threading.Event) -> Outcome:
        twin = self.idle.get()
        try:
            with stopped_by(stop):
                return self._review(twin, entry)
        finally:
            self.idle.put(twin)

    def _review(self, reviewer: Reviewer, entry: Entry) -> Outcome:
        try:
            review = reviewer.review(entry.record, entry.opening)
        except FlipqError as error:  # such as an engine that cannot start from a position
            return BadGame(entry.number, entry.line, str(error))
        return Reviewed(entry, review, self.reviewer.player)


def _already(outcome: Outcome) -> Future[Outcome]:
    future: Future[Outcome] = Future()
    future.set_result(outcome)
    return future


def _awaited(future: Future[Outcome]) -> Outcome:
    while not future.done():
        wait([future], timeout=0.1)  # Windows cannot interrupt a wait without end
    return future.result()
