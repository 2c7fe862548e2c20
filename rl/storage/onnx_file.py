"""Writing a network as ONNX: boards in, Q-values out, with the rules inside the graph."""

import io
import itertools
import logging
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..games import Game, Othello
from ..games.boards import random_positions
from ..support import Floats, usercode, working, write_atomically
from ..support.errors import FlipqError, require_extra
from ..values.qnetwork import QNetwork
from . import tensorfile
from .loading import load_values, read_stored, stored_game

FORMAT, VERSION = "flipq-onnx", 1
OPSET = 18
TOLERANCE = 1e-3
DIRECTIONS = [step for step in itertools.product((-1, 0, 1), repeat=2) if any(step)]


def export_onnx(source: Path, target: Path, network: object = None) -> None:
    """The graph is run on some positions before it is written, and must give flipq's values."""
    description = read_stored(source, tensorfile.describe)
    spec = description.spec
    if spec.kind == "table":
        raise FlipqError(f"{source} holds a table, and ONNX is for networks. Use .safetensors.")
    if spec.game != Othello.name:
        name = usercode.short(spec.game)
        raise FlipqError(f"{source} plays {name}, and an ONNX export has only Othello's rules.")
    game = stored_game(spec.game, spec.board, source)
    require_extra("An ONNX export", "onnx", "onnx", "onnxscript", "onnxruntime")

    q = load_values(source, game, network)
    assert isinstance(q, QNetwork)
    with working("Exporting"):
        model = _graph(q)
        method = usercode.FOLDERS.sub("", description.method)
        about = {"game": game.name, "board": game.size, "method": method}
        for key, value in {"format": FORMAT, "format_version": VERSION, **about}.items():
            model.metadata_props.add(key=key, value=str(value))
        content = model.SerializeToString()
        _require_same_values(content, q)
    write_atomically(target, content)


def _boards(game: Game, positions: Any) -> Floats:
    planes = game.planes(positions)
    return np.asarray(planes[:, 0] - planes[:, 1])


