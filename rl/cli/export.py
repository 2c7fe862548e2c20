"""Write a run's player as one file that describes itself."""

import argparse
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a run folder, or a snapshot")
    parser.add_argument("file", type=Path, metavar="FILE.safetensors")
    parser.add_argument("--half", action="store_true", help="store float16, at half the size")


def run(options: argparse.Namespace) -> None:
    from ..runs.exports import export

    file = export(options.run, options.file, half=options.half)
    print(f"Wrote {file} ({file.stat().st_size / 1e6:.1f} MB).")
