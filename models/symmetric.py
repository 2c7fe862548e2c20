"""One dense layer that is shared by the board's eight symmetries.

It is a group convolution (Cohen and Welling, 2016) whose kernel is the whole board.
"""

import torch
from torch import Tensor, nn

from .heads import HIDDEN, ByStage

SYMMETRIES = 8


class SymmetricNetwork(nn.Module):
    """`width` units read the planes in each symmetry. `depth` is not used.

    With one output, the eight readings are averaged, so a position and its mirror images have the
    same value. With an output for each square they are kept side by side.
    """

    def __init__(self, size: int, outputs: int, width: int, depth: int) -> None:
        super().__init__()
        self.size, self.width, self.outputs = size, width, outputs
        self.read = nn.Linear(4 * size * size, width)
        self.head = ByStage(width * (1 if outputs == 1 else SYMMETRIES), HIDDEN, outputs)

    def forward(self, planes: Tensor) -> Tensor:
        # Turning the weights, and not the boards, makes this one matrix product.
        weights = self.read.weight.view(self.width, 4, self.size, self.size)
        weights = torch.cat([weights, weights.flip(2)])
        weights = torch.cat([weights, weights.flip(3)])
        weights = torch.cat([weights, weights.transpose(2, 3)])
        biases = self.read.bias.repeat(SYMMETRIES)
        active = nn.functional.linear(planes.flatten(1), weights.flatten(1), biases).relu().square()
        if self.outputs == 1:
            active = active.view(-1, SYMMETRIES, self.width).mean(1)
        values: Tensor = self.head(active, planes)
        return values
