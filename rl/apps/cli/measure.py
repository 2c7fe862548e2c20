"""`flipq match`, `tournament`, `grade` and `perft`."""

import glob
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...support.display import SEARCH_NOTE, text_table
from ...support.errors import FlipqError
from .options import F, board_option, game_option, json_option, seed_option, subcommand

if TYPE_CHECKING:
    from ...evaluation.grade import Grade, Hold
    from ...evaluation.match import MatchResult, Tally
    from ...evaluation.tournament import Standing, TournamentResult


def match_options(games: int) -> Callable[[F], F]:
    """The flags of a match. All but `save` and `as_json` have the names of the API's arguments."""
    options = [
        board_option,
        game_option,
        click.option("--games", type=int, default=games, metavar="N", help=f"in a match ({games})"),
        click.option("--openings", metavar="FILE", help="start from these games (random moves)"),
        click.option(
            "--opening-plies", type=int, metavar="K", help="moves in an opening (6; 2 on 4x4)"
        ),
        seed_option,
        click.option(
            "--save", type=Path, metavar="FILE", help="write the games: .pgn, .ggf or transcripts"
        ),
        json_option,
    ]

    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


@subcommand
@click.argument("a", metavar="PLAYER")
@click.argument("b", metavar="OPPONENT")
@match_options(games=1000)
def match_command(a: str, b: str, save: Path | None, as_json: bool, **options: Any) -> int:
    """Play a match from paired openings, and give the score with its interval."""
    from ...evaluation.match import match

    with saving_games(save, options["openings"], partial(_print, as_json=as_json)) as results:
        results.append(match(a, b, **options))
        _print(results[0], as_json)
    return exit_status(results[0])


@contextmanager
def saving_games(
    file: Path | None, openings: str | None, show: Callable[["MatchResult"], None]
) -> Iterator[list["MatchResult"]]:
    """Save the results that are added to this list. After an error, show and save the finished."""
    from ...evaluation.match import finished_before, save_matches
    from ...records.files import check_destination

    if file:
        check_destination(file, source=Path(openings).expanduser() if openings else None)
    results: list[MatchResult] = []
    finished: list[MatchResult] = []
    try:
        yield results
    except BaseException as error:
        finished = [] if results else finished_before(error)
        raise
    finally:
        try:
            for result in finished:
                show(result)
        finally:  # the output may be closed
            if file and (results or finished):
                save_matches(file, results or finished)


def _print(result: "MatchResult", as_json: bool) -> None:
    if as_json:
        print(json.dumps(result.to_json()))
    else:
        a, b = result.players
        print(f"{a} against {b} on {result.game}")
        print(f"{result.games:,} games, {openings_text(result)}, seed {result.seed}")
        label = "Partial score" if result.partial else "Score"
        print(f"{label} {score_text(result)}: {counts_text(result)}")
        for colour, tally in [("Black", result.as_black), ("White", result.as_white)]:
            print(f"  as {colour} {tally.score:.3f}: {counts_text(tally)}")
        print(f"Thinking time: {result.seconds_a:.2f} against {result.seconds_b:.2f} CPU-seconds")
        if result.uses_search:
            print(SEARCH_NOTE)
    if not (as_json and result.partial) and (shortfall := shortfall_text(result)):
        print(shortfall, file=sys.stderr if as_json else sys.stdout)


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
def tournament_command(
    players: tuple[str, ...], save: Path | None, plot: Path | None, as_json: bool, **options: Any
) -> int:
    """Play a round robin, and rate the players on the Elo scale.

    A player that raises, moves illegally or passes --move-seconds forfeits that game.
    """
    from ...evaluation.tournament import tournament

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
    return exit_status(result.matches[0])


def _print_cut_short(as_json: bool, match: "MatchResult") -> None:
    """One match of a tournament that did not finish, and so has no ratings."""
    (a, b), games = match.players, f"{match.games:,} games{', partial' * match.partial}"
    line = f"Before the tournament stopped: {a} against {b}, {score_text(match)} in {games}"
    print(json.dumps(match.to_json()) if as_json else line)


def _expanded(name: str) -> list[str]:
    """`students/*.py`, where the shell has not expanded it, as on Windows."""
    files = glob.glob(name) if name.endswith(".py") and "*" in name else []  # noqa: PTH207
    return sorted(files) or [name]


def _conditions(result: "TournamentResult") -> str:
    first = result.matches[0]
    return (
        f"{first.game}: {first.games_asked:,} games a match, "
        f"{openings_text(first)}, seed {result.seed}"
    )


def _print_result(result: "TournamentResult") -> None:
    print(f"{_conditions(result)}\n")
    print(text_table(_rows(result.standings)))
    # Forfeits cut games short.
    no_forfeits = not any(standing.forfeits for standing in result.standings)
    narrowest = min(result.matches, key=lambda match: match.distinct_games)
    if no_forfeits and (shortfall := shortfall_text(narrowest)):
        print(f"\nIn the narrowest match: {shortfall}")
    if any(match.uses_search for match in result.matches):
        print(SEARCH_NOTE)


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
    from ...support.figures import require_format

    if not runs:
        raise FlipqError("--plot draws rating against training time, so it needs --snapshots RUN.")
    if not file.parent.is_dir():
        raise FlipqError(f"--plot {file} must name a file in a folder that exists.")
    require_format(file)


def _plot(file: Path, result: "TournamentResult") -> None:
    from ...experiments.figure import draw_ratings

    curves: dict[str, list[tuple[float, float, float, float]]] = {}
    for each in result.standings:
        if each.run:
            point = each.training_seconds or 0.0, each.elo, *each.ci95
            curves.setdefault(each.run, []).append(point)
    others = {each.player: each.elo for each in result.standings if not each.run}
    draw_ratings(file, curves, others, _conditions(result))


