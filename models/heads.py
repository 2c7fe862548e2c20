"""Last layers: one by stage of the game, and two for any network with an output for each move."""

import torch
from torch import Tensor, nn

LEGAL_PLANE = 2
SHARPNESS = 6  # networks end in tanh, and a softmax needs more room than ±1
STAGES, HIDDEN = 8, 24


class ByStage(nn.Linear):
    """A hidden layer, then a last layer that differs with how full the board is, then tanh.

    What counts early in a game, such as having few discs, may count the other way at its end. With
    an output for each square, or no `hidden` units, there is only one stage.
    """

    def __init__(self, features: int, hidden: int, outputs: int) -> None:
        stages = STAGES if hidden and outputs == 1 else 1
        super().__init__(features, hidden + stages * outputs)  # and a linear path to the outputs
        self.hidden, self.stages = hidden, stages
        self.last = nn.Linear(hidden, stages * outputs) if hidden else None

    def forward(self, features: Tensor, planes: Tensor) -> Tensor:  # type: ignore[override]
        both = super().forward(features)
        values = both[:, self.hidden :]
        if self.last:  # half of the units would die under ReLU, and none do under SiLU
            values = values + self.last(nn.functional.silu(both[:, : self.hidden]))
        if self.stages > 1:
            squares = planes.shape[2] * planes.shape[3]
            discs = planes.flatten(1)[:, : 2 * squares].sum(1, keepdim=True).long()
            values = values.gather(1, discs * self.stages // (squares + 1))
        return values.tanh()


class Dueling(nn.Module):
    """Q(s, a) = V(s) + A(s, a) − the mean of A over the legal moves (Wang and others, 2016).

    The body gives V first, and then A for each square.
    """

    def __init__(self, body: nn.Module) -> None:
        super().__init__()
        self.body = body

    def forward(self, planes: Tensor) -> Tensor:
        legal = planes[:, LEGAL_PLANE].flatten(1)[:, :, None]
        outputs: Tensor = self.body(planes).unflatten(1, (1 + legal.shape[1], -1))
        value, advantages = outputs[:, :1], outputs[:, 1:]
        options = legal.sum(1, keepdim=True).clamp(min=1)
        mean = (advantages * legal).sum(1, keepdim=True) / options
        return (value + advantages - mean).flatten(1)


class Distributional(nn.Module):
    """Each move's chance of each of `atoms` returns from −1 to 1 (Bellemare and others, 2017).

    Its Q-values are the means of those distributions.
    """

    returns: Tensor

    def __init__(self, body: nn.Module, atoms: int) -> None:
        super().__init__()
        self.body = body
        self.register_buffer("returns", torch.linspace(-1, 1, atoms), persistent=False)

    def logits(self, planes: Tensor) -> Tensor:
        """(batch, squares, atoms)."""
        outputs: Tensor = self.body(planes).unflatten(1, (-1, len(self.returns)))
        return SHARPNESS * outputs

    def forward(self, planes: Tensor) -> Tensor:
        return self.logits(planes).softmax(2) @ self.returns
