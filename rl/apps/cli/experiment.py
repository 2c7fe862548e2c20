"""`flipq compare`, `plot`, `classic` and `check`."""

import json
import logging
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

import click

from ...learning.settings import Flags, Settings
from ...support import FlipqError, TrainingError, visible
from .options import (
    expanded,
    given_settings,
    json_option,
    overwrite_option,
    parse_settings,
    setting_options,
    subcommand,
)

IN_THE_HELP = ("game", "board", "games", "minutes", "eval_opponent", "eval_games", "eval_points")
RULES = ("q-learning", "double", "sarsa", "expected-sarsa")
NOT_OFFERED = ("seed", "devices", "nodes")


@subcommand
@click.option(
    "--arm",
    "arms",
    multiple=True,
    metavar="NAME='FLAGS'",
    help="flags of `flipq train`; repeatable",
)
@click.option(
    "--grid",
    "grids",
    multiple=True,
    metavar="NAME=A,B",
    help="an arm for each value of a setting or option; repeatable, for every combination",
)
@click.option("--baseline", metavar="ARM", help="test the others against this arm (the first)")
@click.option("--seeds", type=int, default=3, metavar="K", help="runs of each arm (3)")
@click.option("--first-seed", type=int, default=0, metavar="S", help="their first seed (0)")
@click.option("--match-games", type=int, default=400, metavar="N", help="in a final match (400)")
@click.option("--jobs", type=int, metavar="N", help="runs at once (one a core)")
@click.option("--out", type=Path, metavar="DIR", help="(checkpoints/compare-NxN)")
@click.option("--seconds", type=float, metavar="X", help="train each run for this long (30)")
@overwrite_option
def compare_command(arms: tuple[str, ...], grids: tuple[str, ...], **options: Any) -> int:
    """Train several arms under one budget, and end in a figure and a table.

    With no --arm or --grid, the arms are the table, the textbook DQN and flipq's DQN. Any other
    flag of `flipq train` applies to every arm. Run the same command again to go on after an
    interruption, or with more seeds or arms to add them.
    """
    from ...experiments.compare import compare, log

    log.setLevel(logging.INFO)  # a line for each run that finishes
    click.get_current_context().call_on_close(lambda: log.setLevel(logging.NOTSET))
    settings = {name: options.pop(name) for name in Settings.model_fields if name in options}
    grid = list(map(_grid, grids))
    result = compare(_named_arms(arms), grid=grid, **options, **given_settings(settings))
    print(result.markdown)
    print(f"These tables: {result.folder / 'results.md'}")
    print(f"Each seed, with intervals: {result.folder / 'results.csv'}")
    print(f"Curves: {result.folder / 'figure.pdf'} and {result.folder / 'figure.png'}")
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


def _grid(text: str) -> tuple[str, Any]:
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


compare_command.params += _settings_for_every_arm()


@subcommand
@click.argument("runs", nargs=-1, callback=expanded, required=True, metavar="RUN...")
@click.option(
    "--metric",
    "metrics",
    multiple=True,
    metavar="M",
    help="a panel, such as train/loss; repeatable (the measures of strength)",
)
@click.option(
    "--x", "axis", type=click.Choice(["games", "seconds"]), default="games", help="(games)"
)
@click.option(
    "--label", "labels", multiple=True, metavar="TEXT", help="once for each curve (its folder)"
)
@click.option("--out", type=Path, required=True, metavar="FILE", help="a .png, .pdf or .svg")
@overwrite_option
def plot_command(
    runs: list[str],
    metrics: tuple[str, ...],
    axis: Literal["games", "seconds"],
    labels: tuple[str, ...],
    out: Path,
    overwrite: bool,
) -> None:
    """Draw learning curves, with a 95% interval across seeds.

    RUN is a run's folder, or any folder above runs, such as a comparison's. Runs that differ
    only in their seed make one curve.
    """
    from ...experiments.curves import find_runs, group_seeds, relabelled
    from ...experiments.figure import draw
    from ...support.figures import check_figure

    check_figure(out, overwrite)
    groups = group_seeds(find_runs(map(Path, runs)))
    groups = relabelled(groups, labels) if labels else groups
    draw(groups, metrics, axis).save(out, overwrite=overwrite)
    for label, group in groups.items():
        seeds = sorted({run.config.settings.seed for run in group})
        print(f"{label}: seed{'s' * (len(seeds) > 1)} {', '.join(map(str, seeds))}")
    print(f"Wrote {out}.")


@subcommand
@click.option("--seeds", default=5, metavar="K", help="reruns, of about half a minute each (5)")
@click.option("--scale", default=1.0, metavar="X", help="times the published games (1)")
def classic_command(seeds: int, scale: float) -> None:
    """Rerun the classic 4x4 table experiments, and print our results beside the published ones."""
    from ...experiments.classic import report

    print(report(seeds, scale))


@subcommand
@click.argument(
    "references", nargs=-1, callback=expanded, required=True, metavar="FILE.py[:Name]..."
)
@click.option("--board", type=int, metavar="N", help="for a network or player (8), or a game (all)")
@click.option("--game", metavar="NAME", help="for a network or a player (othello)")
@click.option(
    "--target", type=click.Choice(RULES), help="an agent's rule (either of the first two)"
)
@click.option("--option", "options", multiple=True, metavar="NAME=VALUE", help="an agent's own")
@json_option
def check_command(references: list[str], as_json: bool, **choices: Any) -> int:
    """Check your own agent, game, network or player, and show where it goes wrong.

    An agent's targets are compared with those of a one-step rule. The exit status is 0 if every
    check holds, and 1 if not.
    """
    from ...experiments.checking import check_files

    passed = []
    for verdict in check_files(references, **choices):
        passed.append(verdict.passed)
        if as_json:
            print(json.dumps(asdict(verdict) | {"passed": verdict.passed}), flush=True)
        else:
            verdict.name = visible(verdict.name)
            print(verdict, flush=True)
    if len(passed) > 1 and not as_json:
        print(f"\n{sum(passed)} of {len(passed)} pass.")
    return 0 if all(passed) else 1