def _graph(q: QNetwork) -> Any:
    example = torch.from_numpy(_boards(q.game, q.game.start(3)))
    with _refusing(q), _quietly():
        program = torch.onnx.export(
            QOnBoards(q).eval(),
            (example,),
            input_names=["board"],
            output_names=["q"],
            dynamic_shapes=({0: "batch"},),
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
        assert program
    for node in program.model.graph.all_nodes():  # their notes hold this computer's file paths
        node.metadata_props.clear()
    return program.model_proto


def _require_same_values(content: bytes, q: QNetwork) -> None:
    import onnxruntime

    positions = random_positions(q.game, games=4)
    with _refusing(q):
        session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
        (values,) = session.run(["q"], {"board": _boards(q.game, positions)})
        if not np.allclose(values, q.values(positions), rtol=0, atol=TOLERANCE):
            raise ValueError("the graph gives other values than the network")


@contextmanager
def _refusing(q: QNetwork) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        why = next(iter(str(cause).strip().splitlines()), type(cause).__name__)[:200]
        raise FlipqError(
            f"{usercode.short(q.spec.model)} cannot be exported as ONNX: {why}. Its forward() must "
            "use only torch's operations, and no `if` on a tensor."
        ) from None


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter logs and prints much that does not concern a user."""
    level = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(level)


class QOnBoards(nn.Module):
    """`QNetwork.values`, from boards of 1 (the mover's disc), −1 (the opponent's) and 0.

    Othello's rules are in torch here, so that they can be exported with the network. A set of
    squares is a row of 0s and 1s, with one more column that stands for "off the board".
    """

    ahead: Tensor
    behind: Tensor
    rewards: Tensor

    def __init__(self, q: QNetwork) -> None:
        super().__init__()
        self.network, self.afterstates, self.size = q.network, q.spec.afterstates, q.game.size
        self.squares = q.game.squares
        self.register_buffer("ahead", self._neighbours(+1))
        self.register_buffer("behind", self._neighbours(-1))
        margins = torch.arange(-self.squares, self.squares + 1).numpy()
        self.register_buffer("rewards", torch.from_numpy(q.rewards(margins)))

    def forward(self, board: Tensor) -> Tensor:
        """(batch, size, size) to (batch, squares), with -inf for illegal moves."""
        cells = nn.functional.pad(board.flatten(1), (0, 1))
        mover, opponent = (cells > 0).float(), (cells < 0).float()
        runs = self._runs(mover, opponent)
        legal = self._legal(mover, opponent, runs)
        if self.afterstates:
            q = self._after_each_move(mover, opponent, runs, legal)
        else:
            q = self._outputs(mover, opponent, legal, self._legal(opponent, mover))
        return torch.where(legal[:, :-1] > 0, q, -math.inf)

    def _after_each_move(
        self, mover: Tensor, opponent: Tensor, runs: Tensor, legal: Tensor
    ) -> Tensor:
        # The first board's first two squares are always tried, so the network's batch is never
        # empty. The caller masks them if they are illegal.
        tried = torch.cat([legal.new_ones(2), legal.flatten()[2:]])
        indices = tried.nonzero()[:, 0]
        torch._check(indices.shape[0] >= 2)  # type: ignore[no-untyped-call]
        parents, moves = indices // legal.shape[1], indices % legal.shape[1]

        placed = (moves[:, None] == torch.arange(legal.shape[1])).float()
        gained = torch.maximum(placed, self._flips(placed, runs[parents]))
        own, other = torch.maximum(mover[parents], gained), opponent[parents] * (1 - gained)
        replies, again = self._legal(other, own), self._legal(own, other)
        can_reply, can_go_on = replies.amax(1) > 0, again.amax(1) > 0

        # If the opponent must pass, the next position is seen by the mover again.
        views = [(other, own), (own, other), (replies, again), (again, replies)]
        value = self._outputs(*(torch.where(can_reply[:, None], *each) for each in views))[:, 0]
        lead, empties = (own - other).sum(1), self.squares - (own + other).sum(1)
        reward = self.rewards[(lead + lead.sign() * empties).long() + self.squares]
        values = torch.where(can_reply, -value, torch.where(can_go_on, value, reward))
        return torch.zeros_like(tried).scatter(0, indices, values).view_as(legal)[:, :-1]

    def _outputs(self, *sets: Tensor) -> Tensor:
        planes = torch.stack(sets, dim=1)[:, :, :-1].reshape(-1, len(sets), self.size, self.size)
        outputs: Tensor = self.network(planes)
        return outputs[:, None] if outputs.ndim == 1 else outputs

    def _runs(self, mover: Tensor, opponent: Tensor) -> Tensor:
        """(batch, direction, square): the opponent's discs in a line that ends at the mover's."""
        ends, discs = self._each_way(mover), self._each_way(opponent)
        runs = torch.zeros_like(discs)
        for _ in range(self.size - 2):
            runs = discs * self._shifted(ends + runs, self.ahead)
        return runs

    def _legal(self, mover: Tensor, opponent: Tensor, runs: Tensor | None = None) -> Tensor:
        runs = self._runs(mover, opponent) if runs is None else runs
        return (1 - mover - opponent) * self._shifted(runs, self.ahead).amax(1)

    def _flips(self, placed: Tensor, runs: Tensor) -> Tensor:
        starts = self._each_way(placed)
        flipped = torch.zeros_like(runs)
        for _ in range(self.size - 2):
            flipped = runs * self._shifted(torch.maximum(starts, flipped), self.behind)
        return flipped.amax(1)

    def _each_way(self, squares: Tensor) -> Tensor:
        return squares[:, None].expand(-1, len(DIRECTIONS), -1)

    def _shifted(self, sets: Tensor, neighbours: Tensor) -> Tensor:
        """For each direction and square, what that square's neighbour holds."""
        return sets.flatten(1).index_select(1, neighbours).view_as(sets)

    def _neighbours(self, way: int) -> Tensor:
        size, off = self.size, self.squares
        table = torch.full((len(DIRECTIONS), off + 1), off)
        for (index, (down, right)), square in itertools.product(enumerate(DIRECTIONS), range(off)):
            row, column = square // size + way * down, square % size + way * right
            if 0 <= row < size and 0 <= column < size:
                table[index, square] = row * size + column
        return (table + (off + 1) * torch.arange(len(DIRECTIONS))[:, None]).flatten()
