"""What a player can tell about a position beyond its move: discs, depth and the best line."""

from typing import NamedTuple

import numpy as np

from ..search.alphabeta import EVERY_MOVE
from ..search.discs import in_discs
from ..support.arrays import Floats, Ints, Positions
from .base import Player, Turn, ValuePlayer
from .learned import Learned, Search
from .minimax import PlainMinimax
from .perfect import Solver


class Advice(NamedTuple):
    """One position, from the mover's view. The arrays are (squares,), and -inf where illegal."""

    values: Floats  # in the player's own units, as `values` gives them
    discs: Floats  # each move's final margin
    exact: bool  # whether `discs` is proved, not estimated
    depth: int | None  # plies looked ahead; None without a search
    line: list[int]  # the best move and what is expected to follow, with passes left out


def advise(player: Player, positions: Positions, also: Ints | None = None) -> list[Advice] | None:
    """Advice on positions that each have a legal move; None from a player that has none.

    Given `also`, a move for each position, a search may value only that one and the best, which
    is several times faster. The others are then -inf.
    """
    if isinstance(player, Learned):
        return _without_search(player, positions)
    if isinstance(player, Search):
        return _searched(player, player.game.checked(positions), also)
    if isinstance(player, ValuePlayer) and _sees_the_end(player):
        return _solved(player, player.game.checked(positions), also)
    return None


def _sees_the_end(player: Player) -> bool:
    if isinstance(player, PlainMinimax):
        return player.depth >= player.game.squares and not player.evaluate
    return isinstance(player, Solver)


def _without_search(player: Learned, positions: Positions) -> list[Advice]:
    values = player.values(positions)
    discs = in_discs(player.q, positions, values)
    return [
        Advice(own, estimate, False, None, [int(own.argmax())])
        for own, estimate in zip(values, discs, strict=True)
    ]


def _searched(player: Search, positions: Positions, also: Ints | None) -> list[Advice]:
    solved = player.is_solved(positions)
    exact = iter(_solved(player.solver, positions[solved], None if also is None else also[solved]))
    found = []
    for index, position in enumerate(positions[:, None]):
        if solved[index]:
            advice = next(exact)
            found.append(advice._replace(values=player.as_values(position, advice.discs[None])[0]))
            continue
        multi_pv = EVERY_MOVE if also is None else int(player.game.bits[also[index]])
        result, line = player.analyse(position[0], multi_pv)
        values = discs = result.scores[None].astype(np.float32)
        if result.exact:
            values = player.as_values(position, discs)
        else:
            discs = in_discs(player.q, position, values, result.depth)
        found.append(Advice(values[0], discs[0], result.exact, result.depth, line))
    return found


def _solved(solver: ValuePlayer, positions: Positions, also: Ints | None) -> list[Advice]:
    if not len(positions):
        return []
    if also is None or not isinstance(solver, Solver):
        margins = solver.values(positions)
    else:
        margins = _best_and_one(solver, positions, also)
    lines = _perfect_lines(solver, positions, margins.argmax(axis=1))
    depths = solver.game.empties(positions).tolist()
    return [
        Advice(own, own, True, depth, line)
        for own, depth, line in zip(margins, depths, lines, strict=True)
    ]


def _best_and_one(solver: Solver, positions: Positions, also: Ints) -> Floats:
    margins = np.full((len(positions), solver.game.squares), -np.inf, np.float32)
    scores, best = solver.best(positions)
    margins[np.arange(len(positions)), best] = scores
    other = np.flatnonzero(also != best)
    step = solver.game.step(positions[other], also[other])
    later = step.signs * solver.scores(step.positions)
    margins[other, also[other]] = np.where(step.signs, later, step.margins)
    return margins


def _perfect_lines(solver: ValuePlayer, positions: Positions, moves: Ints) -> list[list[int]]:
    """Each of these moves, and perfect play from there to the end."""
    lines, games = [[move] for move in moves.tolist()], np.arange(len(moves))
    rng = np.random.default_rng(0)  # a turn carries one, though a solver draws nothing
    while (step := solver.game.step(positions, moves)).signs.any():
        games, positions = games[step.signs != 0], step.positions[step.signs != 0]
        moves = solver.choose(Turn(solver.game, positions, rng))
        for game, move in zip(games, moves.tolist(), strict=True):
            lines[game].append(move)
    return lines
