"""Writing a network as ONNX: boards in, Q-values out, with the rules inside the graph."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..games import Game, Othello
from ..games.boards import random_positions
from ..support import usercode
from ..support.arrays import Floats
from ..support.atomic import write_atomically
from ..support.errors import FlipqError
from ..support.jobs import working
from . import exports, tensorfile
from .loading import load_values, stored_game

if TYPE_CHECKING:
    from ..values.qnetwork import QNetwork

SUFFIX = ".onnx"
FORMAT, VERSION = "flipq-onnx", 1
OPSET = 18
TOLERANCE = 1e-3
NEEDED = ("onnx", "onnxscript", "onnxruntime")


def export_onnx(source: Path, target: Path, network: object = None) -> None:
    """The graph is run on some positions before it is written, and must give flipq's values."""
    description = exports.read(source, tensorfile.describe)
    spec = description.spec
    if spec.kind == "table":
        raise FlipqError(f"{source} holds a table, and ONNX is for networks. Use .safetensors.")
    if spec.game != Othello.name:
        name = usercode.short(spec.game)
        raise FlipqError(f"{source} plays {name}, and an ONNX export has only Othello's rules.")
    game = stored_game(spec.game, spec.board, source)
    if not all(map(find_spec, NEEDED)):
        raise FlipqError("An ONNX export needs the onnx extra: pip install 'flipq[onnx]'.")
    if target.exists() and not _is_ours(target):
        raise FlipqError(f"{target} exists and is not an export. Choose another name.")

    from ..values.qnetwork import QNetwork

    q = load_values(source, game, network)
    assert isinstance(q, QNetwork)
    with working("Exporting"):
        model = _graph(q)
        about = {"game": game.name, "board": game.size, "method": description.method}
        for key, value in {"format": FORMAT, "format_version": VERSION, **about}.items():
            model.metadata_props.add(key=key, value=str(value))
        content = model.SerializeToString()
        _require_same_values(content, q)
    write_atomically(target, content)


def _boards(game: Game, positions: Any) -> Floats:
    planes = game.planes(positions)
    return np.asarray(planes[:, 0] - planes[:, 1])


def _graph(q: "QNetwork") -> Any:
    import torch

    from ..values.on_boards import QOnBoards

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


def _require_same_values(content: bytes, q: "QNetwork") -> None:
    import onnxruntime

    positions = random_positions(q.game, games=4)
    with _refusing(q):
        session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
        (values,) = session.run(["q"], {"board": _boards(q.game, positions)})
        if not np.allclose(values, q.values(positions), rtol=0, atol=TOLERANCE):
            raise ValueError("the graph gives other values than the network")


@contextmanager
def _refusing(q: "QNetwork") -> Iterator[None]:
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


def _is_ours(path: Path) -> bool:
    import onnx
    from google.protobuf.message import DecodeError

    with suppress(DecodeError, OSError):
        properties = onnx.load(path, load_external_data=False).metadata_props
        return any((each.key, each.value) == ("format", FORMAT) for each in properties)
    return False
