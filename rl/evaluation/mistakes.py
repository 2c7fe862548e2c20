"""One figure of where a player loses discs: by stage, by square, and in its costliest positions."""

import math
from collections.abc import Mapping, Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..games import Game
from ..games.boards import COLOUR_NAMES
from ..records.notation import square_name
from ..records.transcript import parse_game
from ..support.arrays import Floats
from ..support.figures import (
    BOARDS_A_ROW,
    PAGE_WIDTH,
    STYLE,
    CaptionedBoard,
    Plot,
    as_board,
    draw_boards,
)
from .statistics import Z95
from .truth import GradedMoves, Mistake

MOST_DRAWN = 24  # positions
FEWEST_MOVES = 30  # on a square, for its mean to be drawn; fewer would show mostly noise


def draw_mistakes(
    game: Game, title: str, stages: Sequence[GradedMoves], mistakes: Sequence[Mistake]
) -> Plot:
    """`stages` are the samples that the two summaries are over."""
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
    title += "\n" + ("" if game.is_small else "Bars have their 95% interval. ")
    title += f"A square that was played fewer than {FEWEST_MOVES} times is blank."
    return draw_losses(title, by_stage, squares, boards, about if boards else "No move lost a disc")


def _mean(losses: Floats, complete: bool) -> tuple[float, float]:
    """(the mean, half its 95% interval). A mean over every position has no interval."""
    error = 0 if complete else losses.std() / math.sqrt(len(losses))
    return float(losses.mean()), float(Z95 * error)


TOP_HEIGHT, ROW_HEIGHT = 2.7, 2.05  # inches


@matplotlib.rc_context(STYLE)
def draw_losses(
    title: str,
    by_stage: Mapping[int, tuple[float, float]],
    by_square: Floats,
    boards: Sequence[CaptionedBoard],
    about_boards: str,
) -> Plot:
    """`by_stage` maps empty squares to (mean, half its interval). `by_square` is a grid."""
    heights = [TOP_HEIGHT, 0.3 + ROW_HEIGHT * math.ceil(len(boards) / BOARDS_A_ROW)]
    figure = Figure(figsize=(PAGE_WIDTH, sum(heights) + 0.3), layout="constrained")
    figure.suptitle(title, fontsize="medium", wrap=True)
    grid = figure.add_gridspec(2, height_ratios=heights)
    top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    stages, squares = top.subplots(1, 2, width_ratios=[3, 2])
    _stages(stages, by_stage)
    _squares(squares, by_square)
    bottom.suptitle(about_boards, fontsize="medium", wrap=True)
    draw_boards(bottom, boards, BOARDS_A_ROW)
    return Plot(figure)


def _stages(axes: Axes, by_stage: Mapping[int, tuple[float, float]]) -> None:
    means, half_widths = zip(*by_stage.values(), strict=True)
    axes.bar(list(by_stage), means, yerr=half_widths, color="#0072B2", error_kw={"linewidth": 0.7})
    axes.set(xlabel="Empty squares", ylabel="Discs lost a move", ylim=(0, None))
    axes.set_title("By stage of the game", fontsize="medium")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.invert_xaxis()  # so that the game runs from left to right


def _squares(axes: Axes, by_square: Floats) -> None:
    """A square with no mean is NaN, and stays blank."""
    most = float(np.nan_to_num(by_square).max(initial=1e-9))
    axes.imshow(by_square, cmap="Oranges", vmin=0, vmax=most)
    as_board(axes, by_square.shape[1], by_square.shape[0])
    axes.set_title("By the square played: discs lost a move", fontsize="medium")
    for y, x in np.argwhere(~np.isnan(by_square)):
        value = by_square[y, x]
        colour = "white" if value > 0.6 * most else "black"
        text = f"{value:.2f}" if most < 1 else f"{value:.1f}"
        axes.text(x, y, text, color=colour, ha="center", va="center", size=6.5)
