"""`--atoms`: learning each move's distribution of returns (C51: Bellemare and others, 2017)."""

from typing import cast

import numpy as np
import torch
from torch import Tensor

from ....models.heads import Distributional
from ...support.arrays import Floats, Ints, Positions
from ...values.qnetwork import QNetwork
from .. import targets as one_step
from ..replay import Transitions


def logits(q: QNetwork, positions: Positions, moves: Ints) -> Tensor:
    """(batch, atoms): each move's distribution, before its softmax."""
    every_move = cast(Distributional, q.network).logits(q.planes(positions))
    return every_move[torch.arange(len(moves)), q.tensor(moves)]


def targets(q: QNetwork, target_q: QNetwork, batch: Transitions, discount: float) -> Floats:
    """(batch, atoms): the distribution of the best next move, with each of its atoms backed up."""
    best = q.values(batch.next_positions).argmax(axis=1)
    with torch.no_grad():
        chances = logits(target_q, batch.next_positions, best).softmax(1).cpu().numpy()
    atoms = np.linspace(-1, 1, q.spec.atoms)
    returns = one_step.backup(batch.rewards[:, None], batch.signs[:, None], atoms, discount)
    return projected(returns, chances)


def errors(q: QNetwork, predictions: Tensor, targets: Tensor) -> Tensor:
    """(batch,): the target distribution's mean, less the predicted one's."""
    return (targets - predictions.softmax(1)) @ cast(Distributional, q.network).returns


def projected(returns: Floats, chances: Floats) -> Floats:
    """Share each return's chance between the two atoms beside it. All (batch, atoms)."""
    atoms = np.linspace(-1, 1, returns.shape[1])
    distances = np.abs(returns[:, :, None] - atoms) / (atoms[1] - atoms[0])
    shared: Floats = np.einsum("br,bra->ba", chances, np.maximum(1 - distances, 0))
    return shared
