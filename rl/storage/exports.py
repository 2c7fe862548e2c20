"""Writing a player as one file."""

from dataclasses import replace
from pathlib import Path

from ..games import make_game
from ..support.arrays import State, nest, unnest
from ..support.atomic import write_atomically
from ..support.errors import FlipqError
from ..support.usercode import Files, supply_all
from ..values.catalogue import NetworkClass
from . import onnx_file, tensorfile
from .loading import PRETRAINED, locate, read_stored, require_same_game, stored_game
from .tensorfile import halved, quantised

SUFFIX = ".safetensors"


def encoded_export(description: tensorfile.Description, values: State) -> bytes:
    return tensorfile.encoded(_as_export(description), nest("q", values))


def _as_export(description: tensorfile.Description) -> tensorfile.Description:
    return replace(description, kind=tensorfile.EXPORT)


def _export_arrays(
    run: str | Path, file: str | Path, *, half: bool = False, small: bool = False
) -> Path:
    """Write a run's player as one file. `half` stores float16; `small` rounds further still."""
    target = Path(file)
    if target.suffix.lower() != SUFFIX:
        raise FlipqError(f"The name of an export must end in {SUFFIX} or .onnx, unlike {target}.")
    description, arrays = read_stored(Path(run), tensorfile.load)
    if target.exists() and not _is_export(target):
        raise FlipqError(f"{target} exists and is not an export. Choose another name.")
    values = nest("q", unnest("q", arrays))
    if small:
        values = quantised(values)
    if half or small:
        values = halved(values)
    write_atomically(target, tensorfile.encoded(_as_export(description), values))
    return target


def _is_export(path: Path) -> bool:
    try:
        return tensorfile.describe(path).kind == tensorfile.EXPORT
    except FlipqError:
        return False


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
    supply_all(code)
    source, target = Path(run), Path(file)
    if run == PRETRAINED:
        source = locate(PRETRAINED, make_game(board=board))
    elif board is not None:
        spec = read_stored(source, tensorfile.describe).spec
        own = stored_game(spec.game, spec.board, source)
        require_same_game(str(source), own, make_game(own, board))
    if target.suffix.lower() != onnx_file.SUFFIX:
        return _export_arrays(source, target, half=half, small=small)
    if half or small:
        raise FlipqError("--half and --small are for .safetensors. ONNX stores float32.")
    onnx_file.export_onnx(source, target, network)
    return target
