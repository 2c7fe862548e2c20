"""`flipq export`."""

from pathlib import Path

import click

from .options import subcommand


@subcommand
@click.argument("run", type=Path)
@click.argument("file", type=Path, metavar="FILE.safetensors")
@click.option("--half", is_flag=True, help="store float16, at half the size")
def command(run: Path, file: Path, half: bool) -> None:
    """Write the player of a run, or of a snapshot, as one file that describes itself."""
    from ..storage.exports import export

    export(run, file, half=half)
    print(f"Wrote {file} ({file.stat().st_size / 1e6:.1f} MB).")
