"""Going over a game with a player: what it would have played, and what each move cost."""

from dataclasses import dataclass

import numpy as np

from ..games.boards import COLOUR_NAMES
from ..players.base import Player, Turn
from ..records.record import Record
from .analysis import move_name, opinions


@dataclass(frozen=True)
class Remark:
    ply: int  # counts moves from 1, and not passes
    colour: str
    move: str
    best: str
    cost: float | None  # in the player's own values, if it has any


def review(player: Player, record: Record, rng: np.random.Generator) -> list[Remark]:
    if not record.moves:
        return []
    game = record.game
    turn = Turn(game, np.vstack(record.positions[:-1]), rng, record.histories()[:-1])
    choices, values = opinions(player, turn)
    remarks = []
    for index, (move, best) in enumerate(zip(record.moves, choices.tolist(), strict=True)):
        cost = (
            None if values is None else round(float(values[index, best] - values[index, move]), 4)
        )
        colour = COLOUR_NAMES[record.turns[index]].lower()
        better = move if cost == 0 else best
        remarks.append(
            Remark(index + 1, colour, move_name(game, move), move_name(game, better), cost)
        )
    return remarks


def costliest(remarks: list[Remark], count: int) -> list[Remark]:
    """The moves that cost most; from a player without values, the first that it disagrees with."""
    differing = [remark for remark in remarks if remark.move != remark.best]
    return sorted(differing, key=lambda remark: -(remark.cost or 0))[:count]
