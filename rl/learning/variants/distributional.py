"""`--atoms`: learning each move's distribution of returns (C51: Bellemare and others, 2017)."""

from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from ....models.heads import Distributional
from ...support import FlipqError, Floats, Ints, Positions
from ...values.qnetwork import QNetwork
from .. import targets
from ..dqn import DQNAgent
from ..replay import Transitions


class DistributionalAgent(DQNAgent):
    """Predictions and targets are (batch, atoms): logits, and chances."""

    def predict(self, batch: Transitions) -> Tensor:
        return _logits(self.q, batch.positions, batch.moves)

    def targets(self, batch: Transitions) -> Floats:
        """The distribution of the best next move, with each of its atoms backed up."""
        after = batch.next_positions
        with torch.no_grad():
            logits = _logits(self.target or self.q, after, self.q.values(after).argmax(axis=1))
        atoms = np.linspace(-1, 1, self.settings.atoms)
        returns = targets.backup(batch.rewards[:, None], batch.signs[:, None], atoms, self.discount)
        return projected(returns, logits.softmax(1).cpu().numpy())

    def loss(self, predictions: Tensor, targets: Tensor) -> Tensor:
        if predictions.shape != targets.shape:
            raise FlipqError("With --atoms, predict() and targets() give a number for each atom.")
        return nn.functional.cross_entropy(predictions, targets, reduction="none")

    def errors(self, predictions: Tensor, targets: Tensor) -> Tensor:
        """The target distribution's mean, less the predicted one's."""
        return (targets - predictions.softmax(1)) @ cast(Distributional, self.q.network).returns


def with_distributions(agent: type[DQNAgent]) -> type[DQNAgent]:
    """A user's agent keeps its overrides, whose `super()` is then the class above."""
    if agent is DQNAgent:
        return DistributionalAgent
    return type(agent.__name__, (agent, DistributionalAgent), {"__module__": __name__})


def _logits(q: QNetwork, positions: Positions, moves: Ints) -> Tensor:
    every_move = cast(Distributional, q.network).logits(q.planes(positions))
    return every_move[torch.arange(len(moves)), q.tensor(moves)]


def projected(returns: Floats, chances: Floats) -> Floats:
    """Share each return's chance between the two atoms beside it. All (batch, atoms)."""
    atoms = np.linspace(-1, 1, returns.shape[1])
    distances = np.abs(returns[:, :, None] - atoms) / (atoms[1] - atoms[0])
    shared: Floats = np.einsum("br,bra->ba", chances, np.maximum(1 - distances, 0))
    return shared
