"""The pattern network, which is the default. Read `../rl/learning/dqn.py` next.

A *line* is a few squares, such as an edge, a diagonal or the block at a corner (`lines.py` lists
them). Each way to fill a line has its own learned vector, which is one row of a large table. A
position's value comes from the sum of the rows that it selects. This is an n-tuple network, with
vectors in place of numbers and a small layer on top.

The input is four planes: the mover's discs, the opponent's discs, and each side's legal moves.
"""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn

from .lines import Line, layout, shapes

CORNERS = 4
COUNTS = 5  # these select rows too: the squares set in each of the four planes, and all discs
HIDDEN = 32
PHASES = 8  # the last layer differs with how full the board is


class PatternNetwork(nn.Module):
    """Reads the same lines from each of the four corners, and sums their rows for each corner.

    Each sum goes through a squared ReLU before the four are combined, so the network can tell which
    lines lie together. With one output the four are added, and a position and its mirror images
    have the same value. With an output for each square they are kept side by side.

    `width` is the length of a row, and `depth` is not used. A stored network is built again from
    the arguments in `architecture`.
    """

    place_values: Tensor
    offsets: Tensor
    count_rows: Tensor

    def __init__(
        self,
        size: int,
        outputs: int,
        width: int,
        depth: int,
        *,
        lines: Sequence[Line] = (),
        hidden: int = HIDDEN,
        phases: int = PHASES,
    ) -> None:
        super().__init__()
        lines = lines or shapes(size)
        self.architecture = {"lines": lines, "hidden": hidden, "phases": phases}
        self.squares, self.outputs, self.phases = size * size, outputs, phases
        self.layout = layout(size, lines, symmetric=outputs == 1)
        count_rows = [self.layout.rows + (self.squares + 1) * i for i in range(COUNTS)]
        constants = {"place_values": self.layout.place_values, "offsets": self.layout.offsets}
        for name, constant in (constants | {"count_rows": count_rows}).items():
            self.register_buffer(name, torch.tensor(constant), persistent=False)

        rows = self.layout.rows + (self.squares + 1) * COUNTS
        features = width * (1 if outputs == 1 else CORNERS)
        self.table = nn.Parameter(torch.empty(rows, width).uniform_(-0.002, 0.002))
        self.hidden = nn.Linear(features, hidden)
        self.output = nn.Linear(hidden, phases * outputs)
        self.skip = nn.Linear(features, phases * outputs, bias=False)

    def forward(self, planes: Tensor) -> Tensor:
        """(batch, 4, size, size) planes to (batch, outputs) values from -1 to 1."""
        counts = planes.long().sum((2, 3))
        counts = torch.cat([counts, counts[:, :1] + counts[:, 1:2]], dim=1)
        bag = partial(nn.functional.embedding_bag, weight=self.table, mode="sum")
        sums = bag(self.rows(planes).flatten(0, 1)).view(-1, CORNERS, self.table.shape[1])
        sums = sums + bag(self.count_rows + counts)[:, None]
        both = torch.stack([sums, sums.relu().square()])
        plain, active = both.sum(2) if self.outputs == 1 else both.flatten(2)
        return self.head(plain, active, discs=counts[:, -1])

    def rows(self, planes: Tensor) -> Tensor:
        """(batch, CORNERS, lines): the table row that each line selects, seen from each corner.

        A line's squares are the digits of a number, its code. In bf16 or TF32 it would be rounded.
        """
        views = torch.stack([planes, planes.flip(3), planes.flip(2), planes.flip(2, 3)], dim=1)
        codes = views.flatten(2).double() @ self.place_values.flatten(0, 1).double()
        return self.offsets + codes.long()

    def head(self, plain: Tensor, active: Tensor, discs: Tensor) -> Tensor:
        """Values from the corners' sums, as they are and after their squared ReLU."""
        by_phase: Tensor = self.output(self.hidden(active).relu()) + self.skip(plain)
        phase = discs * self.phases // (self.squares + 1)
        chosen = phase[:, None, None].expand(-1, 1, self.outputs)
        return by_phase.view(-1, self.phases, self.outputs).gather(1, chosen).squeeze(1).tanh()
