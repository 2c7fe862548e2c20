"""Reviewing the games of a file on every allotted core, in the file's order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from ..games import Game
from ..players.base import Player
from ..records.entry import BadGame, Entry
from ..support.cores import allotted_cores
from ..support.errors import FlipqError
from ..support.pool import WorkerPool
from ..support.threads import Task, cancel_and_wait
from .review import Review, Reviewer

AHEAD = 4  # games begun for each core, so that one slow game does not leave the others idle


class Reviewed(NamedTuple):
    entry: Entry
    review: Review
    player: Player


Answer = Reviewed | BadGame


def review_games(
    entries: Iterable[Entry | BadGame],
    reviewer_for: Callable[[Game], Reviewer],
    colours_of: Callable[[Entry], Sequence[int]] = lambda entry: (),
) -> Generator[Answer, None, None]:
    """`reviewer_for` is called once for each board. Its reviewers are closed at the end.

    If `colours_of` gives any colours for a game, only their moves are reviewed.
    """
    cores = allotted_cores()
    pools: dict[Game, WorkerPool[Reviewer]] = {}
    begun: deque[Task[Answer] | Answer] = deque()

    def begin(entry: Entry) -> Task[Answer] | Answer:
        if (game := entry.record.game) not in pools:
            pools[game] = _reviewers(reviewer_for(game), cores)
        review = partial(_review, pools[game], entry, colours_of(entry))
        return Task(review) if len(pools[game].workers) > 1 else review()

    def take_first() -> Answer:
        answer = begun[0].result() if isinstance(begun[0], Task) else begun[0]
        begun.popleft()
        return answer

    try:
        for entry in entries:
            begun.append(entry if isinstance(entry, BadGame) else begin(entry))
            while begun and (len(begun) >= AHEAD * cores or _is_ready(begun[0])):
                yield take_first()
        while begun:
            yield take_first()
    finally:
        cancel_and_wait(*(task for task in begun if isinstance(task, Task)))
        for pool in pools.values():
            for reviewer in pool.workers:
                reviewer.close()


def _reviewers(reviewer: Reviewer, cores: int) -> WorkerPool[Reviewer]:
    """A pool of this reviewer and, if it can be copied, a copy for each further core."""
    # A player that moves at random keeps to one thread, so that a seed repeats its review.
    repeatable = reviewer.player.deterministic or reviewer.player.uses_search
    pool = WorkerPool(lambda: reviewer, Reviewer.twin, limit=cores if repeatable else 1)
    while pool.grow():
        pass
    return pool


def _review(reviewers: WorkerPool[Reviewer], entry: Entry, colours: Sequence[int]) -> Answer:
    with reviewers.borrow() as reviewer:
        try:
            review = reviewer.review(entry.record, entry.opening, colours)
        except FlipqError as error:  # such as an engine that cannot start from a position
            return BadGame(entry.number, entry.line, str(error))
    return Reviewed(entry, review, reviewers.workers[0].player)


def _is_ready(answer: Task[Answer] | Answer) -> bool:
    return not isinstance(answer, Task) or answer.future.done()
