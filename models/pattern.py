"""The pattern network: a learned vector for every way to fill each line of squares."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn

from .lines import Line, layout, shapes

CORNERS = 4
COUNTS = 5  # the squares set in each of the four planes, and all discs
HIDDEN = 32
PHASES = 8  # the last layer differs with how full the board is


class PatternNetwork(nn.Module):
    """Looks at the board from each corner in turn, and sums a `width`-wide table row for each line
    and count.

    Each corner's sum goes through a squared ReLU before the four meet, so the network can tell
    which lines lie together. With one output they are then added, and a position and its mirror
    images have the same value. With an output for each square they are kept side by side.
    `depth` is not used. A stored network is built again with the arguments in `architecture`.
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
        self.register_buffer(
            "place_values", torch.tensor(self.layout.place_values), persistent=False
        )
        self.register_buffer("offsets", torch.tensor(self.layout.offsets), persistent=False)
        count_rows = [self.layout.rows + (self.squares + 1) * i for i in range(COUNTS)]
        self.register_buffer("count_rows", torch.tensor(count_rows), persistent=False)

        rows = self.layout.rows + (self.squares + 1) * COUNTS
        features = width * (1 if outputs == 1 else CORNERS)
        self.table = nn.Parameter(torch.empty(rows, width).uniform_(-0.002, 0.002))
        self.hidden = nn.Linear(features, hidden)
        self.output = nn.Linear(hidden, phases * outputs)
        self.skip = nn.Linear(features, phases * outputs, bias=False)

    @property
    def worths(self) -> Tensor:
        """The former name of `place_values`, which subclasses may use."""
        return self.place_values

    def forward(self, planes: Tensor) -> Tensor:
        counts = planes.long().sum((2, 3))
        counts = torch.column_stack([counts, counts[:, 0] + counts[:, 1]])
        bag = partial(nn.functional.embedding_bag, weight=self.table, mode="sum")
        sums = bag(self.rows(planes).flatten(0, 1)).view(-1, CORNERS, self.table.shape[1])
        sums = sums + bag(self.count_rows + counts)[:, None]
        both = torch.stack([sums, sums.relu().square()])
        plain, active = both.sum(2) if self.outputs == 1 else both.flatten(2)
        return self.head(plain, active, discs=counts[:, -1])

    def rows(self, planes: Tensor) -> Tensor:
        """(batch, CORNERS, lines) table rows. In float64: bf16 and TF32 would round a code."""
        views = torch.stack([planes, planes.flip(3), planes.flip(2), planes.flip(2, 3)], dim=1)
        codes = views.flatten(2).double() @ self.place_values.flatten(0, 1).double()
        return self.offsets + codes.long()

    def head(self, plain: Tensor, active: Tensor, discs: Tensor) -> Tensor:
        """Values from the corners' sums, as they are and after their squared ReLU."""
        by_phase: Tensor = self.output(self.hidden(active).relu()) + self.skip(plain)
        phase = discs * self.phases // (self.squares + 1)
        chosen = phase[:, None, None].expand(-1, 1, self.outputs)
        return by_phase.view(-1, self.phases, self.outputs).gather(1, chosen).squeeze(1).tanh()
