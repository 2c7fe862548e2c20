"""Othello and minimax written the slow, obvious way, sharing no code with flipq.

A board is a tuple in reading order: 1 for the mover's discs, -1 for the opponent's, 0 if empty.
"""

from math import isqrt

import numpy as np

DIRECTIONS = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]
QUARTER = [[100, -25, 10, 5], [-25, -25, 1, 1], [10, 1, 5, 2], [5, 1, 2, 1]]


def board_of(position, size):
    mover, opponent = map(int, position)
    bits = [8 * row + column for row in range(size) for column in range(size)]
    return tuple((mover >> bit & 1) - (opponent >> bit & 1) for bit in bits)


def position_of(board):
    size = isqrt(len(board))
    discs = [
        [8 * (i // size) + i % size for i, cell in enumerate(board) if cell == side]
        for side in (1, -1)
    ]
    return np.array([[sum(1 << bit for bit in bits) for bits in discs]], np.uint64)


def turned(board):
    return tuple(-cell for cell in board)


def flipped(board, move):
    size, found = isqrt(len(board)), []
    for down, right in DIRECTIONS if not board[move] else []:
        row, column, run = move // size + down, move % size + right, []
        while 0 <= row < size and 0 <= column < size and board[row * size + column]:
            if board[row * size + column] == 1:
                found += run
                break
            run.append(row * size + column)
            row, column = row + down, column + right
    return found


def moves(board):
    return [move for move in range(len(board)) if flipped(board, move)]


def play(board, move):
    """The board after a move, from the opponent's view."""
    mine = {move, *flipped(board, move)}
    return tuple(-1 if square in mine else -cell for square, cell in enumerate(board))


def margin(board):
    return sum(board) + int(np.sign(sum(board))) * board.count(0)


def minimax(board, depth, estimate, win=10_000):
    if not moves(board):
        if not moves(turned(board)):
            return margin(board) + win * int(np.sign(margin(board)))
        return -minimax(turned(board), depth, estimate, win)
    if depth == 0:
        return estimate(board)
    return max(-minimax(play(board, move), depth - 1, estimate, win) for move in moves(board))


def exact(board):
    return minimax(board, 99, None, win=0)


def discs_estimate(board):
    size = isqrt(len(board))
    return sum(board) + sum(board[corner] for corner in (0, size - 1, -size, -1))


def positional_estimate(board):
    size = isqrt(len(board))
    folded = [min(line, size - 1 - line) for line in range(size)]
    weights = [QUARTER[row][column] for row in folded for column in folded]
    mobility = len(moves(board)) - len(moves(turned(board)))
    return sum(cell * weight for cell, weight in zip(board, weights, strict=True)) + 8 * mobility
