"""Writing a network as ONNX: boards in, Q-values and next boards out, with the rules inside."""

import io
import itertools
import logging
import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from ...models.pattern import PatternNetwork
from ..games import Othello
from ..games.boards import random_positions
from ..support import usercode, working, write_atomically
from ..support.errors import FlipqError, require_extra
from ..values.qnetwork import QNetwork
from . import tensorfile
from .loading import load_values, read_stored, stored_game

FORMAT, VERSION = "flipq-onnx", 2
OPSET, IR_VERSION = 18, 8  # the second is the oldest that has the first
TOLERANCE, SMALL_TOLERANCE = 1e-3, 0.05
CHOSEN = 2  # on an empty square of the input: the move to play, in place of the best


def export_onnx(source: Path, target: Path, network: object = None, small: bool = False) -> None:
    """The graph is run on some positions before it is written, and must give flipq's values."""
    description = read_stored(source, tensorfile.describe)
    spec = description.spec
    if spec.kind == "table":
        raise FlipqError(f"{source} holds a table, and ONNX is for networks. Use .safetensors.")
    if spec.game != Othello.name:
        name = usercode.short(spec.game)
        raise FlipqError(f"{source} plays {name}, and an ONNX export has only Othello's rules.")
    require_extra("An ONNX export", "onnx", "onnx", "onnxscript", "onnxruntime", "torch")
    import onnxruntime

    q = load_values(source, game := stored_game(spec.game, spec.board, source), network)
    assert isinstance(q, QNetwork)
    if small and not isinstance(q.network, PatternNetwork):
        raise FlipqError("In ONNX, --small rounds the pattern network's table. This has none.")
    positions = random_positions(game, games=4)
    boards = np.subtract(*game.planes(positions).swapaxes(0, 1)[:2])
    with working("Exporting"), _refusing(q):
        model = _graph(QOnBoards(q, small).eval(), torch.from_numpy(boards[:3]))
        method = usercode.FOLDERS.sub("", description.method)
        about = {"game": game.name, "board": game.size, "method": method}
        for key, value in {"format": FORMAT, "format_version": VERSION, **about}.items():
            model.metadata_props.add(key=key, value=str(value))
        content = model.SerializeToString()
        session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
        (values,) = session.run(["q"], {"board": boards})
        if not np.allclose(values, q.values(positions), 0, SMALL_TOLERANCE if small else TOLERANCE):
            raise ValueError("the graph gives other values than the network")
    write_atomically(target, content)


def _graph(module: nn.Module, example: Tensor) -> Any:
    program = torch.onnx.export(
        module,
        (example,),
        input_names=["board"],
        output_names=["q", "next"],
        dynamic_shapes=({0: "batch"},),
        opset_version=OPSET,
        dynamo=True,
        verbose=False,
    )
    assert program
    model = program.model_proto
    model.ir_version, graph = IR_VERSION, model.graph
    for part in [graph, *graph.node, *graph.input, *graph.output, *graph.value_info]:
        part.ClearField("metadata_props")  # these need a later IR, and hold this computer's paths
    return model


@contextmanager
def _refusing(q: QNetwork) -> Iterator[None]:
    """The exporter logs and prints much that does not concern a user. One line says what failed."""
    level = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            yield
    except Exception as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        why = next(iter(str(cause).strip().splitlines()), type(cause).__name__)[:200]
        rule = " Its forward() must use only torch's operations, and no `if` on a tensor."
        raise FlipqError(
            f"{usercode.short(q.spec.model)} cannot be exported as ONNX: {why}."
            + rule * bool(q.model.own_class)
        ) from None
    finally:
        logging.disable(level)


