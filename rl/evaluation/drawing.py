"""Results as tables, for notebooks."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

from ..games.drawing import captioned

if TYPE_CHECKING:
    from .grade import Grade
    from .match import MatchResult
    from .tournament import TournamentResult

SEARCH_NOTE = "This result uses search on top of learned values."


def match_html(result: "MatchResult") -> str:
    (a, b), (low, high) = result.players, result.ci95
    tallies = {"in all": result, "as Black": result.as_black, "as White": result.as_white}
    rows = [
        [name, tally.wins, tally.draws, tally.losses, f"{tally.score:.3f}"]
        for name, tally in tallies.items()
    ]
    return captioned(
        _table([a, "won", "drawn", "lost", "score"], rows),
        f"Against {b} on {result.game}: {result.score:.3f} (95% interval {low:.3f} to {high:.3f}).",
        f"{result.games:,} games, {result.distinct_games:,} of them distinct, from "
        f"{result.opening_plies}-ply openings with seed {result.seed}.",
        SEARCH_NOTE if result.uses_search else "",
    )


def tournament_html(result: "TournamentResult") -> str:
    ranked = sorted(result.standings, key=lambda standing: -standing.elo)
    rows = [
        [each.player, f"{each.elo:+.0f}", f"{each.ci95[0]:+.0f} to {each.ci95[1]:+.0f}"]
        for each in ranked
    ]
    return captioned(
        _table(["player", "Elo", "95% interval"], rows),
        f"{sum(match.games for match in result.matches):,} games.",
        SEARCH_NOTE if any(match.uses_search for match in result.matches) else "",
    )


def grade_html(grade: "Grade") -> str:
    rows = [
        ["decisive positions played right", f"{grade.accuracy:.2%} of {grade.decisive:,}"],
        ["margin lost by a move", f"{grade.discs_lost:.3f}"],
    ]
    for colour, worst in [("Black", grade.worst_as_black), ("White", grade.worst_as_white)]:
        if worst:
            rows.append([f"worst margin as {colour}", f"{worst.margin:+d}: {worst.transcript}"])
    return _table(["against the solver", f"{grade.positions:,} positions"], rows)


def _table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    return f"<table>{line('th', header)}{''.join(line('td', row) for row in rows)}</table>"
