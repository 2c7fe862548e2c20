"""The networks: planes in, values out. `pretrained/` holds the shipped players.

    pattern.py, lines.py           the default network, and the lines that it reads
    mlp.py, conv.py, symmetric.py  the plain networks
    heads.py                       last layers that they share

Each is built as `Network(size, outputs, width, depth)` and maps planes of shape
(batch, 4, rows, columns) to (batch, outputs). `size` is the board's side, or (rows, columns) if it
is not square. They are listed here by path, so that listing them does not import torch.
"""

from typing import Any

__all__ = ["MODELS"]

MODELS: dict[str, Any] = {
    "pattern": "flipq.models.pattern:PatternNetwork",
    "mlp": "flipq.models.mlp:MLP",
    "conv": "flipq.models.conv:ResidualNetwork",
    "symmetric": "flipq.models.symmetric:SymmetricNetwork",
}

Size = int | tuple[int, int]


def squares(size: Size) -> int:
    return size * size if isinstance(size, int) else size[0] * size[1]
