"""`flipq tournament`."""

import glob
import json
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..support.errors import FlipqError
from . import report
from .match import match_options, saving_games
from .options import subcommand

if TYPE_CHECKING:
    from ..evaluation.match import MatchResult
    from ..evaluation.tournament import Standing, TournamentResult

MAX_CROSSTABLE = 10  # players; a wider table would not fit a terminal


@subcommand
@click.argument("players", nargs=-1, metavar="PLAYER...")
@match_options(games=200)
@click.option("--move-seconds", type=float, metavar="S", help="a longer move forfeits the game")
@click.option(
    "--memory-mb", default=2000, metavar="N", help="the cap for each player's file (2000)"
)
@click.option("--snapshots", multiple=True, metavar="RUN", help="enter this run's snapshots too")
@click.option("--plot", type=Path, metavar="FILE", help="draw their ratings against training time")
def command(
    players: tuple[str, ...], save: Path | None, plot: Path | None, as_json: bool, **options: Any
) -> int:
    """Play a round robin, and rate the players on the Elo scale.

    A player that raises, moves illegally or passes --move-seconds forfeits that game.
    """
    from ..api import tournament

    if plot:
        _check_plot(plot, options["snapshots"])
    names = [name for pattern in players for name in _expanded(pattern)]
    with saving_games(save, options["openings"], partial(_print_cut_short, as_json)) as matches:
        result = tournament(names, **options)
        matches += result.matches
        if as_json:
            standings = [asdict(standing) for standing in result.standings]
            print(json.dumps({"standings": standings, "matches": [m.to_json() for m in matches]}))
        else:
            _print_result(result)
        for standing in result.standings:
            if standing.faults:
                print(_forfeits(standing), file=sys.stderr if as_json else sys.stdout)
    if plot:
        _plot(plot, result)
    return report.exit_status(result.matches[0])


def _print_cut_short(as_json: bool, match: "MatchResult") -> None:
    """One match of a tournament that did not finish, and so has no ratings."""
    (a, b), games = match.players, f"{match.games:,} games{', partial' * match.partial}"
    line = f"Before the tournament stopped: {a} against {b}, {report.score(match)} in {games}"
    print(json.dumps(match.to_json()) if as_json else line)


def _expanded(name: str) -> list[str]:
    """`students/*.py`, where the shell has not expanded it, as on Windows."""
    files = glob.glob(name) if name.endswith(".py") and "*" in name else []  # noqa: PTH207
    return sorted(files) or [name]


def _conditions(result: "TournamentResult") -> str:
    first = result.matches[0]
    return (
        f"{first.game}: {first.games_asked:,} games a match, "
        f"{report.openings(first)}, seed {result.seed}"
    )


def _print_result(result: "TournamentResult") -> None:
    print(f"{_conditions(result)}\n")
    print(report.table(_rows(result.standings)))
    # Forfeits cut games short.
    no_forfeits = not any(standing.forfeits for standing in result.standings)
    narrowest = min(result.matches, key=lambda match: match.distinct_games)
    if no_forfeits and (shortfall := report.shortfall(narrowest)):
        print(f"\nIn the narrowest match: {shortfall}")
    if any(match.uses_search for match in result.matches):
        print(report.SEARCH_NOTE)


def _rows(standings: list["Standing"]) -> list[tuple[object, ...]]:
    """The heading, then the players from the best down."""
    order = sorted(range(len(standings)), key=lambda index: -standings[index].elo)
    ranked = [standings[index] for index in order]
    columns: dict[object, list[object]] = {
        "player": [f"{place} {each.player}" for place, each in enumerate(ranked, 1)],
        "Elo": [f"{each.elo:+.0f}" for each in ranked],
        "95% interval": [f"{each.ci95[0]:+.0f} to {each.ci95[1]:+.0f}" for each in ranked],
    }
    if any(each.run for each in ranked):
        columns["trained"] = [f"{e.training_seconds:,.1f} s" if e.run else "-" for e in ranked]
    if any(each.forfeits for each in ranked):
        columns["forfeits"] = [each.forfeits for each in ranked]
    if len(ranked) > MAX_CROSSTABLE:
        means = [sum(filter(None, each.scores)) / (len(ranked) - 1) for each in ranked]
        columns["score"] = [f"{mean:.3f}" for mean in means]
    else:
        for place, opponent in enumerate(order, 1):
            scores = [each.scores[opponent] for each in ranked]
            columns[place] = ["-" if score is None else f"{score:.3f}" for score in scores]
    return [tuple(columns), *zip(*columns.values(), strict=True)]


def _forfeits(standing: "Standing") -> str:
    games = "1 game" if standing.forfeits == 1 else f"{standing.forfeits:,} games"
    return "\n  ".join([f"\n{standing.player} forfeited {games}:", *standing.faults])


def _check_plot(file: Path, runs: tuple[str, ...]) -> None:
    from ..drawing.plots import require_format

    if not runs:
        raise FlipqError("--plot draws rating against training time, so it needs --snapshots RUN.")
    if not file.parent.is_dir():
        raise FlipqError(f"--plot {file} must name a file in a folder that exists.")
    require_format(file)


def _plot(file: Path, result: "TournamentResult") -> None:
    from ..experiments.figure import draw_ratings

    curves: dict[str, list[tuple[float, float, float, float]]] = {}
    for each in result.standings:
        if each.run:
            point = each.training_seconds or 0.0, each.elo, *each.ci95
            curves.setdefault(each.run, []).append(point)
    others = {each.player: each.elo for each in result.standings if not each.run}
    draw_ratings(file, curves, others, _conditions(result))
