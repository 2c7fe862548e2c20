"""`flipq export`."""

from pathlib import Path

import click

from .options import subcommand


@subcommand
@click.argument("run", type=Path)
@click.argument("file", type=Path, metavar="FILE.safetensors")
@click.option("--half", is_flag=True, help="store float16, at half the size")
@click.option("--small", is_flag=True, help="as --half, with a network's large matrices in 8 bits")
def command(run: Path, file: Path, half: bool, small: bool) -> None:
    """Write the player of a run, or of a snapshot, as one file that describes itself."""
    from ..storage.exports import export

    export(run, file, half=half, small=small)
    print(f"Wrote {file} ({file.stat().st_size / 1e6:.1f} MB).")
