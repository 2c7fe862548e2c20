"""Q-learning with a network."""

import copy

import numpy as np
import torch

from ..arrays import State, nest, unnest
from ..values.qnetwork import QNetwork
from .agent import Agent
from .replay import Transitions

# The longer Adam remembers, the further it moves a pattern that it has not seen for a while.
BETAS = (0.9, 0.99)


class DQNAgent(Agent):
    q: QNetwork

    def __init__(self, q: QNetwork) -> None:
        self.q = q
        self.updates = 0
        self.optimizer = torch.optim.AdamW(
            q.network.parameters(), betas=BETAS, weight_decay=q.settings.weight_decay, fused=True
        )
        if q.settings.target_every:
            self.target = QNetwork(q.game, q.settings, copy.deepcopy(q.network), str(q.device))

    def learn(self, batch: Transitions, lr: float) -> float:
        """One gradient step on the squared difference between Q(s, a) and its target."""
        targets = self.q.tensor(self.targets(batch))
        self.q.network.train()
        errors = (self.q.taken(batch.positions, batch.moves) - targets).square()
        self.q.network.eval()
        # A rare disaster, such as a wipe-out, would otherwise drown among ordinary errors.
        weights = 1 + self.q.settings.surprise * errors.detach()
        self.optimizer.param_groups[0]["lr"] = lr
        self.optimizer.zero_grad(set_to_none=False)
        torch.autograd.backward((weights * errors).mean())
        self.optimizer.step()
        self.updates += 1
        if self.target and self.updates % self.q.settings.target_every == 0:
            self.target.restore(self.q.state())
        if self.updates % 100 == 0:
            self._drop_faded_numbers()
        return errors.mean().item()

    def _drop_faded_numbers(self) -> None:
        """A rare pattern's weights and moments decay into denormals, on which many CPUs crawl."""
        for weight, moments in self.optimizer.state.items():
            for numbers in (weight.data, moments["exp_avg"], moments["exp_avg_sq"]):
                torch.hardshrink(numbers, 1e-30, out=numbers)

    def state(self) -> State:
        state: State = {"updates": np.array([self.updates])}
        for index, moments in self.optimizer.state_dict()["state"].items():
            state |= nest(f"adam/{index}", {key: m.cpu().numpy() for key, m in moments.items()})
        return state | (nest("target", self.target.state()) if self.target else {})

    def restore(self, state: State) -> None:
        self.updates = int(state["updates"][0])
        if self.target:
            self.target.restore(unnest("target", state))
        optimizer = self.optimizer.state_dict()
        for index, weight in enumerate(self.q.network.parameters()):
            if moments := unnest(f"adam/{index}", state):
                if not moments["exp_avg"].shape == moments["exp_avg_sq"].shape == weight.shape:
                    raise ValueError("its optimiser state does not fit the network")
                optimizer["state"][index] = {key: torch.tensor(m) for key, m in moments.items()}
        self.optimizer.load_state_dict(optimizer)
