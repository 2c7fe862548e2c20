"""Which lines of squares the pattern network reads, and which table row each reading selects."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Line = tuple[int, ...]  # squares, numbered in reading order
Digits = tuple[int, int, int, int]  # what a square counts for in each of the four planes

DISCS: Digits = (1, 2, 0, 0)  # empty, the mover's or the opponent's: base 3
DISCS_AND_MOVES: Digits = (4, 5, 1, 2)  # also who may play on an empty square: base 6


class Layout(NamedTuple):
    """A line's squares are the digits of a code, which is therefore linear in the planes."""

    worths: NDArray[np.int32]  # (planes, squares, lines): what a set square adds to each code
    offsets: NDArray[np.int32]  # (lines,): where a line's codes start in `rows`
    rows: NDArray[np.int32]  # the table row for each offset + code


def shapes(size: int) -> list[tuple[Line, Digits]]:
    """One of each kind of line, at the top left; the board's symmetries give the others."""
    grid = np.arange(size * size).reshape(size, size)
    edge = np.array([*grid[0], grid[1, 1], grid[1, -2]])  # with the squares that open its corners
    diagonals = [grid.diagonal(offset) for offset in range(size - 3)]
    long = [edge, *grid[1 : size // 2], *diagonals, grid[:3, :3], grid[:2, :4]]
    # Whether a move is there to be played depends on discs far away, which no line can see.
    corner = np.array([*grid[0, :3], *grid[1, :2], grid[2, 0]])
    short = [corner, grid[0, 1:-1]]
    kinds = [(long, DISCS), (short, DISCS_AND_MOVES)]
    return [(tuple(line.ravel().tolist()), digits) for lines, digits in kinds for line in lines]


def images(line: Line, size: int) -> list[Line]:
    """The line under each of the board's eight symmetries."""
    grid = np.arange(size * size).reshape(size, size)
    boards = [np.rot90(side, turns).ravel() for side in (grid, grid.T) for turns in range(4)]
    return [tuple(board[list(line)].tolist()) for board in boards]


def folded_rows(readings: list[Line], base: int) -> NDArray[np.intp]:
    """A row for each code, shared by codes that are the same squares read in another order."""
    line = readings[0]
    powers = base ** np.arange(len(line))
    digits = np.arange(base ** len(line))[:, None] // powers % base
    codes = [digits[:, [line.index(square) for square in other]] @ powers for other in readings]
    return np.unique(np.min(codes, axis=0), return_inverse=True)[1]


@cache
def layout(size: int, symmetric: bool) -> Layout:
    """Every line of a board. If `symmetric`, all eight views of a position select the same rows."""
    worths, offsets, rows = [], [], np.zeros(0, np.intp)
    for shape, digits in shapes(size):
        base, readings = max(digits) + 1, images(shape, size)
        copies = list({frozenset(line): line for line in readings}.values())
        own_readings = [line for line in readings if set(line) == set(shape)]
        table_rows = folded_rows(own_readings if symmetric else [shape], base)
        for sharing in [copies] if symmetric else [[line] for line in copies]:
            for line in sharing:
                powers = np.zeros(size * size, np.int32)
                powers[list(line)] = base ** np.arange(len(line))
                worths.append(np.outer(digits, powers))
                offsets.append(len(rows))
            rows = np.concatenate([rows, table_rows + rows.max(initial=-1) + 1])
    return Layout(*(np.array(part, np.int32) for part in (np.dstack(worths), offsets, rows)))
