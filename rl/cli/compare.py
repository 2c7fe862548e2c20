"""`flipq compare`."""

import itertools
import re
import shlex
import sys
from pathlib import Path
from typing import Any

import click

from ..settings import Flags, flag
from ..support.errors import FlipqError, require_range
from .options import SEEDS, subcommand
from .setting_flags import given_settings, parse_settings, setting_options

USUAL_SECONDS = 30.0
IN_THE_HELP = ("game", "board", "games", "minutes", "eval_opponent", "eval_games", "eval_points")
NOT_OFFERED = ("seed", "devices", "nodes")
SWITCH_VALUES = {"true": True, "on": True, "false": False, "off": False}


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
    help="an arm for each value of a setting; repeatable, for every combination",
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
) -> None:
    """Train several arms under one budget, and end in a figure and a table.

    With no --arm or --grid, the arms are the table, the textbook DQN and flipq's DQN. Any other
    flag of `flipq train` applies to every arm. Run the same command again to go on after an
    interruption, or with more seeds or arms to add them.
    """
    from ..experiments.compare import MAX_ARMS, MAX_SEEDS, compare
    from ..experiments.plan import USUAL_ARMS, Comparison
    from ..games import make_game

    require_range("--seeds", seeds, 1, MAX_SEEDS)
    common = given_settings(settings)
    game_name = common.pop("game", "othello")
    game = make_game(game_name, common.pop("board", None))
    budget = _budget(common.pop("games", None), common.pop("minutes", None), seconds)
    named = _named_arms(arms) or ({"": {}} if grids else USUAL_ARMS)
    for grid in grids:
        named = _crossed(named, grid)
        require_range("The number of arms", len(named), 1, MAX_ARMS)
    plan = Comparison(
        folder=out or Path("checkpoints", f"compare-{game.size}x{game.squares // game.size}"),
        arms={name: common | flags for name, flags in named.items()},
        shared={"game": game_name, "board": game.size, **budget},
        seeds=range(first_seed, first_seed + seeds),
        match_games=match_games,
    )
    print(compare(plan, lambda line: print(line, file=sys.stderr, flush=True), jobs))
    print(f"These tables: {plan.folder / 'results.md'}")
    print(f"Each seed, with intervals: {plan.folder / 'results.csv'}")
    print(f"Curves: {plan.folder / 'figure.pdf'} and {plan.folder / 'figure.png'}")


def _budget(games: int | None, minutes: float | None, seconds: float | None) -> Flags:
    if [games, minutes, seconds].count(None) < 2:
        raise FlipqError("Give only one of --games, --minutes and --seconds.")
    if games is not None:
        return {"games": games}
    if seconds is not None:
        require_range("--seconds", seconds, 0.006, 31_536_000)
    return {"minutes": (seconds or USUAL_SECONDS) / 60 if minutes is None else minutes}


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


def _crossed(arms: dict[str, Flags], grid: str) -> dict[str, Flags]:
    """Each arm with each of the grid's values."""
    name, _, listed = grid.partition("=")
    name, texts = name.strip(" -"), [text.strip() for text in listed.split(",")]
    if not (name and all(texts)):
        raise FlipqError(f"--grid {grid!r} must be a setting and its values, as in lr=0.001,0.003.")
    try:
        points = [_grid_point(name, text) for text in texts]
    except FlipqError as error:
        raise FlipqError(f"--grid {grid}: {error}") from None
    if any(first == second for first, second in itertools.combinations(points, 2)):
        raise FlipqError(f"--grid {grid} has the same value twice.")
    if any(flags.keys() & points[0].keys() for flags in arms.values()):
        raise FlipqError(f"--grid {grid} sets {flag(name)}, and so does an --arm or another grid.")
    return {
        f"{arm},{name}={text}".removeprefix(","): flags | point
        for arm, flags in arms.items()
        for text, point in zip(texts, points, strict=True)
    }


def _grid_point(name: str, text: str) -> Flags:
    switches = {option.opts[0] for option in setting_options() if option.is_flag}
    if flag(name) not in switches:
        return parse_settings(shlex.quote(f"{flag(name)}={text}"))
    if text.lower() not in SWITCH_VALUES:
        raise FlipqError(f"{flag(name)} is a switch, so its values are on and off.")
    return parse_settings(flag(name if SWITCH_VALUES[text.lower()] else f"no_{name}"))


def _settings_for_every_arm() -> list[click.Option]:
    options = [option for option in setting_options() if option.name not in NOT_OFFERED]
    for option in options:
        option.hidden = option.name not in IN_THE_HELP
    return options


command.params += _settings_for_every_arm()
