"""Results as text."""

import statistics
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..support.errors import FlipqError

if TYPE_CHECKING:
    from ..evaluation.match import MatchResult, Tally

SEARCH_NOTE = "This result uses search on top of learned values."


def counts(tally: "Tally") -> str:
    return f"{tally.wins} won, {tally.draws} drawn, {tally.losses} lost"


def score(result: "MatchResult") -> str:
    low, high = result.ci95
    return f"{result.score:.3f} (95% interval {low:.3f} to {high:.3f})"


def openings(result: "MatchResult") -> str:
    if result.openings:
        return f"openings from {result.openings.name}"
    return f"{result.opening_plies}-ply openings"


def exit_status(result: "MatchResult") -> int:
    """The exit status for bad input if some openings in the file were skipped, and otherwise 0."""
    return FlipqError.exit_status if result.openings and result.openings.skipped else 0


def shortfall(result: "MatchResult") -> str | None:
    if result.partial:
        return (
            f"This is a partial result: only {result.games:,} of the {result.games_asked:,} games "
            "were finished, and those that end first need not be typical."
        )
    if result.distinct_games >= result.games_asked:
        return None
    only = f"Only {result.distinct_games:,} distinct games of the {result.games_asked:,} asked for"
    if result.games < result.games_asked:
        return f"{only} exist for these players and openings."
    return f"{only} came up; the rest are repeats."


def spread(values: Sequence[float], style: str) -> str:
    """The mean, with the lowest and the highest."""
    if not values:
        return "-"
    return f"{statistics.mean(values):{style}} ({min(values):{style}} to {max(values):{style}})"


def table(rows: Sequence[Sequence[object]]) -> str:
    """Columns padded to line up, the first to the left and the others to the right."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in cells
    )
