"""The optimisers: RMSprop, whose cost follows the rows that a batch read, and AdamW.

A batch reads few of the pattern network's rows, but Adam's momentum moves all of them. Without
momentum, only two things happen to a row that has no gradient: its weights decay, and its squared
gradients fade. Both can wait. So each row notes how far the two had come when it was last updated,
and catches up when it next is.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn, optim

from ..kernels.gradients import EPSILON, descend, sparse_gradients
from ..kernels.simd import LANES, aligned
from ..support import Floats, State, nest, unnest
from ..support.compiled import share_threads

FADE, FADE_ROWS = 0.99, 4096  # what is left of a squared gradient after learning from so many moves
SMALLEST_LEVEL = 1e-8  # past this, every row catches up, and the levels start again from 1
TINY = 1e-25  # smaller numbers would soon become denormal, which is slow on many CPUs
# With the usual second beta, 0.999, Adam would take too large a step on a pattern that is rare.
BETAS = (0.9, 0.99)
MOMENTS = ("exp_avg", "exp_avg_sq")


class RMSprop:
    def __init__(self, network: nn.Module, weight_decay: float) -> None:
        self.weights, self.weight_decay = list(network.parameters()), weight_decay
        self.squares = [_zeros_like(weight) for weight in self.weights]  # sums of gradients²
        self.count = 0.0  # the steps in those sums, faded alike: dividing by it gives means
        # What would be left by now of a weight and of a square, had they had no gradient.
        self.level = np.ones(2, np.float32)
        # For each large table, (rows, 2): the level at each row's update.
        self.levels: dict[int, Floats] = {}
        self.steps = 0
        self.gradient_norm: float | None = None  # the next step measures it, if it is None
        network.zero_grad()

    def step(self, loss: Tensor, lr: float, moves: int = FADE_ROWS) -> None:
        """`moves` is how many the batch had."""
        with sparse_gradients():
            torch.autograd.backward(loss)
        if self.gradient_norm is None:
            self.gradient_norm = gradient_norm(self.weights)
        shrink = max(1 - lr * self.weight_decay, SMALLEST_LEVEL)  # never 0: levels are divisors
        fade = FADE ** (moves / FADE_ROWS)
        self.count, self.steps = fade * self.count + 1, self.steps + 1
        before, self.level = self.level, (self.level * (shrink, fade)).astype(np.float32)

        for index, weight in enumerate(self.weights):
            gradient, weight.grad = weight.grad, None
            if gradient is not None and _suits_kernel(weight):
                self._update_rows(index, gradient, before, lr)
            elif gradient is not None:
                values, squares = _array(weight), _array(self.squares[index])
                slopes = _array(gradient.to_dense())
                squares[...] = fade * squares + slopes * slopes
                root_mean_square = (squares / self.count) ** 0.5
                values[...] = shrink * values - lr * slopes / (root_mean_square + EPSILON)
        if self.level.min() < SMALLEST_LEVEL:
            self.catch_up()

    def _update_rows(self, index: int, gradient: Tensor, before: Floats, lr: float) -> None:
        weight, squares = self.weights[index].detach().numpy(), self.squares[index].numpy()
        if index not in self.levels:
            self.levels[index] = np.tile(before, (len(weight), 1))
        if gradient.is_sparse and gradient.sparse_dim() == 1:
            gradient = gradient.coalesce()
            rows, values = gradient.indices()[0].numpy(), gradient.values().numpy()
        else:
            rows, values = np.arange(len(weight)), gradient.to_dense().contiguous().numpy()
        share_threads()
        descend(weight, squares, self.levels[index], self.level, rows, values, self.count, lr)

    def catch_up(self) -> None:
        """Apply all the decay and fading that is still due."""
        for index, levels in self.levels.items():
            due = torch.from_numpy(self.level / levels).to(self.weights[index].device)
            self.weights[index].data.mul_(due[:, :1])
            self.squares[index].mul_(due[:, 1:])
            levels[:] = 1
        for numbers in (*(weight.data for weight in self.weights), *self.squares):
            torch.hardshrink(numbers, TINY, out=numbers)
        self.level = np.ones(2, np.float32)

    def state(self) -> State:
        state = {f"rmsprop/{index}": s.cpu().numpy() for index, s in enumerate(self.squares)}
        state |= {f"rmsprop/levels/{index}": levels for index, levels in self.levels.items()}
        state |= {"rmsprop/level": self.level, "rmsprop/count": np.array([self.count])}
        return state | {"updates": np.array([self.steps])}

    def restore(self, state: State) -> None:
        self.steps, self.count = int(state["updates"][0]), float(state["rmsprop/count"][0])
        self.level = state["rmsprop/level"].astype(np.float32).reshape(2)
        for index, (weight, squares) in enumerate(zip(self.weights, self.squares, strict=True)):
            if state[f"rmsprop/{index}"].shape != squares.shape:
                raise ValueError("its optimiser state does not fit the network")
            squares.copy_(torch.tensor(state[f"rmsprop/{index}"]))
            if (levels := state.get(f"rmsprop/levels/{index}")) is not None:
                self.levels[index] = levels.astype(np.float32).reshape(len(weight), 2)
        if not all(_suits_kernel(self.weights[index]) for index in self.levels):  # now on a GPU
            self.catch_up()
            self.levels = {}


def gradient_norm(weights: list[nn.Parameter]) -> float:
    """The length of all these weights' gradients together, as one vector."""
    gradients = [weight.grad for weight in weights if weight.grad is not None]
    listed = [each.coalesce().values() if each.is_sparse else each for each in gradients]
    return math.hypot(*(float(torch.linalg.vector_norm(each)) for each in listed))


