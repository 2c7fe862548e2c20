"""A convolutional network. It is small by default, and `--depth` makes it a residual network."""

import torch
from torch import Tensor, nn

from . import Size, squares
from .heads import HIDDEN, ByStage


class ResidualBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(channels, channels, 3, padding=1)
        self.second = nn.Conv2d(channels, channels, 3, padding=1)

    def forward(self, features: Tensor) -> Tensor:
        change: Tensor = self.second(self.first(features).relu())
        return (features + change).relu()


class ResidualNetwork(nn.Sequential):
    """One convolution of `width` channels, `depth` residual blocks, and a head over the board.

    A head with `hidden` units also reads the planes, so it learns each square's worth at once.
    """

    def __init__(
        self, size: Size, outputs: int, width: int, depth: int, *, hidden: int = HIDDEN
    ) -> None:
        super().__init__(
            nn.Conv2d(4, width, 3, padding=1),
            nn.ReLU(inplace=True),
            *(ResidualBlock(width) for _ in range(depth)),
            nn.Flatten(),
            ByStage((width + 4 if hidden else width) * squares(size), hidden, outputs),
        )
        self.architecture = {"hidden": hidden}

    def forward(self, planes: Tensor) -> Tensor:
        *body, head = self
        features = planes
        for layer in body:
            features = layer(features)
        if head.hidden:
            features = torch.cat([features, planes.flatten(1)], dim=1)
        values: Tensor = head(features, planes)
        return values
