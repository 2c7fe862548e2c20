"""The pattern network: a learned vector for every way to fill each line of squares."""

import torch
from torch import Tensor, nn

from .lines import layout

HIDDEN = 32
PHASES = 8  # the last layer differs with how full the board is
COUNTS = 5  # the squares set in each of the four planes, and all discs


class PatternNetwork(nn.Module):
    """Sums one `width`-wide table row for each line and count, then applies one small layer.

    With one output, symmetric lines share their rows, so a position and its mirror images have
    the same value. With an output for each square they cannot. `depth` is not used.
    """

    worths: Tensor
    offsets: Tensor
    code_rows: Tensor
    count_rows: Tensor

    def __init__(self, size: int, outputs: int, width: int, depth: int) -> None:
        super().__init__()
        self.squares, self.outputs = size * size, outputs
        self.layout = layout(size, symmetric=outputs == 1)
        line_rows = int(self.layout.rows.max()) + 1
        count_rows = torch.tensor([line_rows + (self.squares + 1) * i for i in range(COUNTS)])
        self.register_buffer("worths", torch.tensor(self.layout.worths), persistent=False)
        self.register_buffer("offsets", torch.tensor(self.layout.offsets), persistent=False)
        self.register_buffer("code_rows", torch.tensor(self.layout.rows), persistent=False)
        self.register_buffer("count_rows", count_rows, persistent=False)

        rows = line_rows + (self.squares + 1) * COUNTS
        self.table = nn.Parameter(torch.empty(rows, width).uniform_(-0.02, 0.02))
        self.hidden = nn.Linear(width, HIDDEN)
        self.output = nn.Linear(HIDDEN, PHASES * outputs)
        self.skip = nn.Linear(width, PHASES * outputs, bias=False)

    def forward(self, planes: Tensor) -> Tensor:
        rows = self.rows(planes)
        return self.head(nn.functional.embedding_bag(rows, self.table, mode="sum"), rows)

    def rows(self, planes: Tensor) -> Tensor:
        """(batch, lines + COUNTS) table rows. In integers: bf16 and TF32 would round a code."""
        cells = planes.flatten(2).int()
        codes = sum((cells[:, i, :, None] * worths).sum(1) for i, worths in enumerate(self.worths))
        counts = cells.sum(2)
        counts = torch.column_stack([counts, counts[:, 0] + counts[:, 1]])
        return torch.column_stack([self.code_rows[self.offsets + codes], self.count_rows + counts])

    def head(self, sums: Tensor, rows: Tensor) -> Tensor:
        """Values from the (batch, width) sums of the table's `rows`."""
        features = self.hidden(sums.relu()).relu()
        by_phase: Tensor = self.output(features) + self.skip(sums)
        discs = rows[:, -1] - self.count_rows[-1]
        phase = discs.long() * PHASES // (self.squares + 1)
        chosen = phase[:, None, None].expand(-1, 1, self.outputs)
        return by_phase.view(-1, PHASES, self.outputs).gather(1, chosen).squeeze(1).tanh()