MOST_LISTED = 20  # positions


@subcommand
@click.argument("name", metavar="PLAYER")
@board_option
@game_option
@click.option("--positions", default=1000, metavar="N", help="endgames on 6x6 and 8x8 (1000)")
@click.option("--empties", default=12, metavar="N", help="empty squares in each (12)")
@click.option(
    "--source", type=click.Choice(["random", "own"]), default="random", help="whose games (random)"
)
@click.option("--hold", "holding", is_flag=True, help="play each one out against perfect")
@click.option("--worst", type=int, metavar="N", help="list the costliest positions (8 in a file)")
@click.option("--save", type=Path, metavar="FILE", help="write those, for analyze, solve and serve")
@click.option("--figure", type=Path, metavar="FILE", help="draw them, and the losses by stage")
@seed_option
@json_option
def grade_command(
    name: str,
    board: int | None,
    game: str | None,
    positions: int,
    empties: int,
    source: str,
    holding: bool,
    worst: int | None,
    save: Path | None,
    figure: Path | None,
    seed: int,
    as_json: bool,
) -> None:
    """Grade a player against the exact solver."""
    from ...evaluation.grade import SOURCES, Hold, _hold, explained_grade
    from ...roster import common_game, make_player

    if holding and source != "random":
        raise FlipqError("--hold starts from random openings, so it takes no --source.")
    if holding and (worst or save or figure):
        raise FlipqError("--hold plays whole games, so it takes no --worst, --save or --figure.")
    chosen = common_game([name], game, board)
    graded: Grade | Hold
    with make_player(name, chosen) as player:
        if holding:
            graded = _hold(chosen, player, positions, empties, seed)
        else:
            sampling = positions, empties, seed, source
            graded = explained_grade(chosen, player, *sampling, worst, save, figure)
    if as_json:
        about = {"player": player.name, "game": chosen.name, "board": chosen.size}
        print(json.dumps(about | asdict(graded) | {"uses_search": player.uses_search}))
        return

    sample = f"from {SOURCES[source]}, {empties} empties, seed {seed}"
    if isinstance(graded, Hold):
        print(f"{player.name} on {chosen}: {graded.won + graded.drawn:,} openings {sample}")
        _print_hold(graded)
    else:
        which = "positions, which is all of them" if chosen.is_small else f"endgames {sample}"
        print(f"{player.name} on {chosen}: {graded.positions:,} {which}")
        _print_grade(graded)
        _print_mistakes(graded, worst or 0)
        if not player.deterministic:
            print("This player is random: the grade is for one draw of its move in each position.")
    if player.uses_search:
        print(SEARCH_NOTE)
    for file in filter(None, (save, figure)):
        print(f"Wrote {file}.")


def _print_grade(graded: "Grade") -> None:
    print(f"Right in {graded.accuracy:.2%} of the {graded.decisive:,} decisive positions")
    print(f"Margin lost a move: {graded.discs_lost:.4f}")
    for colour, worst in [("Black", graded.worst_as_black), ("White", graded.worst_as_white)]:
        if worst:
            print(
                f"Worst margin as {colour}, over every line: {worst.margin:+} ({worst.transcript})"
            )


def _print_mistakes(graded: "Grade", asked: int) -> None:
    for mistake in graded.mistakes[:MOST_LISTED]:
        print(f"  {mistake.board}; {mistake}")
    if len(graded.mistakes) > MOST_LISTED:
        print(f"These are the first {MOST_LISTED}. --save and --json give all of them.")
    if len(graded.mistakes) < asked:
        some = f"only {len(graded.mistakes):,}" if graded.mistakes else "none"
        print(f"It loses discs in {some} of these positions.")


def _print_hold(graded: "Hold") -> None:
    low, high = graded.ci95
    print(f"Held {graded.share:.1%} against perfect (95% interval {low:.1%} to {high:.1%})")
    print(f"  won {graded.won_held:,} of the {graded.won:,} that were won")
    print(f"  drew {graded.drawn_held:,} of the {graded.drawn:,} that were drawn")
    print(f"Margin lost a game: {graded.discs_lost:.2f}")


@subcommand
@board_option
@game_option
@click.option("--depth", type=int, required=True, metavar="D", help="plies; a pass is one")
@click.option("--distinct", is_flag=True, help="count positions after D moves, not ways to them")
def perft_command(board: int | None, game: str | None, depth: int, distinct: bool) -> None:
    """Count the leaves of the game tree, to check the rules against published counts."""
    from ...games.tree import count_positions, perft
    from ...roster import common_game

    chosen = common_game([], game, board)
    if distinct:
        print(f"{chosen}, positions after {depth} moves: {count_positions(chosen, depth)}")
    else:
        print(f"{chosen}, leaves at depth {depth}: {perft(chosen, depth)}")


def counts_text(tally: "Tally") -> str:
    return f"{tally.wins} won, {tally.draws} drawn, {tally.losses} lost"


def score_text(result: "MatchResult") -> str:
    low, high = result.ci95
    return f"{result.score:.3f} (95% interval {low:.3f} to {high:.3f})"


def openings_text(result: "MatchResult") -> str:
    if result.openings:
        return f"openings from {result.openings.name}"
    return f"{result.opening_plies}-ply openings"


def exit_status(result: "MatchResult") -> int:
    """The exit status for bad input if some openings in the file were skipped, and otherwise 0."""
    return FlipqError.exit_status if result.openings and result.openings.skipped else 0


def shortfall_text(result: "MatchResult") -> str | None:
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