class QOnBoards(nn.Module):
    """`QNetwork.values`, from boards of 1 (the mover's disc), −1 (the opponent's) and 0.

    Othello's rules are matrix products here, which every runtime does quickly. A set of squares is
    a row of 0s and 1s. A *line* runs straight from a first square to a last, over those between.
    """

    def __init__(self, q: QNetwork, small: bool = False) -> None:
        super().__init__()
        self.network, self.afterstates, self.size = q.network, q.spec.afterstates, q.game.size
        self.squares, self.small = q.game.squares, small
        self.firsts, self.between, self.lasts = map(nn.Buffer, _lines(self.size))
        margins = np.arange(-self.squares, self.squares + 1)
        self.rewards = nn.Buffer(torch.from_numpy(q.rewards(margins)))
        if small:  # each row as whole numbers of its own step
            table = q.network.get_parameter("table").detach()
            self.steps = nn.Buffer(table.abs().amax(1, keepdim=True) / 127 + 1e-30)
            self.rounded = nn.Buffer((table / self.steps).round().to(torch.int8))

    def forward(self, board: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, size, size) to Q, which is -inf for an illegal move, and the board after one."""
        cells = board.flatten(1)
        mover, opponent, chosen = ((cells == disc).float() for disc in (1, -1, CHOSEN))
        lines, legal = self._captures(mover, opponent)
        if self.afterstates:
            q = self._after_each_move(mover, opponent, lines, legal)
        else:
            q = self._outputs(mover, opponent, legal, self._captures(opponent, mover)[1])
        q = torch.where(legal > 0, q, -math.inf)
        best = (q.argmax(1, keepdim=True) == torch.arange(self.squares)).float()
        placed = legal * torch.where(chosen.amax(1, keepdim=True) > 0, chosen, best)
        return q, torch.where(self._gained(placed, lines) > 0, 1, mover - opponent).view_as(board)

    def _captures(self, mover: Tensor, opponent: Tensor) -> tuple[Tensor, Tensor]:
        """(the lines with only the opponent between and the mover last, the legal moves)."""
        both, needed = torch.cat([opponent, mover], 1), torch.cat([self.between, self.lasts])
        lines = torch.addmm(-self.between.sum(0), both, needed).relu()
        return lines, (1 - mover - opponent) * (lines @ self.firsts.T).clamp(max=1)

    def _gained(self, placed: Tensor, lines: Tensor) -> Tensor:
        """A move's square, and the discs that it flips."""
        return placed + (placed @ self.firsts * lines) @ self.between.T

    def _after_each_move(
        self, mover: Tensor, opponent: Tensor, lines: Tensor, legal: Tensor
    ) -> Tensor:
        # The first board's first two squares are always tried, so the network's batch is never
        # empty. The caller masks them if they are illegal.
        tried = torch.cat([legal.new_ones(2), legal.flatten()[2:]])
        indices = tried.nonzero()[:, 0]
        torch._check(indices.shape[0] >= 2)  # type: ignore[no-untyped-call]
        parents, moves = indices // self.squares, indices % self.squares

        placed = (moves[:, None] == torch.arange(self.squares)).float()
        gained = self._gained(placed, lines[parents])
        own, other = torch.maximum(mover[parents], gained), opponent[parents] * (1 - gained)
        replies, again = self._captures(other, own)[1], self._captures(own, other)[1]
        can_reply, can_go_on = replies.amax(1) > 0, again.amax(1) > 0

        # If the opponent must pass, the next position is seen by the mover again.
        views = [(other, own), (own, other), (replies, again), (again, replies)]
        value = self._outputs(*(torch.where(can_reply[:, None], *each) for each in views))[:, 0]
        lead, empties = (own - other).sum(1), self.squares - (own + other).sum(1)
        reward = self.rewards[(lead + lead.sign() * empties).long() + self.squares]
        values = torch.where(can_reply, -value, torch.where(can_go_on, value, reward))
        return torch.zeros_like(tried).scatter(0, indices, values).view_as(legal)

    def _outputs(self, *sets: Tensor) -> Tensor:
        planes = torch.stack(sets, dim=1).reshape(-1, len(sets), self.size, self.size)
        with _PlainOperations(self._sum_rows):
            outputs: Tensor = self.network(planes)
        return outputs[:, None] if outputs.ndim == 1 else outputs

    def _sum_rows(self, numbers: Tensor, table: Tensor) -> Tensor:
        look_up = nn.functional.embedding
        if self.small and table is self.network.table:
            return (look_up(numbers, self.steps).mT @ look_up(numbers, self.rounded).float())[:, 0]
        return look_up(numbers, table).sum(1)


class _PlainOperations(TorchFunctionMode):
    """No float64, which many runtimes lack, and no `embedding_bag`, which becomes a slow loop."""

    def __init__(self, sum_rows: Callable[[Tensor, Tensor], Tensor]) -> None:
        self.sum_rows = sum_rows

    def __torch_function__(self, call: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if call is nn.functional.embedding_bag and (kwargs["mode"], args[0].ndim) == ("sum", 2):
            return self.sum_rows(*args)
        return args[0].float() if call is Tensor.double else call(*args, **kwargs or {})


def _lines(size: int) -> Tensor:
    """(3, squares, lines): each line's first square, those between, and its last."""
    grid, found = torch.eye(size * size).view(size, size, -1), []
    for row, column in itertools.product(range(size), repeat=2):
        for down, right in filter(any, itertools.product((-1, 0, 1), repeat=2)):
            ray = [(row + far * down, column + far * right) for far in range(size)]
            ray = [square for square in ray if min(square) >= 0 and max(square) < size]
            sets = torch.stack([grid[square] for square in ray])
            found += [(sets[0], sets[1:last].sum(0), sets[last]) for last in range(2, len(ray))]
    return torch.stack([torch.stack(part, dim=1) for part in zip(*found, strict=True)])
