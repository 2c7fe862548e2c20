"""One side of a match: a player, its copies (twins) on other cores, and the CPU time they use."""

import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Self

import numpy as np

from ..players.base import Player, Turn, ask
from ..players.baselines import Greedy, Naive, Random
from ..players.human import Human
from ..players.learned import Learned
from ..protocols.outside import OutsidePlayer
from ..records.record import Record
from ..support.arrays import Ints
from ..support.cores import allotted_cores
from ..support.jobs import Job, working
from ..support.pool import WorkerPool
from ..support.threads import for_each
from .referee import Referee, is_built_in

PIECES = 64  # a batch is cut into the same pieces, whatever the number of cores
# These players are faster on a whole batch than on its pieces.
BATCH_PLAYERS = (Learned, Random, Naive, Greedy)


class Side:
    """Lends the player, or a twin of it, to each thread. Leaving the `with` closes the twins."""

    def __init__(self, player: Player, cores: int | None = None, referee: Referee | None = None):
        self.player, self.cores = player, cores
        self._ask, self._referee = referee.ask if referee else ask, referee
        self.pool = WorkerPool(lambda: player, self._twin_or_itself)
        self._has_twins = not isinstance(player, BATCH_PLAYERS)
        self.pool.grow()
        self.pool.grow()  # the second call finds out whether the player has twins
        self._one_by_one = nullcontext() if self._has_twins else threading.Lock()
        self._clock = _CpuClock()
        self._outside_before = self._outside_seconds()

    def _twin_or_itself(self, player: Player) -> Player:
        """A twin, or else the player itself. Threads then share it, under a lock in `moves_by`."""
        twin = player.twin() if self._has_twins else None
        if len(self.pool.workers) == 1:
            self._has_twins = twin is not None
        return twin or player

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        twins = [twin for twin in self.pool.workers if twin is not self.player]
        # Close them in parallel, as each engine may take half a second to exit.
        for_each(twins, lambda twin: twin.close(), threads=len(twins))

    @property
    def can_use_threads(self) -> bool:
        """Whether it can play in several threads: as twins, or as one player that they share."""
        shareable = is_built_in(self.player) and not self.player.one_at_a_time
        return self._has_twins or shareable

    @property
    def seconds(self) -> float:
        if isinstance(self.player, OutsidePlayer):
            return self._outside_seconds() - self._outside_before
        return self._clock.seconds

    def threads_for(self, pieces: int) -> int:
        """How many threads this many pieces of work can keep busy."""
        return min(pieces, self.cores or allotted_cores())

    def moves_by(self, player: Player, turn: Turn) -> Ints:
        """The moves of a player that was borrowed from `pool`."""
        with self._one_by_one, self._clock.running():
            return self._ask(player, turn)

    def game_ended(self, player: Player, record: Record) -> None:
        if self._referee:
            self._referee.tell_game_ended(player, record)
        else:
            player.game_ended(record)

    def moves(self, turn: Turn, job: Job, progress: float = 1) -> Ints:
        """The moves in a batch, on every core. Each adds `progress` to the job."""
        count = len(turn.positions)
        if not self._has_twins or count == 1:
            moves = self.moves_by(self.player, turn)
            job.done += progress * count
            return moves

        moves = np.empty(count, np.int64)
        pieces = np.array_split(np.arange(count), min(count, PIECES))

        def choose(piece: tuple[Ints, np.random.Generator]) -> None:
            rows, rng = piece
            history = None if turn.history is None else turn.history[rows]
            part = Turn(turn.game, turn.positions[rows], rng, history)
            with self.pool.borrow() as player:
                moves[rows] = self.moves_by(player, part)
            job.done += progress * len(rows)

        with_rngs = zip(pieces, turn.rng.spawn(len(pieces)), strict=True)
        for_each(with_rngs, choose, self.threads_for(len(pieces)))
        return moves

    def _outside_seconds(self) -> float:
        return sum(
            each.cpu_seconds() for each in self.pool.workers if isinstance(each, OutsidePlayer)
        )


class _CpuClock:
    """This process's CPU time, in all of its threads, while at least one is choosing a move."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._running, self._since = 0, 0.0
        self._lock = threading.Lock()

    @contextmanager
    def running(self) -> Iterator[None]:
        self._count(1)
        try:
            yield
        finally:
            self._count(-1)

    def _count(self, change: int) -> None:
        with self._lock:
            now = time.process_time()
            if self._running:
                self.seconds += now - self._since
            self._running, self._since = self._running + change, now


def progress_job(label: str, total: float, *players: Player) -> AbstractContextManager[Job]:
    """A job that shows its progress, unless that would write over a person's prompt."""
    if any(isinstance(player, Human) for player in players):
        return nullcontext(Job(label, total))
    return working(label, total)
