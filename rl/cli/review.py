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
    board: int | None,
    game: str | None,
    seed: int,
    as_json: bool,
) -> int:
    """Find what each move of a game lost, in discs, and where the result turned.

    FILE is PGN, GGF, WTHOR, CSV or transcripts; - is standard input. Without a PLAYER, the
    shipped one searches, and solves the ending exactly.
    """
    from ..evaluation.review import Reviewer
    from ..evaluation.review_many import review_games
    from ..records.entry import BadGame
    from ..records.reading import load_games
    from ..records.textfile import file_name
    from ..roster.lookup import make_player, playable_games
    from ..support.jobs import working
    from . import review_report

    name, file = _player_and_file(names, fast)
    boards = playable_games(name or "pretrained", game, board)
    games = load_games(file, boards)
    known = _known_openings(openings, boards) if openings else set()
    entries = (_with_opening(entry, opening_plies, known) for entry in games)

    def reviewer_for(own: "Game") -> Reviewer:
        return Reviewer(own, make_player(name, own) if name else None, fast, seed)

    status, footnotes = 0, {}
    reviews = review_games(entries, reviewer_for)
    with working("Reviewing games", len(games)) as job, closing(reviews):
        for reviewed in reviews:
            job.done += 1
            job.note = f"{job.done:,} of {len(games):,}"
            if isinstance(reviewed, BadGame):
                print(f"flipq: {file_name(file)}: {reviewed}", file=sys.stderr, flush=True)
                status = FlipqError.exit_status
            elif as_json:
                print(json.dumps(review_report.as_json(reviewed)), flush=True)
            else:
                click.echo(review_report.as_text(reviewed, every_move), file=sys.stdout)
                footnotes[review_report.footnote(reviewed.player)] = True
    for footnote in filter(None, footnotes):
        print(footnote)
    return status


def _player_and_file(names: tuple[str, ...], fast: bool) -> tuple[str | None, Path]:
    if len(names) > 2:
        raise click.UsageError("Give one FILE, with at most one PLAYER before it.")
    if len(names) == 2 and fast:
        raise FlipqError(f"--fast is for the built-in search. Leave out either it or {names[0]}.")
    return names[0] if len(names) == 2 else None, Path(names[-1])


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
