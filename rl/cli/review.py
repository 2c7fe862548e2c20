"""`flipq review`."""

import json
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..support.errors import FlipqError
from .options import board_option, game_option, json_option, seed_option, subcommand

if TYPE_CHECKING:
    from ..games import Game
    from ..records.entry import BadGame, Entry
    from ..records.parsed_game import ParsedGame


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
def command(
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
    from ..evaluation.player_summary import PlayerSummary, find_player
    from ..evaluation.review import Reviewer
    from ..evaluation.review_many import review_games
    from ..records.entry import BadGame
    from ..records.reading import load_games
    from ..records.textfile import file_name
    from ..roster.lookup import make_player, playable_games
    from ..support.jobs import working
    from . import review_report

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
    from ..evaluation.player_summary import colours_of

    return bool(colours_of(person, game) or (game.fault and not (game.black and game.white)))


def _known_openings(path: Path, boards: list["Game"]) -> set[tuple[int, ...]]:
    from ..records.entry import BadGame
    from ..records.reading import load_games

    known = set()
    for entry in load_games(path, boards):
        if isinstance(entry, BadGame):
            raise FlipqError(f"{path}: {entry}")
        known.add(tuple(entry.record.moves))
    return known


def _with_opening(
    entry: "Entry | BadGame", plies: int | None, known: set[tuple[int, ...]]
) -> "Entry | BadGame":
    from ..records.entry import BadGame

    if isinstance(entry, BadGame):
        return entry
    moves = tuple(entry.record.moves)
    listed = max((ply for ply in range(len(moves) + 1) if moves[:ply] in known), default=0)
    given = max(listed, entry.opening if plies is None else plies)
    return replace(entry, opening=min(given, len(moves)))
