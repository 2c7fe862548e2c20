"""`flipq plot`."""

from pathlib import Path
from typing import Literal

import click

from ..support.errors import FlipqError
from .options import subcommand


@subcommand
@click.argument("runs", type=Path, nargs=-1, required=True, metavar="RUN...")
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
def command(
    runs: tuple[Path, ...],
    metrics: tuple[str, ...],
    axis: Literal["games", "seconds"],
    labels: tuple[str, ...],
    out: Path,
) -> None:
    """Draw learning curves, with a 95% interval across seeds.

    RUN is a run's folder, or any folder above runs, such as a comparison's. Runs that differ
    only in their seed make one curve.
    """
    from ..drawing.plots import require_format
    from ..experiments.curves import each_curve, find_runs, group_seeds
    from ..experiments.figure import draw

    require_format(out)
    groups = group_seeds(find_runs(runs))
    if labels:
        curves = each_curve(groups)  # a label for each board's curve, or one for all its boards
        curves = curves if len(labels) == len(curves) else list(groups.values())
        if len({*labels}) < len(labels) or len(labels) != len(curves):
            raise FlipqError(f"Give a different --label for each curve: {', '.join(groups)}.")
        groups = dict(zip(labels, curves, strict=True))
    draw(groups, metrics, axis).save(out)
    for label, group in groups.items():
        seeds = sorted({run.seed for run in group})
        print(f"{label}: seed{'s' * (len(seeds) > 1)} {', '.join(map(str, seeds))}")
    print(f"Wrote {out}.")
