"""A residual convolutional network."""

from torch import Tensor, nn

from . import Size, squares


class ResidualBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(channels, channels, 3, padding=1)
        self.second = nn.Conv2d(channels, channels, 3, padding=1)

    def forward(self, features: Tensor) -> Tensor:
        change: Tensor = self.second(self.first(features).relu())
        return (features + change).relu()


class ResidualNetwork(nn.Sequential):
    """`depth` residual blocks of `width` channels, then one linear layer over the whole board."""

    def __init__(self, size: Size, outputs: int, width: int, depth: int) -> None:
        super().__init__(
            nn.Conv2d(4, width, 3, padding=1),
            nn.ReLU(),
            *(ResidualBlock(width) for _ in range(depth)),
            nn.Flatten(),
            nn.Linear(width * squares(size), outputs),
            nn.Tanh(),
        )
