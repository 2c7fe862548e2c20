"""`flipq export`."""

from pathlib import Path

import click

from .options import subcommand


@subcommand
@click.argument("run")
@click.argument("file", type=Path)
@click.option("--half", is_flag=True, help="store float16, at half the size")
@click.option("--small", is_flag=True, help="as --half, with a network's large matrices in 8 bits")
@click.option("--board", type=int, metavar="N", help="which pretrained player (8)")
def command(run: str, file: Path, half: bool, small: bool, board: int | None) -> None:
    """Write the player of a run, a snapshot or `pretrained` as one file.

    FILE ends in .safetensors, for flipq, or in .onnx, for any program that has ONNX Runtime.
    """
    from ..api.training import export

    export(run, file, half=half, small=small, board=board)
    print(f"Wrote {file} ({file.stat().st_size / 1e6:.1f} MB).")
