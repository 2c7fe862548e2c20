"""Exact Othello scores: null-window alpha-beta with move ordering and a transposition table."""

import numpy as np

from ..arrays import Bits, Ints, Mask, Positions
from ..compiled import kernel
from ..games.bitboard import NONE, ONE, count, lowest_bit, scramble
from ..games.othello import INNER_COLUMNS, final_margin, flips, legal_moves, play

BEYOND = 65  # more than any margin
SHALLOW = 6  # with so few empties, sorting moves and remembering them costs more than it saves
CORNERS = np.uint64(0x8100000000000081)
QUADRANTS = np.array([0x0F0F0F0F << shift for shift in (0, 4, 32, 36)], np.uint64)
MEMORY_BITS = 21


def new_memory() -> Ints:
    """A transposition table. A row is: mover, opponent, then lower bound, upper bound and move."""
    return np.zeros((1 << MEMORY_BITS, 3), np.int64)


@kernel()
def _last_move(mover: Bits, opponent: Bits, empty: Bits, board: Bits) -> int:
    bit = lowest_bit(empty)
    turned = flips(mover, opponent, bit)
    if turned:
        return 2 * count(mover | turned | empty) - count(board)
    turned = flips(opponent, mover, bit)
    if turned:
        return 2 * count(mover ^ turned) - count(board)
    return final_margin(mover, opponent, board)


@kernel("i8(u8, u8, u8, i8, i8)")
def _shallow(mover: Bits, opponent: Bits, board: Bits, alpha: int, beta: int) -> int:
    """Plain alpha-beta. It tries quadrants with an odd number of empties first."""
    empty = board & ~(mover | opponent)
    if count(empty) == 1:
        return _last_move(mover, opponent, empty, board)
    moves = legal_moves(mover, opponent, board)
    if not moves:
        if legal_moves(opponent, mover, board):
            return -_shallow(opponent, mover, board, -beta, -alpha)
        return final_margin(mover, opponent, board)
    odd = NONE
    for quadrant in range(4):
        odd |= QUADRANTS[quadrant] * np.uint64(count(empty & QUADRANTS[quadrant]) & 1)
    best = -BEYOND
    while moves and best < beta:
        bit = lowest_bit(moves & odd if moves & odd else moves)
        replier, waiter = play(mover, opponent, bit)
        best = max(best, -_shallow(replier, waiter, board, -beta, -max(alpha, best)))
        moves ^= ONE << bit
    return best


@kernel()
def _freedom(mover: Bits, opponent: Bits, board: Bits) -> int:
    """How much choice the mover has, now and soon. Moves that leave little are refuted fastest."""
    moves = legal_moves(mover, opponent, board)
    inner = opponent & INNER_COLUMNS
    wide = opponent | (inner << 1) | (inner >> 1)
    frontier = (wide | (wide << 8) | (wide >> 8)) & board & ~(mover | opponent)
    corners = 4 * count(moves & CORNERS) - 3 * count(opponent & CORNERS)
    return 16 + 4 * count(moves) + corners + count(frontier)


@kernel("i8(u8, u8, u8, i8, i8, i8[:, ::1], i8[:, ::1], b1[::1])")
def _deep(
    mover: Bits,
    opponent: Bits,
    board: Bits,
    alpha: int,
    beta: int,
    memory: Ints,
    queues: Ints,
    stop: Mask,
) -> int:
    empties = count(board & ~(mover | opponent))
    moves = legal_moves(mover, opponent, board)
    if empties <= SHALLOW:
        return _shallow(mover, opponent, board, alpha, beta)
    if not moves:
        if legal_moves(opponent, mover, board):
            return -_deep(opponent, mover, board, -beta, -alpha, memory, queues, stop)
        return final_margin(mover, opponent, board)

    slot = scramble(mover, opponent) >> (64 - MEMORY_BITS)
    lower, upper, best_bit = -count(board), count(board), -1
    if memory[slot, 0] == np.int64(mover) and memory[slot, 1] == np.int64(opponent):
        known = memory[slot, 2]
        lower, upper, best_bit = (known >> 16) - BEYOND, (known >> 8 & 255) - BEYOND, known & 255
    if lower >= beta or lower == upper:
        return lower
    if upper <= alpha:
        return upper
    alpha, beta = max(alpha, lower), min(beta, upper)

    total = count(moves)
    for index in range(total):  # an insertion sort of (freedom left to the opponent, bit)
        bit = lowest_bit(moves)
        moves &= moves - ONE
        replier, waiter = play(mover, opponent, bit)
        entry = bit if bit == best_bit else _freedom(replier, waiter, board) << 6 | bit
        place = index
        while place and queues[empties, place - 1] > entry:
            queues[empties, place] = queues[empties, place - 1]
            place -= 1
        queues[empties, place] = entry

    best = -BEYOND
    for index in range(total):
        bit, floor = queues[empties, index] & 63, max(alpha, best)
        replier, waiter = play(mover, opponent, bit)
        value = -_deep(replier, waiter, board, -beta, -floor, memory, queues, stop)
        if stop[0]:
            return 0  # unfinished, so it must not be remembered
        if value > best:
            best, best_bit = value, bit
        if best >= beta:
            break
    lower, upper = (best if best > alpha else lower), (best if best < beta else upper)
    memory[slot, 0], memory[slot, 1] = np.int64(mover), np.int64(opponent)
    memory[slot, 2] = (lower + BEYOND) << 16 | (upper + BEYOND) << 8 | best_bit
    return best


@kernel()
def scores(positions: Positions, board: Bits, memory: Ints, stop: Mask) -> Ints:
    """Each mover's final margin, closed in on by searches that only ask "at least this?"."""
    queues = np.empty((BEYOND, BEYOND), np.int64)
    margins = np.empty(len(positions), np.int64)
    for index in range(len(positions)):
        mover, opponent = positions[index, 0], positions[index, 1]
        lower, upper, guess = -BEYOND, BEYOND, 0
        while lower < upper and not stop[0]:
            bar = max(guess, lower + 1)
            guess = _deep(mover, opponent, board, bar - 1, bar, memory, queues, stop)
            lower, upper = (guess, upper) if guess >= bar else (lower, guess)
        margins[index] = guess
    return margins


@kernel()
def best_bits(positions: Positions, board: Bits, memory: Ints, stop: Mask) -> Ints:
    """For each position, the first move in reading order that keeps its exact score."""
    queues = np.empty((BEYOND, BEYOND), np.int64)
    bits = np.zeros(len(positions), np.int64)
    for index, margin in enumerate(scores(positions, board, memory, stop)):
        mover, opponent = positions[index, 0], positions[index, 1]
        moves = legal_moves(mover, opponent, board)
        while moves:
            bits[index] = lowest_bit(moves)
            moves &= moves - ONE
            replier, waiter = play(mover, opponent, bits[index])
            if -_deep(replier, waiter, board, -margin, 1 - margin, memory, queues, stop) >= margin:
                break
    return bits
