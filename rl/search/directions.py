"""Othello's rules for one position, with the four directions side by side in a vector register.

`games/othello_kernels.py` is fast because it takes many positions at once, which a search cannot.
These are the same rules in a third of the instructions. LLVM fits them to any processor.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from ..games.bitboard import ONE
from ..games.othello_kernels import INNER_COLUMNS
from ..kernels.simd import INLINED, call_llvm, operation
from ..support import Bits
from ..support.compiled import kernel

WORD = ir.IntType(64)
VECTOR = ir.VectorType(WORD, 4)
STRIDES = (1, 7, 8, 9)  # along a row, a rising diagonal, a column and a falling diagonal
# A run of flipped discs never includes the outer columns, so nothing can wrap round a row.
FLIPPABLE = tuple(2**64 - 1 if stride == 8 else int(INNER_COLUMNS) for stride in STRIDES)
UP_FROM_FIRST = tuple(sum(1 << far * stride for far in range(1, 8)) for stride in STRIDES)
DOWN_FROM_LAST = tuple(sum(1 << 63 - far * stride for far in range(1, 8)) for stride in STRIDES)


def _operator(instruction: str) -> Callable[["Four", "Four | tuple[int, ...] | int"], "Four"]:
    def apply(left: "Four", right: "Four | tuple[int, ...] | int") -> "Four":
        emit = getattr(left.builder, instruction)
        return Four(left.builder, emit(left.value, left.constant(right).value))

    return apply


class Four:
    """A bitboard for each direction, while a kernel is compiled: each operator emits its code."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value

    __and__, __or__, __xor__ = _operator("and_"), _operator("or_"), _operator("xor")
    __lshift__, __rshift__, __sub__ = _operator("shl"), _operator("lshr"), _operator("sub")

    def __invert__(self) -> "Four":
        return self ^ -1

    def __neg__(self) -> "Four":
        return self.constant(0) - self

    def constant(self, words: "Four | tuple[int, ...] | int") -> "Four":
        return words if isinstance(words, Four) else Four(self.builder, VECTOR(words))

    def where_any(self, other: "Four") -> "Four":
        """These bitboards, but empty where the other's is."""
        wanted = self.builder.icmp_unsigned("!=", other.value, VECTOR(0))
        return Four(self.builder, self.builder.select(wanted, self.value, VECTOR(0)))

    def highest(self) -> "Four":
        """The highest bit of each bitboard, none of which may be empty."""
        zeros = call_llvm(self.builder, "llvm.ctlz.v4i64", VECTOR, self.value, cgutils.true_bit)
        return self.constant(1 << 63) >> Four(self.builder, zeros)


def _in_every_direction(rule: Callable[[Four, Four, Four], Four]) -> Callable[..., Bits]:
    """A rule as an operation for kernels, on three words. It unites the directions' results."""

    def emit(context: Any, builder: Any, signature: Any, words: Any) -> Any:
        first = ir.VectorType(cgutils.int32_t, 4)(0)
        lanes = [builder.insert_element(VECTOR(0), word, cgutils.int32_t(0)) for word in words]
        fours = [Four(builder, builder.shuffle_vector(lane, lane, first)) for lane in lanes]
        return call_llvm(builder, "llvm.vector.reduce.or.v4i64", WORD, rule(*fours).value)

    def typed(typing: Any, mover: Any, opponent: Any, third: Any) -> Any:
        return types.uint64(types.uint64, types.uint64, types.uint64), emit

    return operation(typed)


@_in_every_direction
def legal_moves(mover: Four, opponent: Four, board: Four) -> Four:
    """The empty squares just past each run of discs that starts beside the mover."""
    runs, double = opponent & FLIPPABLE, tuple(2 * stride for stride in STRIDES)
    up, down = runs & (mover << STRIDES), runs & (mover >> STRIDES)
    up |= runs & (up << STRIDES)
    down |= runs & (down >> STRIDES)
    pairs = runs & (runs << STRIDES)
    for _ in range(2):  # two more strides of two discs reach the longest run, of six
        up |= pairs & (up << double)
        down |= (pairs >> STRIDES) & (down >> double)
    return ((up << STRIDES) | (down >> STRIDES)) & board & ~(mover | opponent)


@_in_every_direction
def flips(mover: Four, opponent: Four, bit: Four) -> Four:
    """The discs that a move flips: on each ray, the opponent's up to one of the mover's."""
    stops = ~(opponent & FLIPPABLE)
    up, down = bit.constant(UP_FROM_FIRST) << bit, bit.constant(DOWN_FROM_LAST) >> (bit ^ 63)
    above = (up & stops) & -(up & stops) & mover
    below = (down & stops | 1).highest() & down & mover
    return (up & (above - 1)).where_any(above) | down & -(below << 1)


@kernel(**INLINED)
def play(mover: Bits, opponent: Bits, bit: int) -> tuple[Bits, Bits]:
    """The position after a move, from the opponent's view."""
    flipped = flips(mover, opponent, bit)
    return opponent ^ flipped, mover | flipped | (ONE << bit)
