"""What a player can tell about a position beyond its move: discs, depth and the best line."""

from typing import NamedTuple

from ..arrays import Floats, Positions
from ..values.discs import in_discs
from .base import Player
from .learned import Learned
from .perfect import Solver
from .search import Search


class Advice(NamedTuple):
    """One position, from the mover's view. The arrays are (squares,), and -inf where illegal."""

    values: Floats  # in the player's own units, as `values` gives them
    discs: Floats  # each move's final margin
    exact: bool  # whether `discs` is proved, not estimated
    depth: int | None  # plies looked ahead; None without a search
    line: list[int]  # the best move and what is expected to follow, with passes left out


def advise(player: Player, positions: Positions) -> list[Advice] | None:
    """Advice on positions that each have a legal move; None from a player that has none."""
    if isinstance(player, Learned):
        values = player.values(positions)
        discs = in_discs(player.q, positions, values)
        return [
            Advice(own, estimate, False, None, [int(own.argmax())])
            for own, estimate in zip(values, discs, strict=True)
        ]
    if isinstance(player, Solver):
        margins, empties = player.values(positions), player.game.empties(positions).tolist()
        return [
            Advice(own, own, True, depth, [int(own.argmax())])
            for own, depth in zip(margins, empties, strict=True)
        ]
    if isinstance(player, Search):
        return [_searched(player, position[None]) for position in positions]
    return None


def _searched(player: Search, position: Positions) -> Advice:
    values, empties = player.values(position), int(player.game.empties(position)[0])
    if empties <= player.solve_from:
        margins = player.solver.values(position)[0]
        return Advice(values[0], margins, True, empties, [int(margins.argmax())])
    discs = in_discs(player.q, position, values)[0]
    return Advice(values[0], discs, False, player.depth, [int(values.argmax())])
