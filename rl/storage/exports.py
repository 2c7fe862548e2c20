"""Writing a player as one file."""

from dataclasses import replace
from pathlib import Path

from ..games import make_game
from ..support import usercode
from ..support.arrays import State, nest, unnest
from ..support.atomic import write_atomically
from ..support.errors import FlipqError
from . import tensorfile
from .loading import PRETRAINED, locate, read_stored, require_same_game, stored_game


def export(
    run: str | Path,
    file: str | Path,
    *,
    half: bool = False,
    small: bool = False,
    board: int | None = None,
    network: object = None,
    code: usercode.Files = (),
) -> Path:
    """Write the player of a run, an export or `pretrained` as one .safetensors or .onnx file.

    `half` stores float16, and `small` rounds further still. `board` picks a pretrained player.
    ONNX holds the network's code too, so supply your own as for `load_player`.
    """
    usercode.supply_all(code)
    source, target = Path(run), Path(file)
    if run == PRETRAINED:
        source = locate(PRETRAINED, make_game(board=board))
    elif board is not None:
        spec = read_stored(source, tensorfile.describe).spec
        own = stored_game(spec.game, spec.board, source)
        require_same_game(str(source), own, make_game(own, board))

    if target.suffix.lower() == ".safetensors":
        description, arrays = read_stored(source, tensorfile.load)
        if target.exists() and not _is_export(target):
            raise FlipqError(f"{target} exists and is not an export. Choose another name.")
        write_atomically(target, encoded_export(description, arrays, half, small))
    elif target.suffix.lower() != ".onnx":
        raise FlipqError(
            f"The name of an export must end in .safetensors or .onnx, unlike {target}."
        )
    elif half or small:
        raise FlipqError("--half and --small are for .safetensors. ONNX stores float32.")
    else:
        from .onnx_file import export_onnx  # and with it torch, which takes seconds

        export_onnx(source, target, network)
    return target


def encoded_export(
    description: tensorfile.Description, arrays: State, half: bool = False, small: bool = False
) -> bytes:
    """An export of the learned values among a checkpoint's arrays."""
    values = nest("q", unnest("q", arrays))
    if small:
        values = tensorfile.quantised(values)
    if half or small:
        values = tensorfile.halved(values)
    return tensorfile.encoded(replace(description, kind=tensorfile.EXPORT), values)


def _is_export(path: Path) -> bool:
    try:
        return tensorfile.describe(path).kind == tensorfile.EXPORT
    except FlipqError:
        return False
