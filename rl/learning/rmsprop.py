"""RMSprop that skips the weights that a batch did not read.

A batch reads few of the pattern network's rows, but Adam's momentum moves all of them. Without
momentum, a weight that has no gradient stays where it is. Only the two decays, of the weights and
of the squared gradients, apply to every weight, so they are done once in 16 steps.
"""

import numpy as np
import torch
from torch import Tensor, nn

from ..support.arrays import Floats, State
from ..support.compiled import kernel, prange
from ..values.simd import LANES, add, dot, load, multiply, over_root, scale, store
from ..values.threads import share_threads

DECAY_EVERY = 16  # steps
DECAY = 0.99**DECAY_EVERY  # what is left of the squared gradients each time
EPSILON = 1e-6
TINY = 1e-30  # smaller numbers would become denormal, which is slow on many CPUs


class RMSprop:
    def __init__(self, network: nn.Module, weight_decay: float) -> None:
        self.weights, self.weight_decay = list(network.parameters()), weight_decay
        self.squares = [torch.zeros_like(weight) for weight in self.weights]  # sums of gradients²
        self.steps = 0
        network.zero_grad()

    @property
    def effective_steps(self) -> float:
        """The effective number of steps in the sums, which turns them into means."""
        decays, fresh = divmod(self.steps, DECAY_EVERY)
        return fresh + DECAY_EVERY * DECAY * (1 - DECAY**decays) / (1 - DECAY)

    def step(self, loss: Tensor, lr: float) -> None:
        torch.autograd.backward(loss)
        count = self.effective_steps + 1
        self.steps += 1
        for weight, squares in zip(self.weights, self.squares, strict=True):
            if weight.grad is None:
                continue
            weight.grad = weight.grad.to_dense()  # an Embedding's may be sparse
            descend(weight.data, weight.grad, squares, count, lr)
            if self.steps % DECAY_EVERY == 0:
                weight.data.mul_((1 - lr * self.weight_decay) ** DECAY_EVERY)
                for numbers in (weight.data, squares.mul_(DECAY)):
                    torch.hardshrink(numbers, TINY, out=numbers)

    def state(self) -> State:
        sums = {f"rmsprop/{index}": s.cpu().numpy() for index, s in enumerate(self.squares)}
        return {"updates": np.array([self.steps])} | sums

    def restore(self, state: State) -> None:
        self.steps = int(state["updates"][0])
        for index, squares in enumerate(self.squares):
            if state[f"rmsprop/{index}"].shape != squares.shape:
                raise ValueError("its optimiser state does not fit the network")
            squares.copy_(torch.tensor(state[f"rmsprop/{index}"]))


def descend(weight: Tensor, gradient: Tensor, squares: Tensor, count: float, lr: float) -> None:
    """One step, which also zeroes `gradient`. For a large table on the CPU, a kernel does it."""
    arrays = weight, gradient, squares
    plain_floats = all(a.is_cpu and a.is_contiguous() and a.dtype == torch.float32 for a in arrays)
    if plain_floats and weight.numel() > 2**16 and weight.numel() % LANES == 0:
        share_threads()
        weights, gradients, sums = (a.view(-1, LANES).numpy() for a in arrays)
        _descend(weights, gradients, sums, count, lr)
    else:
        squares.addcmul_(gradient, gradient)
        weight.addcdiv_(gradient, (squares / count).sqrt_().add_(EPSILON), value=-lr)
        gradient.zero_()


@kernel(parallel=True, fastmath=True)
def _descend(weights: Floats, gradients: Floats, squares: Floats, count: float, lr: float) -> None:
    for row in prange(len(weights)):
        start = row * LANES
        gradient = load(gradients, start)
        if dot(gradient, gradient):
            total = add(load(squares, start), multiply(gradient, gradient))
            change = over_root(scale(gradient, -lr), scale(total, 1 / count), EPSILON)
            store(weights, start, add(load(weights, start), change))
            store(squares, start, total)
            store(gradients, start, scale(gradient, 0))
