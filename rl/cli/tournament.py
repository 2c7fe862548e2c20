"""`flipq tournament`."""

import json
from dataclasses import asdict
from typing import Any

import click

from . import report
from .match import match_options
from .options import subcommand


@subcommand
@click.argument("players", nargs=-1, required=True, metavar="PLAYER...")
@match_options(games=200)
def command(players: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Play a round robin, and rate the players on the Elo scale."""
    from ..api import tournament

    result = tournament(players, **options)
    if as_json:
        standings = [asdict(standing) for standing in result.standings]
        print(
            json.dumps({"standings": standings, "matches": [m.to_json() for m in result.matches]})
        )
        return

    first = result.matches[0]
    print(
        f"{first.game}: {options['games']:,} games a match, "
        f"{first.opening_plies}-ply openings, seed {options['seed']}\n"
    )
    order = sorted(range(len(result.standings)), key=lambda index: -result.standings[index].elo)
    rows: list[list[object]] = [["player", "Elo", "95% interval", *range(1, len(order) + 1)]]
    for place, index in enumerate(order, 1):
        standing = result.standings[index]
        low, high = standing.ci95
        scores = ["-" if other == index else f"{standing.scores[other]:.3f}" for other in order]
        rows.append(
            [
                f"{place} {standing.player}",
                f"{standing.elo:+.0f}",
                f"{low:+.0f} to {high:+.0f}",
                *scores,
            ]
        )
    print(report.table(rows))
    if shortfall := report.shortfall(min(result.matches, key=lambda match: match.distinct_games)):
        print(f"\nIn the narrowest match: {shortfall}")
    if any(match.uses_search for match in result.matches):
        print(report.SEARCH_NOTE)
