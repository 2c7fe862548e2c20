"""The contract of a network: planes in, values from -1 to 1 out, and weights that can learn."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from ...games import Game
from ...games.boards import random_positions
from ...runs.configure import configure
from ...values.qnetwork import QNetwork
from .verdict import Failure, Verdict, drawn

TOLERANCE = 1e-4


class Built:
    """The network as a run would build it, and some positions to try it on."""

    def __init__(self, kind: object, game: Game) -> None:
        setup = configure({"model": kind, "game": game})
        spec = setup.settings.values_spec("network")
        self.q = QNetwork(game, spec, model=setup.model, plain=True)
        self.positions = random_positions(game, games=2)
        self.planes = self.q.planes(self.positions)

    def outputs(self, planes: Tensor, q: QNetwork | None = None) -> Tensor:
        with torch.no_grad():
            outputs: Tensor = (q or self.q).network(planes.clone())
        return outputs.reshape(len(planes), -1)

    def worst(
        self, errors: Tensor, slip: str, expected: Tensor | str, actual: Tensor
    ) -> Iterator[Failure]:
        """The output with the largest error, if that matters. NaN is the largest."""
        row, column = divmod(int(errors.argmax()), errors.shape[1])
        if not errors[row, column] <= TOLERANCE:
            wanted = expected if isinstance(expected, str) else float(expected[row, column])
            value, board = float(actual[row, column]), drawn(self.q.game, self.positions[row])
            yield Failure(slip, board, None, wanted, value if np.isfinite(value) else str(value))


def check_network(kind: object, game: Game, verdict: Verdict) -> None:
    with verdict.attempting("the shape"):
        built = Built(kind, game)
    if verdict.passed and verdict.run("the range", _range(built)):
        verdict.run("a batch is its rows", _batches(built))
        verdict.run("the gradient", _gradient(built))
        verdict.run("saving and loading", _reloading(built))


def _range(built: Built) -> Iterator[Failure]:
    outputs = built.outputs(built.planes)
    slip = "a value must be finite and, as every reward does, lie from -1 to 1. End in a tanh."
    yield from built.worst(outputs.abs() - 1, slip, "-1 to 1", outputs)


def _batches(built: Built) -> Iterator[Failure]:
    together = built.outputs(built.planes)
    alone = torch.cat([built.outputs(planes[None]) for planes in built.planes])
    slip = "a value depends on the other boards in the batch, or on chance. Is a `dim` wrong?"
    yield from built.worst((alone - together).abs(), slip, alone, together)


def _gradient(built: Built) -> Iterator[Failure]:
    network = built.q.network
    with built.q.training_mode(len(built.planes)):
        outputs = network(built.planes)
    if outputs.requires_grad:
        (outputs * torch.linspace(-1, 2, outputs.numel()).view(outputs.shape)).sum().backward()
    gradients = [w.grad.to_dense() for w in network.parameters() if w.grad is not None]
    if not any(each.any() for each in gradients):
        yield Failure("no weight gets one. Is an output detached or rounded?")
    elif not all(each.isfinite().all() for each in gradients):
        yield Failure("it is NaN or infinite. Is there a root or a log of 0?")


def _reloading(built: Built) -> Iterator[Failure]:
    q = built.q
    again = QNetwork(q.game, q.spec, q.state(), model=q.model, seed=1, plain=True)
    before, after = built.outputs(built.planes), built.outputs(built.planes, again)
    slip = "some weights are not in state_dict(). Keep layers in an nn.ModuleList, not in a list."
    yield from built.worst((after - before).abs(), slip, before, after)
