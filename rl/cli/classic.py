"""`flipq classic`."""

import statistics
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from ..support.errors import require_range
from ..support.jobs import working
from . import report
from .options import subcommand

if TYPE_CHECKING:
    from ..evaluation.match import Tally

NOTES = """
Counts are wins / losses / draws, and ours are means over the seeds; a score's range is theirs too.
"Learning" counts the games that the table learns from, as the published figures do. "Frozen" is
that table afterwards, greedy, from paired 2-ply openings: 24 games against a deterministic player
and 600 against random. The opponents are fixed, and the table has trained against them.
Published by the author of harada4atsushi/reversi. What still differs here: one table plays both
sides in self-play, updates wait for the end of each game, and minimax handles passes."""


@subcommand
@click.option("--seeds", default=5, metavar="K", help="reruns, of about half a minute each (5)")
@click.option("--scale", default=1.0, metavar="X", help="times the published games (1)")
def command(seeds: int, scale: float) -> None:
    """Rerun the classic 4x4 table experiments, and print our results beside the published ones."""
    from ..experiments.classic import EXPERIMENTS, rerun

    require_range("--seeds", seeds, 1, 100)
    require_range("--scale", scale, 0.001, 100)
    reruns = []
    with working("Rerunning the experiments", seeds) as job:
        for seed in range(seeds):
            reruns.append(rerun(seed, scale))
            job.done += 1
    rows = [
        ["experiment", "published", "score", "learning", "score", "distinct games", "frozen score"]
    ]
    for experiment in EXPERIMENTS:
        outcomes = [outcome[experiment] for outcome in reruns]
        learning = [outcome.learning for outcome in outcomes]
        frozen = [outcome.frozen.score for outcome in outcomes if outcome.frozen]
        rows.append(
            [
                experiment.title,
                _mean_counts([experiment.published]),
                f"{experiment.published.score:.2f}",
                _mean_counts(learning),
                report.spread([tally.score for tally in learning], ".2f"),
                f"{statistics.mean(outcome.distinct_games for outcome in outcomes):,.0f}",
                report.spread(frozen, ".2f"),
            ]
        )
    print(report.table(rows))
    print(NOTES)


def _mean_counts(tallies: Sequence["Tally"]) -> str:
    columns = zip(*((tally.wins, tally.losses, tally.draws) for tally in tallies), strict=True)
    return " / ".join(f"{statistics.mean(column):,.0f}" for column in columns)
