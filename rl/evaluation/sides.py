"""One side of a match: a player, its twins on the other cores, and the CPU time that they use."""

import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Self

import numpy as np

from ..arrays import Ints
from ..cores import allotted_cores
from ..jobs import Job, working
from ..players.base import Player, Turn, ask
from ..players.baselines import Greedy, Naive, Random
from ..players.human import Human
from ..players.learned import Learned
from ..players.outside import Outside
from ..players.threads import share_out
from .referee import Referee, is_built_in

PIECES = 64  # a batch is cut into the same pieces, whatever the number of cores
FASTEST_WHOLE = (Learned, Random, Naive, Greedy)  # one call on a batch beats many on its pieces


class Side:
    """Thinks in lanes, each a thread with a player to itself. Leaving closes the twins."""

    def __init__(self, player: Player, cores: int | None = None, referee: Referee | None = None):
        self.player, self.cores = player, cores
        self._ask = referee.ask if referee else ask
        self._twin = None if isinstance(player, FASTEST_WHOLE) else player.twin()
        self._lanes = [player, self._twin] if self._twin else [player]
        self._one_by_one = nullcontext() if self._twin else threading.Lock()
        self._clock = _CpuClock()
        self._outside_before = self._outside_seconds()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        twins = [twin for twin in self._lanes if twin is not self.player]
        if twins:  # all at once, as each engine may take half a second to leave
            share_out(twins, [lambda twin: twin.close()] * len(twins))

    @property
    def can_spread(self) -> bool:
        """Whether it can play in several lanes: as twins, or as one player that they share."""
        shareable = is_built_in(self.player) and not self.player.one_at_a_time
        return self._twin is not None or shareable

    @property
    def seconds(self) -> float:
        if isinstance(self.player, Outside):
            return self._outside_seconds() - self._outside_before
        return self._clock.seconds

    def lanes(self, pieces: int) -> list[Player]:
        """A player for each core that this many pieces of work can keep busy."""
        count = min(pieces, self.cores or allotted_cores())
        while len(self._lanes) < count:
            twin = self.player.twin() if self._twin else None
            self._lanes.append(twin or self.player)
        return self._lanes[:count]

    def moves_by(self, player: Player, turn: Turn) -> Ints:
        """The moves of one lane's player."""
        with self._one_by_one, self._clock.running():
            return self._ask(player, turn)

    def moves(self, turn: Turn, job: Job, worth: float = 1) -> Ints:
        """The moves in a batch, on every core. Each adds its `worth` to the job."""
        count = len(turn.positions)
        if self._twin is None or count == 1:
            moves = self.moves_by(self.player, turn)
            job.done += worth * count
            return moves

        moves = np.empty(count, np.int64)
        pieces = np.array_split(np.arange(count), min(count, PIECES))

        def think(player: Player, piece: tuple[Ints, np.random.Generator]) -> None:
            rows, rng = piece
            history = None if turn.history is None else turn.history[rows]
            moves[rows] = self.moves_by(player, Turn(turn.game, turn.positions[rows], rng, history))
            job.done += worth * len(rows)

        workers = [partial(think, player) for player in self.lanes(len(pieces))]
        share_out(zip(pieces, turn.rng.spawn(len(pieces)), strict=True), workers)
        return moves

    def _outside_seconds(self) -> float:
        return sum(lane.cpu_seconds() for lane in self._lanes if isinstance(lane, Outside))


class _CpuClock:
    """This process's CPU time, in all of its threads, while at least one lane is thinking."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._thinkers, self._since = 0, 0.0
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
            if self._thinkers:
                self.seconds += now - self._since
            self._thinkers, self._since = self._thinkers + change, now


def announced(label: str, total: float, *players: Player) -> AbstractContextManager[Job]:
    """A job that shows its progress, unless that would write over a person's prompt."""
    if any(isinstance(player, Human) for player in players):
        return nullcontext(Job(label, total))
    return working(label, total)
