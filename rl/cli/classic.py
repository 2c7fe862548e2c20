"""Rerun the classic 4x4 table experiments, and print our results beside the published ones."""

import argparse
import statistics
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..errors import require_range
from . import report

if TYPE_CHECKING:
    from ..evaluation.match import Tally

NOTES = """
Counts are wins / losses / draws, and ours are means over the seeds; a score's range is theirs too.
"Learning" counts the games that the table learns from, as the published figures do. "Frozen" is
that table afterwards, greedy, from paired 2-ply openings: 24 games against a deterministic player
and 600 against random. The opponents are fixed, and the table has trained against them.
Published by the author of harada4atsushi/reversi. What still differs here: one table plays both
sides in self-play, updates wait for the end of each game, and minimax handles passes."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seeds", type=int, default=5, metavar="K", help="reruns, of about half a minute each (5)"
    )
    parser.add_argument(
        "--scale", type=float, default=1.0, metavar="X", help="times the published games (1)"
    )


def run(options: argparse.Namespace) -> None:
    from ..experiments.classic import EXPERIMENTS, rerun

    require_range("--seeds", options.seeds, 1, 100)
    require_range("--scale", options.scale, 0.001, 100)
    reruns = [rerun(seed, options.scale) for seed in range(options.seeds)]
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
