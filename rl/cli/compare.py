"""Train the table, the textbook DQN and the default DQN under one budget, and compare them.

Run the same command again to go on after an interruption.
"""

import argparse
import shlex
import sys
from pathlib import Path

from ..errors import FlipqError
from ..recipes import Flags
from . import report
from .options import Parser, add_board, add_settings, given_settings, seed


def configure(parser: argparse.ArgumentParser) -> None:
    add_board(parser)
    parser.add_argument("--seeds", type=int, default=3, metavar="K", help="runs of each arm (3)")
    parser.add_argument(
        "--first-seed", type=seed, default=0, metavar="S", help="their first seed (0)"
    )
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument("--games", type=int, metavar="N", help="for each run")
    budget.add_argument(
        "--seconds", type=float, default=30.0, metavar="X", help="for each run (30)"
    )
    budget.add_argument("--minutes", type=float, metavar="X", help="for each run")
    parser.add_argument(
        "--arm",
        action="append",
        metavar="NAME='FLAGS'",
        help="flags of `flipq train`, in place of the three usual arms; repeatable",
    )
    parser.add_argument(
        "--match-games", type=int, default=400, metavar="N", help="in each final match (400)"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="(checkpoints/compare-NxN)")


def run(options: argparse.Namespace) -> None:
    from ..experiments.compare import DEFAULT_ARMS, YARDSTICK, Comparison, compare
    from ..experiments.figure import draw
    from ..games import make_game

    game = make_game(options.game or "othello", options.board)
    minutes = options.seconds / 60 if options.minutes is None else options.minutes
    budget = {"minutes": minutes} if options.games is None else {"games": options.games}
    plan = Comparison(
        folder=options.out or Path("checkpoints", f"compare-{game.size}x{game.size}"),
        arms=_arms(options.arm) if options.arm else DEFAULT_ARMS,
        shared={"game": game.name, "board": game.size, **budget},
        seeds=range(options.first_seed, options.first_seed + options.seeds),
        match_games=options.match_games,
    )
    results = compare(plan, lambda line: print(line, file=sys.stderr, flush=True))

    columns = {"games": ",.0f", "accuracy": ".4f", "discs_lost": ".3f"}
    columns |= {f"vs_{rival}": ".3f" for rival in (YARDSTICK, *plan.arms)}
    rows = [["", *plan.arms]]
    for column, style in columns.items():
        cells = (
            [float(row[column]) for row in results if row["arm"] == arm and row[column] != ""]
            for arm in plan.arms
        )
        rows.append(
            [column.replace("_", " ", 1), *(report.spread(values, style) for values in cells)]
        )
    print(f"{game}, no search: mean (lowest to highest) of {len(plan.seeds)} seeds")
    print(report.table(rows))
    print(f"\nEach seed, with intervals: {plan.folder / 'results.csv'}\nCurves: {draw(plan)}")


def _arms(texts: list[str]) -> dict[str, Flags]:
    arms: dict[str, Flags] = {}
    for text in texts:
        name, equals, flags = text.partition("=")
        if not equals or name.lower() in map(str.lower, arms):
            raise FlipqError(f"--arm {text!r} must be NAME='FLAGS', with a name of its own.")
        parser = Parser(prog="flipq train", add_help=False, allow_abbrev=False)
        add_settings(parser)
        try:
            arms[name] = given_settings(parser.parse_args(shlex.split(flags)))
        except (FlipqError, ValueError) as error:
            raise FlipqError(f"Arm {name}: {error}") from None
    return arms
