"""Q-learning with a network."""

import numpy as np
import torch
from torch import Tensor

from ..arrays import Floats, State, nest, unnest
from ..settings import Settings
from ..values.qnetwork import QNetwork
from .agent import Agent
from .optimiser import OPTIMISERS
from .replay import Transitions


class DQNAgent(Agent):
    q: QNetwork

    def __init__(self, q: QNetwork, settings: Settings) -> None:
        super().__init__(q, settings)
        self.optimiser = OPTIMISERS[settings.optimiser](q.network, settings.weight_decay)
        if settings.target_every:
            self.target = q.rebuilt(q.state())

    def learn(self, batch: Transitions) -> Floats:
        """One gradient step on the loss between Q(s, a) and its target."""
        targets = self.q.tensor(np.array(self.targets(batch), np.float32))
        self.q.network.train(len(batch.moves) > 1)  # BatchNorm cannot train on a single row
        predictions = self.predict(batch)
        self.q.network.eval()

        losses = self.loss(predictions, targets)
        self.optimiser.step((self.q.tensor(batch.weights) * losses).mean(), self.lr)

        if self.target and self.optimiser.steps % self.settings.target_every == 0:
            self.target.restore(self.q.state())
        return self.errors(predictions.detach(), targets).cpu().numpy()

    def predict(self, batch: Transitions) -> Tensor:
        """What the network says now, with gradients: Q(s, a)."""
        return self.q.taken(batch.positions, batch.moves)

    def loss(self, predictions: Tensor, targets: Tensor) -> Tensor:
        """(batch,) losses: each squared error, weighted by how large it is.

        A rare disaster, such as a wipe-out, would otherwise drown among ordinary errors.
        """
        squared = (predictions - targets).square()
        weights = 1 + self.settings.surprise * squared.detach()
        return weights * squared

    def errors(self, predictions: Tensor, targets: Tensor) -> Tensor:
        """(batch,) how far off each Q-value was, for the log and for prioritised replay."""
        return targets - predictions

    # The rest is housekeeping.

    def begin_round(self, epsilon: float, lr: float, rng: np.random.Generator) -> None:
        super().begin_round(epsilon, lr, rng)
        seed = int(rng.integers(2**63))  # for layers that draw on chance, such as dropout
        torch.default_generator.manual_seed(seed)
        if self.q.device.type == "cuda":
            torch.cuda.manual_seed(seed)

    def state(self) -> State:
        target = self.target.state() if self.target else {}
        return super().state() | self.optimiser.state() | nest("target", target)

    def restore(self, state: State) -> None:
        super().restore(state)
        self.optimiser.restore(state)
        if self.target:
            self.target.restore(unnest("target", state))
