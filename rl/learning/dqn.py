"""The network's update: a gradient step that moves Q(s, a) towards its target.

This is the last file of the reading order. A default run has no target network and no `--huber`.
"""

import numpy as np
import torch
from torch import Tensor, nn

from ..support import Floats, State, nest, unnest
from ..values.qnetwork import QNetwork
from .agent import Agent
from .optimisers import OPTIMISERS
from .replay import Transitions
from .settings import Settings


class DQNAgent(Agent):
    q: QNetwork
    target: QNetwork | None

    def __init__(self, q: QNetwork, settings: Settings) -> None:
        super().__init__(q, settings)
        self.optimiser = OPTIMISERS[settings.optimiser](q.network, settings.weight_decay)
        if settings.target_every:
            self.target = q.rebuilt(q.state())

    def learn(self, batch: Transitions) -> Floats:
        """One gradient step on the mean loss. The targets are plain numbers, with no gradient."""
        targets = self.q.tensor(np.array(self.targets(batch), np.float32))
        with self.q.training_mode(len(batch.moves)):
            predictions = self.predict(batch)

        losses = self.loss(predictions, targets)
        weights = self.q.tensor(batch.weights)  # all 1, except in prioritised replay
        self.optimiser.step((weights * losses).mean(), self.lr, len(batch.moves))

        if self.target and self.optimiser.steps % self.settings.target_every == 0:
            self.target.restore(self.q.state())
        return self.errors(predictions.detach(), targets).cpu().numpy()

    def predict(self, batch: Transitions) -> Tensor:
        """What the network says now, with gradients: Q(s, a)."""
        return self.q.taken(batch.positions, batch.moves)

    def loss(self, predictions: Tensor, targets: Tensor) -> Tensor:
        """(batch,) losses. By default, each squared error e² times a weight, 1 + `--surprise` · e².

        Without that weight, a rare disaster such as losing every disc would hardly be learned.
        """
        if delta := self.settings.huber:  # doubled, so that it is the squared error up to `delta`
            return 2 * nn.functional.huber_loss(predictions, targets, reduction="none", delta=delta)
        squared = (predictions - targets).square()
        weights = 1 + self.settings.surprise * squared.detach()
        return weights * squared

    def errors(self, predictions: Tensor, targets: Tensor) -> Tensor:
        """(batch,) how far off each Q-value was, for the log and for prioritised replay."""
        return targets - predictions

    # The rest is bookkeeping.

    def begin_round(self, epsilon: float, lr: float, rng: np.random.Generator) -> None:
        super().begin_round(epsilon, lr, rng)
        self.optimiser.gradient_norm = None  # so the round's first update measures it
        seed = int(rng.integers(2**63))  # for layers that use random numbers, such as dropout
        torch.default_generator.manual_seed(seed)
        if self.q.device.type == "cuda":
            torch.cuda.manual_seed(seed)

    def update_measures(self) -> dict[str, float]:
        norm = self.optimiser.gradient_norm
        return {} if norm is None else {"train/gradient_norm": norm}

    def state(self) -> State:
        target = self.target.state() if self.target else {}
        return super().state() | self.optimiser.state() | nest("target", target)

    def restore(self, state: State) -> None:
        super().restore(state)
        self.optimiser.restore(state)
        if self.target:
            self.target.restore(unnest("target", state))
