"""Sets of squares as 64-bit integers, and their conversion to moves and planes.

Rows lie 8 bits apart on every board, so one engine serves every size. A *move* counts squares
in reading order on its own board (`size * row + column`); a *bit* is `8 * row + column`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from ..support import Bitboards, Bits, Floats, Ints
from ..support.compiled import kernel

# In Numba, mixing a plain integer with an unsigned one gives a signed or floating result.
NONE, ONE = np.uint64(0), np.uint64(1)
MIX = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)
BITS_OF_BYTE = np.arange(256)[:, None] >> np.arange(8) & 1 == 1
# NTH_BIT[byte, n] is the place of the byte's n-th set bit.
NTH_BIT = np.argsort(~BITS_OF_BYTE, kind="stable").astype(np.int8)


def _instruction(name: str, *flags: bool) -> Callable[[Bits], int]:
    """One of the processor's bit-counting instructions, for use inside kernels."""

    def typed(typing: Any, bits: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, name)(*arguments, *map(cgutils.bool_t, flags))

        return types.int64(types.uint64), emit

    instruction: Callable[[Bits], int] = intrinsic(typed)
    return instruction


count = _instruction("ctpop")
lowest_bit = _instruction("cttz", False)
leading_zeros = _instruction("ctlz", False)


def square_bits(rows: int, columns: int) -> Bitboards:
    """The one-square set of each move."""
    bits = [1 << (8 * row + column) for row in range(rows) for column in range(columns)]
    return np.array(bits, np.uint64)


@kernel()
def move_at(bit: int, size: int) -> int:
    return (bit >> 3) * size + (bit & 7)


@kernel()
def scramble(mover: Bits, opponent: Bits) -> Bits:
    """A position's hash. Its high bits are the well-mixed ones."""
    mixed: Bits = mover * MIX[0] + (opponent ^ (opponent >> 31)) * MIX[1]
    return mixed


def unpack(bitboards: Bitboards, columns: int, rows: int, kind: type = np.bool_) -> NDArray[Any]:
    """(...) sets of squares as (..., squares) of this `kind`, in reading order."""
    lines = np.ascontiguousarray(bitboards, "<u8")[..., None].view(np.uint8)[..., :rows]
    cells: NDArray[Any] = BITS_OF_BYTE[:, :columns].astype(kind).take(lines, axis=0)
    return cells.reshape(*bitboards.shape, rows * columns)


@kernel()
def list_moves(bitboards: Bitboards, size: int) -> tuple[Ints, Ints]:
    """Every member of every set, in reading order: (index of its set, its move)."""
    total = 0
    for bits in bitboards:
        total += count(bits)
    owners, moves = np.empty(total, np.int64), np.empty(total, np.int64)
    filled = 0
    for index, bits in enumerate(bitboards):
        while bits:
            owners[filled], moves[filled] = index, move_at(lowest_bit(bits), size)
            filled += 1
            bits &= bits - ONE
    return owners, moves


@kernel()
def pick_moves(bitboards: Bitboards, draws: Floats, size: int) -> Ints:
    """One member of each non-empty set, chosen uniformly by a draw from [0, 1)."""
    moves = np.empty(len(bitboards), np.int64)
    for index, bits in enumerate(bitboards):
        skip = int(draws[index] * count(bits))
        row = 0
        for half in (4, 2, 1):  # a binary search over the rows, which has no branches to mispredict
            above = count((bits >> (8 * row)) & ((ONE << (8 * half)) - ONE))
            beyond = skip >= above
            row += half * beyond
            skip -= above * beyond
        moves[index] = row * size + NTH_BIT[np.uint8(bits >> (8 * row)), skip]
    return moves
