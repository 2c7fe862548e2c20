"""Play a match from paired random openings, and give the score with its interval."""

import argparse
import json
import sys
from pathlib import Path

from ..errors import FlipqError
from . import report
from .options import PLAYER_HELP, add_match_options, match_options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", help=PLAYER_HELP)
    parser.add_argument("b", metavar="B", help="the same; results are from A's view")
    add_match_options(parser, games=1000)
    parser.add_argument("--save", type=Path, metavar="FILE", help="write the games' transcripts")


def run(options: argparse.Namespace) -> None:
    from ..api import match

    save: Path | None = options.save
    if save and (save.suffix == ".safetensors" or save.is_dir() or not save.parent.is_dir()):
        raise FlipqError(f"--save {save} must name a text file in a folder that exists.")
    result = match(options.a, options.b, **match_options(options))
    shortfall = report.shortfall(result)
    if options.json:
        print(json.dumps(result.to_json()))
    else:
        a, b = result.players
        print(f"{a} against {b} on {result.game}")
        print(f"{result.games:,} games, {result.opening_plies}-ply openings, seed {result.seed}")
        print(f"Score {report.score(result)}: {report.counts(result)}")
        for colour, tally in [("Black", result.as_black), ("White", result.as_white)]:
            print(f"  as {colour} {tally.score:.3f}: {report.counts(tally)}")
        print(f"Thinking time: {result.seconds[0]:.1f} s against {result.seconds[1]:.1f} s")
        if result.uses_search:
            print(report.SEARCH_NOTE)
    if shortfall:
        print(shortfall, file=sys.stderr if options.json else sys.stdout)
    if save:
        save.write_text("".join(f"{line}\n" for line in result.transcripts()), encoding="utf-8")
