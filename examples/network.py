"""A network of your own: one small layer reads every row and column, and two more give the value.

flipq train --board 6 --model examples/network.py:RowsAndColumns --games 20000
"""

import torch
from torch import nn


class RowsAndColumns(nn.Module):
    def __init__(self, size, outputs):
        super().__init__()
        self.read = nn.Linear(4 * size, 24)
        self.judge = nn.Sequential(  # stored weights are named after this attribute
            nn.ReLU(), nn.Flatten(), nn.Linear(2 * size * 24, 64), nn.ReLU(), nn.Linear(64, outputs)
        )

    def forward(self, planes):
        """(batch, 4, size, size) planes to (batch, outputs) values from -1 to 1."""
        rows, columns = planes.permute(0, 2, 1, 3), planes.permute(0, 3, 1, 2)
        lines = torch.cat([rows, columns], dim=1).flatten(2)
        return self.judge(self.read(lines)).tanh()
