"""A multi-layer perceptron."""

from torch import nn

from . import Size, squares


class MLP(nn.Sequential):
    """`depth` hidden layers of `width` units over the flattened planes."""

    def __init__(self, size: Size, outputs: int, width: int, depth: int) -> None:
        layers: list[nn.Module] = [nn.Flatten()]
        for inputs in [4 * squares(size)] + [width] * (depth - 1):
            layers += [nn.Linear(inputs, width), nn.ReLU()]
        super().__init__(*layers, nn.Linear(width, outputs), nn.Tanh())
