"""`flipq review`, `analyze` and `solve`."""

import json
import sys
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...support.display import SEARCH_NOTE
from ...support.errors import FlipqError
from .options import board_option, game_option, json_option, seed_option, subcommand

if TYPE_CHECKING:
    from ...games import Game
    from ...players.advice import Advice
    from ...records.parsed_game import ParsedGame
    from ...records.positions import Problem
    from ...records.record import BadGame, Entry
    from ..analysis import Analysis


@subcommand
@click.argument("names", nargs=-1, required=True, metavar="[PLAYER] FILE")
@click.option("--fast", is_flag=True, help="search less deeply, for many games")
@click.option("--all", "every_move", is_flag=True, help="list every move, not only the costliest")
@click.option(
    "--opening-plies",
    type=click.IntRange(min=0),
    metavar="K",
    help="do not blame the first K moves (as the file says, else 0)",
)
@click.option("--openings", type=Path, metavar="FILE", help="do not blame openings from this list")
@click.option("--player", "person", metavar="NAME", help="only this player's games")
@click.option("--summary", is_flag=True, help="sum up that player, in place of each game")
@board_option
@game_option
@seed_option
@json_option
def review_command(
    names: tuple[str, ...],
    fast: bool,
    every_move: bool,
    opening_plies: int | None,
    openings: Path | None,
    person: str | None,
    summary: bool,
    board: int | None,
    game: str | None,
    seed: int,
    as_json: bool,
) -> int:
    """Find what each move of a game lost, in discs, and where the result turned.

    FILE is PGN, GGF, WTHOR, CSV or transcripts; - is standard input. Without a PLAYER, the
    shipped one searches, and solves the ending exactly.
    """
    from ...records.files import load_games
    from ...records.record import BadGame
    from ...records.textfile import file_name
    from ...roster import make_player, playable_games
    from ...support.progress import working
    from .. import review_report
    from ..player_summary import PlayerSummary, find_player
    from ..review import Reviewer, review_games

    name, file = _player_and_file(names, fast)
    if summary and (person is None or every_move):
        raise FlipqError("--summary needs --player NAME, and lists no moves, so it takes no --all.")
    boards = playable_games(name or "pretrained", game, board)
    games = load_games(file, boards)
    known = _known_openings(openings, boards) if openings else set()
    wanted = list(range(len(games)))
    if person is not None:
        person = find_player(person, games.parsed_games)
        wanted = [index for index in wanted if _may_be_of(person, games.parsed_games[index])]
    entries = (_with_opening(games[index], opening_plies, known) for index in wanted)
    totals = PlayerSummary(person) if person and summary else None

    def reviewer_for(own: "Game") -> Reviewer:
        return Reviewer(own, make_player(name, own) if name else None, fast, seed)

    status, footnotes, reviewer = 0, {}, None
    reviews = review_games(entries, reviewer_for, totals.colours_in if totals else lambda entry: ())
    with working("Reviewing games", len(wanted)) as job, closing(reviews):
        for reviewed in reviews:
            job.done += 1
            job.note = f"{job.done:,} of {len(wanted):,}"
            if isinstance(reviewed, BadGame):
                print(f"flipq: {file_name(file)}: {reviewed}", file=sys.stderr, flush=True)
                status = FlipqError.exit_status
            elif totals:
                totals.add(reviewed.entry, reviewed.review)
                reviewer = reviewed.player
            elif as_json:
                print(json.dumps(review_report.as_json(reviewed)), flush=True)
            else:
                click.echo(review_report.as_text(reviewed, every_move), file=sys.stdout)
                footnotes[review_report.footnote(reviewed.player)] = True
    if totals and reviewer:
        print(review_report.summary(totals, reviewer, as_json))
    for footnote in filter(None, footnotes):
        print(footnote)
    return status


def _player_and_file(names: tuple[str, ...], fast: bool) -> tuple[str | None, Path]:
    if len(names) > 2:
        raise click.UsageError("Give one FILE, with at most one PLAYER before it.")
    if len(names) == 2 and fast:
        raise FlipqError(f"--fast is for the built-in search. Leave out either it or {names[0]}.")
    return names[0] if len(names) == 2 else None, Path(names[-1])


def _may_be_of(person: str, game: "ParsedGame") -> bool:
    """A game that is too damaged to give its names may be anybody's, so it is reported too."""
    from ..player_summary import colours_of

    return bool(colours_of(person, game) or (game.fault and not (game.black and game.white)))


def _known_openings(path: Path, boards: list["Game"]) -> set[tuple[int, ...]]:
    from ...records.files import load_games
    from ...records.record import BadGame

    known = set()
    for entry in load_games(path, boards):
        if isinstance(entry, BadGame):
            raise FlipqError(f"{path}: {entry}")
        known.add(tuple(entry.record.moves))
    return known


def _with_opening(
    entry: "Entry | BadGame", plies: int | None, known: set[tuple[int, ...]]
) -> "Entry | BadGame":
    from ...records.record import BadGame

    if isinstance(entry, BadGame):
        return entry
    moves = tuple(entry.record.moves)
    listed = max((ply for ply in range(len(moves) + 1) if moves[:ply] in known), default=0)
    given = max(listed, entry.opening if plies is None else plies)
    return replace(entry, opening=min(given, len(moves)))


