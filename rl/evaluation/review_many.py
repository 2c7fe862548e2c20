"""Reviewing the games of a file on every allotted core, in the file's order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from typing import NamedTuple

from ..cores import allotted_cores
from ..errors import FlipqError
from ..games import Game
from ..players.base import Player
from ..records.entry import BadGame, Entry
from .review import Review, Reviewer

AHEAD = 4  # games begun for each core, so that one slow game does not leave the others idle


class Reviewed(NamedTuple):
    entry: Entry
    review: Review
    player: Player


def review_games(
    entries: Iterable[Entry | BadGame], reviewer_for: Callable[[Game], Reviewer]
) -> Generator[Reviewed | BadGame, None, None]:
    """`reviewer_for` is asked once for each board, and what it gives is closed at the end."""
    cores = allotted_cores()
    reviewers: dict[Game, Reviewer] = {}
    begun: deque[_Task] = deque()
    with ExitStack() as stack:
        pool = stack.enter_context(ThreadPoolExecutor(cores))
        try:
            for entry in entries:
                if isinstance(entry, Entry) and (game := entry.record.game) not in reviewers:
                    reviewers[game] = stack.enter_context(reviewer_for(game))
                begun.append(_begin(entry, reviewers, pool))
                while begun and (len(begun) >= AHEAD * cores or begun[0].future.done()):
                    yield _finish(begun)
            while begun:
                yield _finish(begun)
        finally:  # on Ctrl-C, the pool would otherwise wait for every game that has been begun
            for task in begun:
                task.future.cancel()
                if task.twin:
                    task.twin.close()


class _Task(NamedTuple):
    future: Future[Reviewed | BadGame]
    twin: Reviewer | None = None


def _begin(
    entry: Entry | BadGame, reviewers: dict[Game, Reviewer], pool: ThreadPoolExecutor
) -> _Task:
    done: Future[Reviewed | BadGame] = Future()
    if isinstance(entry, BadGame):
        done.set_result(entry)
        return _Task(done)
    reviewer = reviewers[entry.record.game]
    # A player that draws lots keeps to one thread, so that a seed repeats its review.
    if reviewer.player.deterministic and (twin := reviewer.twin()):
        return _Task(pool.submit(_review, twin, entry, reviewer.player), twin)
    done.set_result(_review(reviewer, entry, reviewer.player))
    return _Task(done)


def _review(reviewer: Reviewer, entry: Entry, player: Player) -> Reviewed | BadGame:
    try:
        return Reviewed(entry, reviewer.review(entry.record, entry.opening), player)
    except FlipqError as error:  # such as an engine that cannot start from a position
        return BadGame(entry.number, entry.line, str(error))


def _finish(begun: deque[_Task]) -> Reviewed | BadGame:
    future, twin = begun[0]
    while not future.done():
        wait([future], timeout=0.1)  # Windows cannot interrupt a wait without end
    begun.popleft()
    if twin:
        twin.close()
    return future.result()
