"""`flipq compare`."""

import re
import sys
from pathlib import Path
from typing import Any

import click

from ..settings import Flags
from ..support.errors import FlipqError, TrainingError
from .options import SEEDS, subcommand
from .setting_flags import given_settings, parse_settings, setting_options

IN_THE_HELP = ("game", "board", "games", "minutes", "eval_opponent", "eval_games", "eval_points")
NOT_OFFERED = ("seed", "devices", "nodes")


@subcommand
@click.option(
    "--arm",
    "arms",
    multiple=True,
    metavar="NAME='FLAGS'",
    help="flags of `flipq train`; repeatable. The others are held against the first",
)
@click.option(
    "--grid",
    "grids",
    multiple=True,
    metavar="NAME=A,B",
    help="an arm for each value of a setting or option; repeatable, for every combination",
)
@click.option("--seeds", type=int, default=3, metavar="K", help="runs of each arm (3)")
@click.option("--first-seed", type=SEEDS, default=0, metavar="S", help="their first seed (0)")
@click.option("--match-games", type=int, default=400, metavar="N", help="in a final match (400)")
@click.option("--jobs", type=click.IntRange(1, 256), metavar="N", help="runs at once (one a core)")
@click.option("--out", type=Path, metavar="DIR", help="(checkpoints/compare-NxN)")
@click.option("--seconds", type=float, metavar="X", help="train each run for this long (30)")
def command(
    arms: tuple[str, ...],
    grids: tuple[str, ...],
    seeds: int,
    first_seed: int,
    match_games: int,
    jobs: int | None,
    out: Path | None,
    seconds: float | None,
    **settings: Any,
) -> int:
    """Train several arms under one budget, and end in a figure and a table.

    With no --arm or --grid, the arms are the table, the textbook DQN and flipq's DQN. Any other
    flag of `flipq train` applies to every arm. Run the same command again to go on after an
    interruption, or with more seeds or arms to add them.
    """
    from ..experiments.arms import make_plan
    from ..experiments.comparing import run_comparison

    given = _named_arms(arms), list(map(_grid, grids)), given_settings(settings)
    plan = make_plan(*given, out, seeds, first_seed, match_games, seconds)
    result = run_comparison(plan, lambda line: print(line, file=sys.stderr, flush=True), jobs)
    print(result.markdown)
    print(f"These tables: {plan.folder / 'results.md'}")
    print(f"Each seed, with intervals: {plan.folder / 'results.csv'}")
    print(f"Curves: {plan.folder / 'figure.pdf'} and {plan.folder / 'figure.png'}")
    return TrainingError.exit_status if result.failed else 0


def _named_arms(texts: tuple[str, ...]) -> dict[str, Flags]:
    arms: dict[str, Flags] = {}
    for text in texts:
        # A name may contain "=", so the flags start at the first "=" that is followed by a dash.
        parts = re.fullmatch(r"(.+?)=\s*(-.*|)", text, re.DOTALL)
        if not parts or parts[1].lower() in map(str.lower, arms):
            raise FlipqError(f"--arm {text!r} must be NAME='FLAGS', with a name of its own.")
        try:
            arms[parts[1]] = parse_settings(parts[2])
        except FlipqError as error:
            raise FlipqError(f"Arm {parts[1]}: {error}") from None
    return arms


def _grid(text: str) -> tuple[str, list[str]]:
    name, _, listed = text.partition("=")
    name, values = name.strip(" -"), [value.strip() for value in listed.split(",")]
    if not (name and all(values)):
        raise FlipqError(f"--grid {text!r} must be a setting and its values, as in lr=0.001,0.003.")
    return name, values


def _settings_for_every_arm() -> list[click.Option]:
    options = [option for option in setting_options() if option.name not in NOT_OFFERED]
    for option in options:
        option.hidden = option.name not in IN_THE_HELP
    return options


command.params += _settings_for_every_arm()
