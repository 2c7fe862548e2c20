"""AdamW, with a state that is plain arrays."""

import numpy as np
import torch
from torch import Tensor, nn

from ..support.arrays import State, nest, unnest
from .rmsprop import RMSprop

# With the usual 0.999, Adam would take too large a step on a pattern that is seldom seen.
BETAS = (0.9, 0.99)


class AdamW:
    def __init__(self, network: nn.Module, weight_decay: float) -> None:
        self.weights = list(network.parameters())
        self.adam = torch.optim.AdamW(
            self.weights, betas=BETAS, weight_decay=weight_decay, fused=True
        )
        self.steps = 0

    def step(self, loss: Tensor, lr: float) -> None:
        self.adam.param_groups[0]["lr"] = lr
        self.adam.zero_grad(set_to_none=False)
        torch.autograd.backward(loss)
        for weight in self.weights:
            if weight.grad is not None and weight.grad.is_sparse:  # as an Embedding's may be
                weight.grad = weight.grad.to_dense()
        self.adam.step()
        self.steps += 1
        if self.steps % 100 == 0:
            self._flush_denormals()

    def _flush_denormals(self) -> None:
        """A rare pattern's weights and moments decay into denormal numbers, which are slow."""
        for weight, moments in self.adam.state.items():
            for numbers in (weight.data, moments["exp_avg"], moments["exp_avg_sq"]):
                torch.hardshrink(numbers, 1e-30, out=numbers)

    def state(self) -> State:
        state: State = {"updates": np.array([self.steps])}
        for index, moments in self.adam.state_dict()["state"].items():
            state |= nest(f"adam/{index}", {key: m.cpu().numpy() for key, m in moments.items()})
        return state

    def restore(self, state: State) -> None:
        self.steps = int(state["updates"][0])
        saved = self.adam.state_dict()
        for index, weight in enumerate(self.weights):
            if moments := unnest(f"adam/{index}", state):
                if not moments["exp_avg"].shape == moments["exp_avg_sq"].shape == weight.shape:
                    raise ValueError("its optimiser state does not fit the network")
                saved["state"][index] = {key: torch.tensor(m) for key, m in moments.items()}
        self.adam.load_state_dict(saved)


OPTIMISERS: dict[str, type[AdamW | RMSprop]] = {"adam": AdamW, "rmsprop": RMSprop}
