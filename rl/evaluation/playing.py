"""Playing a match's games to the end, with the same results on any number of cores.

Players that take batches play many games in lockstep, and each ply is shared among the cores.
Outside engines take one game at a time, so with them each core plays whole games.
"""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Self

import numpy as np

from ..games import Boards
from ..jobs import check
from ..players.base import Player, Turn, ask
from ..records import Record
from ..support import Ints, Job, working
from ..support.threads import Lender, allotted_cores, for_each
from .referee import Referee

PIECES = 64  # a batch is cut into the same pieces, whatever the number of cores
GAMES_AT_ONCE = 2048

Mover = Callable[[Turn], Ints]


class Side:
    """Lends the player, or a twin of it, to each thread. Leaving the `with` closes the twins."""

    def __init__(self, player: Player, cores: int | None = None, referee: Referee | None = None):
        self.player, self.cores = player, cores
        self._ask, self._referee = referee.ask if referee else ask, referee
        self._copies = Lender(lambda: player, lambda first: first.twin())
        self._copies.grow()
        self._has_twins = self._copies.grow()
        self._one_by_one = nullcontext() if self._has_twins else threading.Lock()
        self._clock, self._seconds_before = _CpuClock(), player.process_seconds()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        twins = [twin for twin in self._copies.items if twin is not self.player]
        # Close them in parallel, as each engine may take half a second to exit.
        list(for_each(twins, lambda twin: twin.close(), threads=len(twins)))

    @property
    def can_use_threads(self) -> bool:
        """Whether it can play in several threads: as twins, or as one player that they share."""
        shareable = self.player.is_built_in and not self.player.one_at_a_time
        return self._has_twins or shareable

    @property
    def seconds(self) -> float:
        if self.player.in_own_process:
            return sum(each.process_seconds() for each in self._copies.items) - self._seconds_before
        return self._clock.seconds

    def threads_for(self, pieces: int) -> int:
        """How many threads this many pieces of work can keep busy."""
        return min(pieces, self.cores or allotted_cores())

    def borrow(self) -> AbstractContextManager[Player]:
        """A twin for this thread, or else the player, which `moves_by` then guards with a lock."""
        return self._copies.borrow() if self._has_twins else nullcontext(self.player)

    def moves_by(self, player: Player, turn: Turn) -> Ints:
        """The moves of a player that `borrow` gave."""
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

        pieces = np.array_split(np.arange(count), min(count, PIECES))

        def choose(piece: tuple[Ints, np.random.Generator]) -> Ints:
            rows, rng = piece
            history = None if turn.history is None else turn.history[rows]
            part = Turn(turn.game, turn.positions[rows], rng, history)
            with self.borrow() as player:
                moves = self.moves_by(player, part)
            job.done += progress * len(rows)
            return moves

        with_rngs = zip(pieces, turn.rng.spawn(len(pieces)), strict=True)
        return np.concatenate([*for_each(with_rngs, choose, self.threads_for(len(pieces)))])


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
    if any(player.is_human for player in players):
        return nullcontext(Job(label, total))
    return working(label, total)


def play_out(boards: Boards, seats: Ints, a: Side, b: Side, rng: np.random.Generator) -> None:
    """Finish every game. `seats` holds the colour that `a` plays in each."""
    label = f"{a.player.name} against {b.player.name}"
    with progress_job(label, len(seats), a.player, b.player) as job:
        if a.player.one_at_a_time or b.player.one_at_a_time:
            _one_at_a_time(boards, seats, (a, b), rng, job)
        else:
            _in_lockstep(boards, seats, (a, b), rng, job)


def _in_lockstep(
    boards: Boards, seats: Ints, sides: Sequence[Side], rng: np.random.Generator, job: Job
) -> None:
    movers = [partial(side.moves, job=job, progress=_share_of_a_game(boards)) for side in sides]
    for start in range(0, len(seats), GAMES_AT_ONCE):
        games = np.arange(start, min(start + GAMES_AT_ONCE, len(seats)))
        _take_turns(boards, games, seats, movers, rng)
        job.done = int(games[-1]) + 1


def _one_at_a_time(
    boards: Boards, seats: Ints, sides: Sequence[Side], rng: np.random.Generator, job: Job
) -> None:
    # One copy of a player plays both games of an opening, as an engine may remember the first.
    pairs = np.split(np.arange(len(seats)), range(2, len(seats), 2))
    seed, progress = int(rng.integers(2**63)), _share_of_a_game(boards)

    def move(side: Side, player: Player, turn: Turn) -> Ints:
        moves = side.moves_by(player, turn)
        job.done += progress
        return moves

    def play(pair: Ints) -> None:
        own_rng = np.random.default_rng([seed, int(pair[0])])
        with sides[0].borrow() as first, sides[1].borrow() as second:
            playing = [(sides[0], first), (sides[1], second)]
            movers = [partial(move, side, player) for side, player in playing]
            for game in pair:
                _take_turns(boards, np.array([game]), seats, movers, own_rng)
                for side, player in playing:
                    if player.one_at_a_time:
                        side.game_ended(player, Record(boards.game, boards.history[game]))

    # If two players ran in this process at once, their CPU times could not be told apart.
    outside = any(side.player.in_own_process for side in sides)
    wanted = len(pairs) if outside and all(side.can_use_threads for side in sides) else 1
    list(for_each(pairs, play, sides[0].threads_for(wanted)))


def _take_turns(
    boards: Boards, games: Ints, seats: Ints, movers: Sequence[Mover], rng: np.random.Generator
) -> None:
    while boards.turns[games].any():
        check()
        for mover, colours in zip(movers, (seats[games], -seats[games]), strict=True):
            due = games[boards.turns[games] == colours]
            if len(due):
                turn = Turn(boards.game, boards.positions[due], rng, boards.history[due])
                boards.play(due, mover(turn))


def _share_of_a_game(boards: Boards) -> float:
    """A move's share of a game that fills the board."""
    return 1 / float(boards.game.empties(boards.positions).mean())