@subcommand
@click.argument("name", metavar="PLAYER")
@click.argument("file", type=Path)
@board_option
@game_option
@seed_option
@json_option
def analyze_command(
    name: str, file: Path, board: int | None, game: str | None, seed: int, as_json: bool
) -> None:
    """Show a player's move and values in each position of a file.

    FILE holds board lines, diagrams or lists of moves; - is standard input.
    """
    import numpy as np

    from ...games import othello_boards
    from ...records.files import load_positions
    from ...roster import make_player, playable_games
    from ..analysis import analyze

    games = playable_games(name, game, board)
    problems = load_positions(file, games + [own for own in othello_boards() if own not in games])
    if stray := next((problem for problem in problems if problem.game not in games), None):
        raise FlipqError(f"{file}: line {stray.line} is {stray.game}, but {name} is on {games[0]}.")
    refused = []
    with ExitStack() as stack:
        needed = {problem.game for problem in problems}
        players = {own: stack.enter_context(make_player(name, own)) for own in needed}
        searched = any(player.uses_search for player in players.values())
        analyses = analyze(players, problems, np.random.default_rng(seed))
        for problem, analysis in zip(problems, analyses, strict=True):
            if as_json:
                print(_as_json(problem.game, analysis, searched), flush=True)
            else:
                print(_as_text(name, problem, analysis), end="\n\n", flush=True)
            if analysis.refusal:
                refused.append(f"line {problem.line}: {analysis.refusal}")
    if searched and not as_json:
        print(SEARCH_NOTE)
    raise_if_any(refused, len(problems))


def _as_json(game: "Game", analysis: "Analysis", searched: bool) -> str:
    from ...records.notation import square_name, values_by_square

    answer: dict[str, object] = {"move": analysis.move}
    if analysis.refusal:
        answer["error"] = analysis.refusal
    if analysis.values is not None:
        answer["values"] = values_by_square(game, analysis.values)
    if advice := analysis.advice:
        discs = values_by_square(game, advice.discs)
        answer["discs"] = {
            square: round(margin) if advice.exact else round(margin, 2)
            for square, margin in discs.items()
        }
        answer["exact"] = advice.exact
        if advice.depth is not None:
            answer["depth"] = advice.depth
            answer["line"] = [square_name(game, move) for move in advice.line]
    return json.dumps(answer | ({"uses_search": True} if searched else {}))


def _as_text(name: str, problem: "Problem", analysis: "Analysis") -> str:
    from ...games.boards import COLOUR_NAMES
    from ...records import notation

    line, game, position, colour = problem
    if analysis.refusal:
        return f"line {line}: not solved: {analysis.refusal}"
    choice = f"{name} plays {analysis.move}" if analysis.move else "the game is over"
    labels = {} if analysis.values is None else notation.value_labels(analysis.values)
    notes = []
    if (advice := analysis.advice) and game.max_margin > 1:
        form = "+.0f" if advice.exact else "+.1f"
        labels = {move: format(advice.discs[move], form) for move in labels}
        notes = _notes(game, advice)
    return "\n".join(
        [
            f"line {line}: {COLOUR_NAMES[colour]} ({notation.DISCS[colour]}) to move; {choice}",
            notation.diagram(game, notation.colours(game, position[0], colour), labels),
            *notes,
        ]
    )


def _notes(game: "Game", advice: "Advice") -> list[str]:
    from ...records.notation import square_names

    if advice.depth is None:
        return ["The mover's final margin in discs, estimated without search."]
    how = "exact" if advice.exact else f"estimated at depth {advice.depth}"
    return [
        f"The mover's final margin in discs, {how}.",
        f"Best line: {square_names(game, advice.line)}",
    ]


@subcommand
@click.argument("file", type=Path)
@click.option("--board", type=int, metavar="N", help="4, 6 or 8 (what each position fits)")
@json_option
def solve_command(file: Path, board: int | None, as_json: bool) -> None:
    """Solve the Othello positions in a file exactly.

    FILE holds board lines, diagrams or lists of moves; - is standard input.
    """
    from ...games import make_game, othello_boards
    from ...records.files import load_positions
    from ...roster import othello_solver
    from ..analysis import solve

    boards = othello_boards() if board is None else [make_game("othello", board)]
    problems, refused = load_positions(file, boards), []
    solvers = {game: othello_solver(game) for game in boards}
    for problem, analysis in zip(problems, solve(solvers, problems), strict=True):
        print(
            _solution_as_json(analysis) if as_json else _solution_as_text(problem, analysis),
            flush=True,
        )
        if analysis.refusal:
            refused.append(f"line {problem.line}: {analysis.refusal}")
    raise_if_any(refused, len(problems))


def raise_if_any(refused: list[str], total: int) -> None:
    """Raise if some positions were past the solver's limit. Called after the rest are printed."""
    if refused:
        tally = f"{len(refused):,} of {total:,} positions not solved. " if total > 1 else ""
        raise FlipqError(tally + refused[0])


def _solution_as_json(analysis: "Analysis") -> str:
    answer = {"move": analysis.move, "score": analysis.score}
    return json.dumps(answer | ({"error": analysis.refusal} if analysis.refusal else {}))


def _solution_as_text(problem: "Problem", analysis: "Analysis") -> str:
    from ...games.boards import COLOUR_NAMES

    if analysis.refusal:
        return f"line {problem.line}: not solved: {analysis.refusal}"
    best = f"best move {analysis.move}" if analysis.move else "the game is over"
    return f"line {problem.line}: {analysis.score:+} for {COLOUR_NAMES[problem.colour]}, {best}"
