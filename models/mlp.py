"""A multi-layer perceptron."""

from torch import nn

from . import Size, squares


class MLP(nn.Sequential):
    """`depth` hidden layers of `width` units over the flattened planes."""

    def __init__(self, size: Size, outputs: int, width: int, depth: int) -> None:
        layers: list[nn.Module] = [nn.Flatten()]
        inputs = 4 * squares(size)
        for _ in range(depth):
            layers += [nn.Linear(inputs, width), nn.ReLU()]
            inputs = width
        super().__init__(*layers, nn.Linear(inputs, outputs), nn.Tanh())
