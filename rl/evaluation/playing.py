"""Playing a match's games to the end, with the same results on any number of cores.

Players that take batches play many games in lockstep, and each ply is shared among the cores.
Outside engines take one game at a time, so with them each core plays whole games.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ..games.boards import Boards
from ..players.base import Player, Turn
from ..protocols.outside import OutsidePlayer
from ..records.record import Record
from ..support.arrays import Ints
from ..support.jobs import Job, check
from ..support.threads import for_each
from .sides import Side, progress_job

GAMES_AT_ONCE = 2048

Mover = Callable[[Turn], Ints]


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
        with sides[0].pool.borrow() as first, sides[1].pool.borrow() as second:
            play_with([first, second], pair)

    def play_with(players: Sequence[Player], pair: Ints) -> None:
        movers = [
            partial(move, *side_and_player) for side_and_player in zip(sides, players, strict=True)
        ]
        own_rng = np.random.default_rng([seed, int(pair[0])])
        for game in pair:
            _take_turns(boards, np.array([game]), seats, movers, own_rng)
            for side, player in zip(sides, players, strict=True):
                if player.one_at_a_time:
                    side.game_ended(player, Record(boards.game, boards.history[game]))

    # If two players ran in this process at once, their CPU times could not be told apart.
    outside = any(isinstance(side.player, OutsidePlayer) for side in sides)
    wanted = len(pairs) if outside and all(side.can_use_threads for side in sides) else 1
    for_each(pairs, play, sides[0].threads_for(wanted))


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
