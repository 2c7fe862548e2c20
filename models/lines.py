"""What the pattern network reads from one corner, and which table row each reading selects."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.signedinteger]
Digits = Sequence[int]  # what a square counts for in each of the four planes
Line = tuple[Sequence[int], Digits]  # its squares, numbered in reading order

DISCS: Digits = (1, 2, 0, 0)  # empty, the mover's or the opponent's: base 3
DISCS_AND_MOVES: Digits = (4, 5, 1, 2)  # also who may play on an empty square: base 6


class Layout(NamedTuple):
    """A line's squares are the digits of a code, which is therefore linear in the planes."""

    place_values: Integers  # (planes, squares, lines): what a square adds to each line's code
    offsets: Integers  # (lines,): a line's row is its offset plus its code
    rows: int


def shapes(size: int) -> list[Line]:
    """The lines at the top left. A stored network keeps those that it was trained with."""
    grid = np.arange(size * size).reshape(size, size)
    edge = np.array([*grid[0], grid[1, 1], grid[1, -2]])  # with its two X-squares
    diagonals = [grid.diagonal(offset) for offset in range(size - 3)]
    blocks = [grid[:3, :3], grid[:2, :5]]
    # Of the further lines that were tried, these best predicted a trained network's errors.
    if size == 8:
        del diagonals[3]
        blocks += [grid[:3, 2:5], grid[1:4, 2:5]]
    if size == 6:
        blocks += [np.array([*grid[0, 1:4], *grid[1, 1:4], *grid[2, :5:2]])]
    long = [edge, *grid[1 : size // 2], *diagonals, *blocks]
    # Whether a move is legal depends on discs outside a line, so short lines also read the moves.
    corner = np.array([*grid[0, :3], *grid[1, :2]])
    short = [corner, grid[0, 1:-1], *grid[1:3, :4]]
    kinds = [(long, DISCS), (short, DISCS_AND_MOVES)]
    return [(line.ravel().tolist(), digits) for lines, digits in kinds for line in lines]


def layout(size: int, lines: Sequence[Line], symmetric: bool) -> Layout:
    """Each line is read along the top, and again down the side. If `symmetric`, both share rows."""
    place_values, offsets, rows = [], [], 0
    for numbers, digits in lines:
        line = np.array(numbers)
        base, transposed = max(digits) + 1, line % size * size + line // size
        readings = [line] if np.array_equal(line, transposed) else [line, transposed]
        for sharing in [readings] if symmetric else [[reading] for reading in readings]:
            for squares in sharing:
                powers = np.zeros(size * size, np.int32)
                powers[squares] = base ** np.arange(len(line))
                place_values.append(np.outer(digits, powers))
                offsets.append(rows)
            rows += base ** len(line)
    return Layout(np.dstack(place_values).astype(np.int32), np.array(offsets, np.int32), rows)
