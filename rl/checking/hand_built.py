"""A table and a network with values that were set by hand, behind the usual `QFunction`."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..games import Game
from ..support.arrays import Floats, Ints, Positions
from ..values.catalogue import OwnModel
from ..values.qfunction import QFunction
from ..values.qnetwork import QNetwork
from ..values.qtable import Table
from ..values.spec import ValuesSpec
from .cases import ILLEGAL


class Values(NamedTuple):
    """Q(position, move) for a few pairs."""

    positions: Positions
    moves: Ints
    values: Floats


class LookUp(nn.Module):
    """A network whose weights are its outputs: a row for each known board, and one for the rest."""

    def __init__(self, known: Sequence[bytes], size: int, outputs: int) -> None:
        super().__init__()
        self.rows = {planes: row for row, planes in enumerate(known)}
        self.outputs = nn.Parameter(torch.full((len(known) + 1, outputs), ILLEGAL))

    def forward(self, planes: Tensor) -> Tensor:
        rows = [self.rows.get(board.numpy().tobytes(), -1) for board in planes]
        return self.outputs[torch.tensor(rows, dtype=torch.int64)]


def hand_built(game: Game, spec: ValuesSpec, wanted: Values) -> QFunction:
    """With afterstates, a move that ends the game keeps its reward as its value."""
    positions, moves, values = wanted
    if spec.kind == "table":
        table = Table(game, spec, capacity=1000)
        table.restore(wanted._asdict())
        return table

    if spec.afterstates:
        positions, signs, _ = game.step(positions, moves)
        moves, values = np.zeros_like(moves), np.where(signs, signs * values, ILLEGAL)
    boards = [planes.tobytes() for planes in game.planes(positions)]
    model = OwnModel("hand-built", network_class=partial(LookUp, boards))
    q = QNetwork(game, spec, model=model)
    assert isinstance(q.network, LookUp)
    for board, move, value in zip(boards, moves, values, strict=True):
        q.network.outputs.data[q.network.rows[board], move] = float(value)
    return q
