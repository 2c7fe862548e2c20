"""The positions behind a grade: the costliest ones as a file, and all of them as a figure."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..games import Game
from ..games.boards import COLOUR_NAMES
from ..players.base import Player
from ..records.entry import Entry
from ..records.notation import square_name
from ..records.transcript import parse_game
from ..records.writing import check_destination, save_games
from ..support.arrays import Floats
from ..support.errors import FlipqError, require_range
from .grade import MAX_SAMPLE, SOURCES, Grade, GradedMoves, Mistake, graded_moves, summed_up
from .intervals import Z95

if TYPE_CHECKING:
    from ..drawing.plots import Plot

USUAL_WORST, MOST_DRAWN = 8, 24  # positions
FEWEST_MOVES = 30  # on a square, for its mean to be drawn; fewer would show mostly noise


def explained_grade(
    game: Game,
    player: Player,
    sample: int,
    empties: int,
    seed: int,
    source: str,
    worst: int | None,
    save: Path | None,
    figure: Path | None,
) -> Grade:
    """A grade, which also writes these files. For a figure it grades each later stage too."""
    worst = (USUAL_WORST if save or figure else 0) if worst is None else worst
    require_range("--worst", worst, 1 if save else 0, MAX_SAMPLE)
    _check_files(save, figure)
    graded = graded_moves(game, player, sample, empties, seed, source)
    result = summed_up(game, graded, worst)
    if save:
        _save(save, game, result.mistakes)
    if figure:
        later = () if game.is_small else range(empties - 1, 1, -1)
        stages = [graded, *(graded_moves(game, player, sample, n, seed, source) for n in later)]
        which = f"up to {sample:,} positions a stage from {SOURCES[source]}, seed {seed}"
        title = (
            f"{player.name} on {game} against the solver: "
            f"{'every position' if game.is_small else which}\n"
            + ("" if game.is_small else "Bars have their 95% interval. ")
            + f"A square that was played fewer than {FEWEST_MOVES} times is blank."
        )
        _draw(game, title, stages, result.mistakes).save(figure)
    return result


def _check_files(save: Path | None, figure: Path | None) -> None:
    """Before the grade, which may take minutes."""
    if save:
        check_destination(save)
    if figure:
        from ..drawing.plots import require_format

        require_format(figure)
        if not figure.parent.is_dir():
            raise FlipqError(f"--figure {figure} must be in a folder that exists.")


def _save(path: Path, game: Game, mistakes: Sequence[Mistake]) -> None:
    """Each is a position with no moves, and has what was played there as its title."""
    entries = [Entry(parse_game(game, each.board), title=str(each)) for each in mistakes]
    save_games(path, entries)


def _draw(
    game: Game, title: str, stages: Sequence[GradedMoves], mistakes: Sequence[Mistake]
) -> "Plot":
    """`stages` are the samples that the two summaries are over."""
    from ..drawing.losses import draw_losses  # and with it matplotlib, which is slow to load
    from ..drawing.plots import CaptionedBoard

    empties = np.concatenate([game.empties(each.positions) for each in stages])
    moves = np.concatenate([each.moves for each in stages])
    losses = np.concatenate([each.losses for each in stages])
    by_stage = {n: _mean(losses[empties == n], game.is_small) for n in np.unique(empties).tolist()}
    played = np.bincount(moves, minlength=game.squares)
    by_square = np.bincount(moves, losses, game.squares) / np.where(
        played >= FEWEST_MOVES, played, np.nan
    )

    boards = []
    for mistake in mistakes[:MOST_DRAWN]:
        record = parse_game(game, mistake.board)
        labels = {m: f"{mistake.margins[square_name(game, m)]:+d}" for m in record.legal()}
        caption = (
            f"{COLOUR_NAMES[record.turn]} played {mistake.move}, not {mistake.best}: "
            f"−{mistake.discs_lost}"
        )
        boards.append(CaptionedBoard(game.columns, record.cells(), labels, None, caption))
    which = f"The first {len(boards)} of the" if len(boards) < len(mistakes) else "The"
    about = f"{which} {len(mistakes)} costliest positions, with each move's final margin"
    squares = by_square.reshape(game.rows, game.columns)
    return draw_losses(title, by_stage, squares, boards, about if boards else "No move lost a disc")


def _mean(losses: Floats, complete: bool) -> tuple[float, float]:
    """(the mean, half its 95% interval). A mean over every position has no interval."""
    error = 0 if complete else losses.std() / math.sqrt(len(losses))
    return float(losses.mean()), float(Z95 * error)
