"""One figure of where a player loses discs: by stage, by square, and in its costliest positions."""

import math
from collections.abc import Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..games import COLOUR_NAMES, Game
from ..records import square_name
from ..records.transcript import parse_game
from ..support import figures
from .statistics import Z95
from .truth import GradedMoves, Mistake

MOST_DRAWN = 24  # positions
FEWEST_MOVES = 30  # on a square, for its mean to be drawn; fewer would show mostly noise
TOP_HEIGHT, ROW_HEIGHT = 2.7, 2.05  # inches


@matplotlib.rc_context(figures.STYLE)
def draw_mistakes(
    game: Game, title: str, stages: Sequence[GradedMoves], mistakes: Sequence[Mistake]
) -> figures.Plot:
    """`stages` are the samples that the two summaries are over."""
    boards = [_board(game, mistake) for mistake in mistakes[:MOST_DRAWN]]
    heights = [TOP_HEIGHT, 0.3 + ROW_HEIGHT * math.ceil(len(boards) / figures.BOARDS_A_ROW)]
    figure = Figure(figsize=(figures.PAGE_WIDTH, sum(heights) + 0.3), layout="constrained")
    title += "\n" + ("" if game.is_small else "Bars have their 95% interval. ")
    title += f"A square that was played fewer than {FEWEST_MOVES} times is blank."
    figure.suptitle(figures.wrapped(title, figure), fontsize="medium")
    grid = figure.add_gridspec(2, height_ratios=heights)
    top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])

    graded = GradedMoves(*map(np.concatenate, zip(*stages, strict=True)))
    by_stage, by_square = top.subplots(1, 2, width_ratios=[3, 2])
    _stages(by_stage, game, graded)
    _squares(by_square, game, graded)

    which = f"The first {len(boards)} of the" if len(boards) < len(mistakes) else "The"
    about = f"{which} {len(mistakes)} costliest positions, with each move's final margin"
    bottom.suptitle(about if boards else "No move lost a disc", fontsize="medium")
    figures.draw_boards(bottom, boards, figures.BOARDS_A_ROW)
    return figures.Plot(figure)


def _board(game: Game, mistake: Mistake) -> figures.CaptionedBoard:
    record = parse_game(game, mistake.board)
    labels = {move: f"{mistake.margins[square_name(game, move)]:+d}" for move in record.legal()}
    played = f"{COLOUR_NAMES[record.turn]} played {mistake.move}, not {mistake.best}"
    caption = f"{played}: −{mistake.discs_lost}"
    return figures.CaptionedBoard(game.columns, record.cells(), labels, None, caption)


def _stages(axes: Axes, game: Game, graded: GradedMoves) -> None:
    empties, losses = game.empties(graded.positions), graded.losses
    stages = {n: losses[empties == n] for n in np.unique(empties).tolist()}
    means = [own.mean() for own in stages.values()]
    # A small game is graded on every position, so its means have no interval.
    errors = [0 if game.is_small else Z95 * own.std() / len(own) ** 0.5 for own in stages.values()]
    axes.bar(list(stages), means, yerr=errors, color="#0072B2", error_kw={"linewidth": 0.7})
    axes.set(xlabel="Empty squares", ylabel="Discs lost a move", ylim=(0, None))
    axes.set_title("By stage of the game", fontsize="medium")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.invert_xaxis()  # so that the game runs from left to right


def _squares(axes: Axes, game: Game, graded: GradedMoves) -> None:
    played = np.bincount(graded.moves, minlength=game.squares)
    lost = np.bincount(graded.moves, graded.losses, game.squares)
    means = lost / np.where(played >= FEWEST_MOVES, played, np.nan)  # NaN stays blank
    by_square = means.reshape(game.rows, game.columns)
    most = float(np.nan_to_num(by_square).max(initial=1e-9))
    axes.imshow(by_square, cmap="Oranges", vmin=0, vmax=most)
    figures.as_board(axes, game.columns, game.rows)
    axes.set_title("By the square played: discs lost a move", fontsize="medium")
    for y, x in np.argwhere(~np.isnan(by_square)):
        value = by_square[y, x]
        colour = "white" if value > 0.6 * most else "black"
        text = f"{value:.2f}" if most < 1 else f"{value:.1f}"
        axes.text(x, y, text, color=colour, ha="center", va="center", size=6.5)
