"""AdamW, with a state that is plain arrays."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from ..support.arrays import State, nest, unnest
from .rmsprop import RMSprop, gradient_norm

# With the usual second one, 0.999, Adam would take too large a step on a pattern that is rare.
BETAS = (0.9, 0.99)
MOMENTS = ("exp_avg", "exp_avg_sq")


class AdamW:
    """Calls torch's `adamw` function. Its `AdamW` class takes seconds to import its compiler."""

    def __init__(self, network: nn.Module, weight_decay: float) -> None:
        self.weights, self.weight_decay = list(network.parameters()), weight_decay
        self.moments: dict[int, dict[str, Tensor]] = {}  # of each weight that has had a gradient
        self.steps = 0
        self.gradient_norm: float | None = None  # the next step measures it, if it is None

    def step(self, loss: Tensor, lr: float, moves: int = 0) -> None:
        """Its moments fade by the step, however many `moves` the batch had."""
        for weight in self.weights:
            if weight.grad is not None:
                weight.grad.zero_()
        torch.autograd.backward(loss)
        if self.gradient_norm is None:
            self.gradient_norm = gradient_norm(self.weights)
        weights, gradients, moments = [], [], []
        for index, weight in enumerate(self.weights):
            if weight.grad is not None:
                weight.grad = weight.grad.to_dense()  # an Embedding's may be sparse
                if index not in self.moments:
                    zeros = {name: torch.zeros_like(weight) for name in MOMENTS}
                    self.moments[index] = zeros | {"step": torch.zeros((), device=weight.device)}
                weights.append(weight.data)
                gradients.append(weight.grad)
                moments.append(self.moments[index])
        adamw(
            weights,
            gradients,
            [each["exp_avg"] for each in moments],
            [each["exp_avg_sq"] for each in moments],
            [],
            [each["step"] for each in moments],
            fused=True,
            amsgrad=False,
            beta1=BETAS[0],
            beta2=BETAS[1],
            lr=lr,
            weight_decay=self.weight_decay,
            eps=1e-8,
            maximize=False,
        )
        self.steps += 1
        if self.steps % 100 == 0:
            self._flush_denormals()

    def _flush_denormals(self) -> None:
        """A rare pattern's weights and moments decay into denormal numbers, which are slow."""
        for index, moments in self.moments.items():
            for numbers in (self.weights[index].data, *(moments[name] for name in MOMENTS)):
                torch.hardshrink(numbers, 1e-30, out=numbers)

    def state(self) -> State:
        state: State = {"updates": np.array([self.steps])}
        for index, moments in self.moments.items():
            state |= nest(f"adam/{index}", {key: m.cpu().numpy() for key, m in moments.items()})
        return state

    def restore(self, state: State) -> None:
        self.steps = int(state["updates"][0])
        for index, weight in enumerate(self.weights):
            if saved := unnest(f"adam/{index}", state):
                if any(saved[name].shape != weight.shape for name in MOMENTS):
                    raise ValueError("its optimiser state does not fit the network")
                self.moments[index] = {
                    name: torch.empty_like(weight).copy_(torch.tensor(saved[name]))
                    for name in MOMENTS
                } | {"step": torch.tensor(saved["step"].item(), device=weight.device)}


OPTIMISERS: dict[str, type[AdamW | RMSprop]] = {"adam": AdamW, "rmsprop": RMSprop}