def _array(tensor: Tensor) -> Any:
    """The same memory. NumPy works on a few numbers several times as fast as torch."""
    usual = tensor.is_cpu and tensor.dtype == torch.float32
    return tensor.detach().numpy() if usual else tensor.detach()


def _zeros_like(weight: Tensor) -> Tensor:
    if _suits_kernel(weight):
        return torch.from_numpy(aligned(np.zeros(weight.shape, np.float32)))
    return torch.zeros_like(weight)


def _suits_kernel(weight: Tensor) -> bool:
    """Whether it is a large table of plain floats."""
    plain = weight.is_cpu and weight.dtype == torch.float32 and weight.is_contiguous()
    return plain and weight.ndim == 2 and weight.shape[1] % LANES == 0 and weight.numel() > 2**16


class AdamW:
    """Torch's, with the methods that an agent calls."""

    def __init__(self, network: nn.Module, weight_decay: float) -> None:
        self.weights = list(network.parameters())
        self.adamw = optim.AdamW(self.weights, betas=BETAS, weight_decay=weight_decay, fused=True)
        self.steps = 0
        self.gradient_norm: float | None = None  # the next step measures it, if it is None

    def step(self, loss: Tensor, lr: float, moves: int = 0) -> None:
        """Its moments fade by the step, however many `moves` the batch had."""
        self.adamw.zero_grad(set_to_none=False)
        torch.autograd.backward(loss)
        if self.gradient_norm is None:
            self.gradient_norm = gradient_norm(self.weights)
        for weight in self.weights:  # an Embedding's gradient may be sparse
            weight.grad = None if weight.grad is None else weight.grad.to_dense()
        self.adamw.param_groups[0]["lr"] = lr
        self.adamw.step()
        self.steps += 1
        if self.steps % 100 == 0:  # a rare pattern's numbers become denormal, which is slow
            for learned, moments in self.adamw.state.items():
                for numbers in (learned.data, *(moments[name] for name in MOMENTS)):
                    torch.hardshrink(numbers, 1e-30, out=numbers)

    def state(self) -> State:
        state: State = {"updates": np.array([self.steps])}
        for index, moments in self.adamw.state_dict()["state"].items():
            state |= nest(f"adam/{index}", {key: m.cpu().numpy() for key, m in moments.items()})
        return state

    def restore(self, state: State) -> None:
        self.steps = int(state["updates"][0])
        for index, weight in enumerate(self.weights):
            if saved := unnest(f"adam/{index}", state):
                if any(saved[name].shape != weight.shape for name in MOMENTS):
                    raise ValueError("its optimiser state does not fit the network")
                self.adamw.state[weight] = {
                    name: torch.empty_like(weight).copy_(torch.tensor(saved[name]))
                    for name in MOMENTS
                } | {"step": torch.tensor(saved["step"].item(), device=weight.device)}


OPTIMISERS: dict[str, type[AdamW | RMSprop]] = {"adam": AdamW, "rmsprop": RMSprop}
