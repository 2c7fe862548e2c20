"""The Python API for training a player, and for loading and exporting one."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..games import GameName, make_game
from ..players.base import Player
from ..roster.lookup import common_game, make_player
from ..runs.callbacks import Callback
from ..runs.signals import leave
from ..runs.start import start
from ..storage import exports, onnx_file
from ..support import usercode
from ..support.errors import FlipqError
from ..values.catalogue import NetworkClass
from . import notebook

Files = str | Path | Sequence[str | Path]


def train(
    out: str | Path | None = None,
    *,
    resume: bool = False,
    network: NetworkClass | None = None,
    callbacks: Callback | Sequence[Callback] = (),
    code: Files = (),
    **settings: Any,
) -> Path:
    """Train into a folder, and return it. Settings are the flags of `flipq train`.

    A player or a class may be passed in place of its name. `network=` is an alias of `model=`.
    Ctrl-C saves the run and then raises `KeyboardInterrupt`.
    """
    _supply(code)
    if network is not None:
        settings["model"] = network
    callbacks = [callbacks] if callable(callbacks) else list(callbacks or ())
    if not all(map(callable, callbacks)):
        raise FlipqError("Each of the callbacks must be a function that takes the run.")
    outcome = start(
        settings, None if out is None else Path(out), resume, [*callbacks, *notebook.progress()]
    )
    if outcome is None:
        raise SystemExit(0)  # another rank: the rest of the caller's script is for rank 0
    if outcome.stopped_by:
        leave(outcome.stopped_by)
    return outcome.folder


def load_player(
    name: str | Path,
    *,
    game: GameName | None = None,
    board: int | None = None,
    network: NetworkClass | None = None,
    code: Files = (),
) -> Player:
    """The player with this name, or from this run or export.

    A stored file holds no code. If it was trained with your own code, supply that with `code=`,
    `network=` or `game=`.
    """
    if not isinstance(name, str | Path):
        raise FlipqError(f"load_player takes a name or a path, not {name!r}.")
    _supply(code)
    return make_player(name, common_game([name], game, board), network)


def export(
    run: str | Path,
    file: str | Path,
    *,
    half: bool = False,
    small: bool = False,
    board: int | None = None,
    network: NetworkClass | None = None,
    code: Files = (),
) -> Path:
    """Write the player of a run, an export or `pretrained` as one .safetensors or .onnx file.

    `half` stores float16, and `small` rounds further still. `board` picks a pretrained player.
    ONNX holds the network's code too, so supply your own as for `load_player`.
    """
    _supply(code)
    source, target = Path(run), Path(file)
    if run == exports.PRETRAINED and not source.exists():
        source = exports.locate(exports.PRETRAINED, make_game(board=board))
    elif board is not None:
        common_game([source], board=board)  # refuses another board
    if target.suffix.lower() != onnx_file.SUFFIX:
        return exports.export(source, target, half=half, small=small)
    if half or small:
        raise FlipqError("--half and --small are for .safetensors. ONNX stores float32.")
    onnx_file.export_onnx(source, target, network)
    return target


def _supply(code: Files) -> None:
    for file in [code] if isinstance(code, str | os.PathLike) else code:
        usercode.supply(file)
