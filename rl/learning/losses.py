"""Other losses for a network. Each overrides pieces of `DQNAgent`."""

from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from ...models.heads import Distributional
from ..arrays import Floats, Ints, Positions
from ..values.qnetwork import QNetwork
from .dqn import DQNAgent
from .replay import Transitions


class Huber(DQNAgent):
    """The squared error up to `huber`, and a straight line past it, so no error pulls harder."""

    def loss(self, predictions: Tensor, targets: Tensor) -> Tensor:
        delta = self.settings.huber
        return 2 * nn.functional.huber_loss(predictions, targets, reduction="none", delta=delta)


class Categorical(DQNAgent):
    """Learns each move's distribution of returns, by cross-entropy, with a distributional head."""

    def predict(self, batch: Transitions) -> Tensor:
        return _logits(self.q, batch.positions, batch.moves)

    def targets(self, batch: Transitions) -> Floats:
        """(batch, atoms): the best next move's distribution, backed up return by return."""
        best = self.q.values(batch.next_positions).argmax(axis=1)
        with torch.no_grad():
            judge = cast(QNetwork, self.target or self.q)
            chances = _logits(judge, batch.next_positions, best).softmax(1).cpu().numpy()
        later = self.discount * batch.signs[:, None] * np.linspace(-1, 1, self.settings.atoms)
        return projected(batch.rewards[:, None] + later, chances)

    def loss(self, predictions: Tensor, targets: Tensor) -> Tensor:
        return nn.functional.cross_entropy(predictions, targets, reduction="none")

    def errors(self, predictions: Tensor, targets: Tensor) -> Tensor:
        return (targets - predictions.softmax(1)) @ cast(Distributional, self.q.network).returns


def projected(returns: Floats, chances: Floats) -> Floats:
    """Share each return's chance between the two atoms beside it. All (batch, atoms)."""
    atoms = np.linspace(-1, 1, returns.shape[1])
    distances = np.abs(returns[:, :, None] - atoms) / (atoms[1] - atoms[0])
    shared: Floats = np.einsum("br,bra->ba", chances, np.maximum(1 - distances, 0))
    return shared


def _logits(q: QNetwork, positions: Positions, moves: Ints) -> Tensor:
    logits = cast(Distributional, q.network).logits(q.planes(positions))
    return logits[torch.arange(len(moves)), q.tensor(moves)]
