"""Which lines of squares the pattern network reads, and which table row each reading selects."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Line = tuple[int, ...]  # squares, numbered in reading order


class Layout(NamedTuple):
    """A line's discs (0 empty, 1 mover's, 2 opponent's) are the digits of a base-3 code."""

    powers: NDArray[np.int32]  # (squares, lines): what a square's digit is worth in each code
    offsets: NDArray[np.int32]  # (lines,): where a line's codes start in `rows`
    rows: NDArray[np.int32]  # the table row for each offset + code


def shapes(size: int) -> list[Line]:
    """One of each kind of line, at the top left; the board's symmetries give the others."""
    grid = np.arange(size * size).reshape(size, size)
    edge = np.array([*grid[0], grid[1, 1], grid[1, -2]])  # with the squares that open its corners
    rows = [edge, *grid[1 : size // 2]]
    diagonals = [grid.diagonal(offset) for offset in range(size - 3)]
    corners = [grid[:3, :3], grid[:2, :5]]
    return [tuple(shape.ravel().tolist()) for shape in rows + diagonals + corners]


def images(line: Line, size: int) -> list[Line]:
    """The line under each of the board's eight symmetries."""
    grid = np.arange(size * size).reshape(size, size)
    boards = [np.rot90(side, turns).ravel() for side in (grid, grid.T) for turns in range(4)]
    return [tuple(board[list(line)].tolist()) for board in boards]


def folded_rows(readings: list[Line]) -> NDArray[np.intp]:
    """A row for each code, shared by codes that are the same discs read in another order."""
    line = readings[0]
    powers = 3 ** np.arange(len(line))
    digits = np.arange(3 ** len(line))[:, None] // powers % 3
    codes = [digits[:, [line.index(square) for square in other]] @ powers for other in readings]
    return np.unique(np.min(codes, axis=0), return_inverse=True)[1]


@cache
def layout(size: int, symmetric: bool) -> Layout:
    """Every line of a board. If `symmetric`, all eight views of a position select the same rows."""
    tables: list[tuple[list[Line], NDArray[np.intp]]] = []
    for shape in shapes(size):
        readings = images(shape, size)
        copies = list({frozenset(line): line for line in readings}.values())
        if symmetric:
            tables.append((copies, folded_rows([r for r in readings if set(r) == set(shape)])))
        else:
            tables += [([line], np.arange(3 ** len(line))) for line in copies]

    powers, offsets, rows = [], [], np.zeros(0, np.intp)
    for lines, table_rows in tables:
        for line in lines:
            worth = np.zeros(size * size, np.int32)
            worth[list(line)] = 3 ** np.arange(len(line))
            powers.append(worth)
            offsets.append(len(rows))
        rows = np.concatenate([rows, table_rows + rows.max(initial=-1) + 1])
    return Layout(np.column_stack(powers), np.array(offsets, np.int32), rows.astype(np.int32))
