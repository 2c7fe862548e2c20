"""Writing a player as one file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..games import make_game
from ..learning.flags import as_text
from ..support import FlipqError, State, check_output, nest, unnest, write_atomically
from ..support.usercode import FOLDERS, Files, anonymous, supply_all
from . import tensorfile
from .loading import PRETRAINED, locate, read_stored, require_same_game, stored_game
from .run_folder import stored_files


def export(
    run: str | Path,
    file: str | Path,
    *,
    half: bool = False,
    small: bool = False,
    board: int | None = None,
    network: object = None,
    code: Files = (),
    overwrite: bool = False,
) -> Path:
    """Write the player of a run, an export or `pretrained` as one .safetensors or .onnx file.

    `half` stores float16, and `small` rounds further still. `board` picks a pretrained player.
    ONNX holds the network's code too, so supply your own as for `load_player`.
    """
    supply_all(code)
    source, target = Path(run).expanduser(), Path(file).expanduser()
    if run == PRETRAINED:
        source = locate(PRETRAINED, make_game(board=board))
    elif board is not None:
        spec = read_stored(source, tensorfile.describe).spec
        own = stored_game(spec.game, spec.board, source)
        require_same_game(str(source), own, make_game(own, board))

    check_output(target, overwrite, stored_files(source))
    if target.suffix.lower() == ".safetensors":
        description, arrays = read_stored(source, tensorfile.load)
        write_atomically(target, encoded_export(description, arrays, half, small))
    elif target.suffix.lower() != ".onnx":
        raise FlipqError(f"{target} must end in .safetensors or .onnx.")
    elif half:
        raise FlipqError("--half is for .safetensors. ONNX stores float32, or takes --small.")
    else:
        from .onnx_file import export_onnx  # and with it torch, which takes seconds

        export_onnx(source, target, network, small)
    return target


def encoded_export(
    description: tensorfile.Description, arrays: State, half: bool = False, small: bool = False
) -> bytes:
    """An export of the learned values among a checkpoint's arrays."""
    values = nest("q", unnest("q", arrays))
    if small:
        values = tensorfile.quantised(values)
    if half or small:
        values = {n: a.astype("float16") if a.dtype == "float32" else a for n, a in values.items()}
    return tensorfile.encoded(
        replace(_without_folders(description), kind=tensorfile.EXPORT), values
    )


def _without_folders(description: tensorfile.Description) -> tensorfile.Description:
    """An export is for sharing, so it names the user's files but not where they are."""
    settings, spec = _file_names(description.settings), description.spec
    repeatable = description.command.startswith("flipq train")
    return replace(
        description,
        spec=spec.replaced(game=anonymous(spec.game), model=anonymous(spec.model)),
        settings=settings,
        method=_file_names(description.method),
        command=f"flipq train {as_text(settings)}" if repeatable else description.command,
    )


def _file_names(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _file_names(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_file_names, value))
    return FOLDERS.sub("", value) if isinstance(value, str) else value
