"""What fast kernels are written with: vector registers, and references to tuples of arrays.

`load` 32 numbers at once, work on them, and `store` them. Numba would keep a running sum of 32
numbers in memory, which is three times slower. LLVM turns these 32-lane operations into whatever
the processor has. Nothing checks bounds. No kernel uses `fastmath`, which would let the compiler
round in one way today and in another once the kernel is cached.

Numba copies seven machine words for each array at every call, which is too slow for a search. So
kernels pass each other a `Reference`, which is one word for a whole tuple of arrays.
"""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.containers import NamedTuple
from numba.core.types.misc import CPointer
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

LANES = 32
WIDE_LANES = 128  # of 16 bits each, which still fit in the registers
CACHE_LINE = 64  # bytes
INTEGERS = ir.VectorType(cgutils.int32_t, LANES)
FLOATS = ir.VectorType(ir.FloatType(), LANES)

T_co = TypeVar("T_co", covariant=True)

# Options for `kernel`. A BORROWING kernel allocates no arrays, so it needs no reference counts.
# An INNER one is also called only by other kernels, and an INLINED one is compiled into them.
BORROWING = {"_nrt": False, "no_cfunc_wrapper": True}
INNER = BORROWING | {"no_cpython_wrapper": True}
INLINED = INNER | {"forceinline": True}

operation: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def aligned(array: NDArray[Any]) -> NDArray[Any]:
    """A copy that starts on a cache line, so that a `load` touches as few as it can.

    NumPy, unlike torch, also asks Linux for large pages, which suit look-ups in a large table.
    """
    room = np.empty(array.nbytes + CACHE_LINE, np.uint8)
    start = -room.ctypes.data % CACHE_LINE
    copy = room[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[:] = array
    return copy


class Lanes(types.Type):
    def __init__(self, dtype: Any, count: int = LANES) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


def _model(manager: Any, lanes: Lanes) -> Any:
    element = manager.lookup(lanes.dtype).get_value_type()
    return models.PrimitiveModel(manager, lanes, ir.VectorType(element, lanes.count))


register_model(Lanes)(_model)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, of: Any) -> Any:
    first = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(first, [arguments[1]]), of.as_pointer())


def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector = context.get_value_type(signature.return_type)
    return builder.load(_address(context, builder, signature, arguments, vector), align=1)


def call_llvm(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    """Call one of LLVM's own functions."""
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, arguments)


def _emitted(signature: Any, emit: Callable[..., Any]) -> Any:
    """What an operation returns: its types, and its code, which is `emit(builder, *arguments)`."""
    return signature, lambda context, builder, signature, arguments: emit(builder, *arguments)


@operation
def load(typing: Any, array: Any, start: Any) -> Any:
    """`array.flat[start : start + LANES]` of a contiguous array."""
    return Lanes(array.dtype)(array, types.intp), _load


@operation
def item(typing: Any, array: Any, index: Any) -> Any:
    """`array.flat[index]`, without the test for a negative index."""
    return array.dtype(array, types.intp), _load


@operation
def load_wide(typing: Any, array: Any, start: Any) -> Any:
    """`array.flat[start : start + WIDE_LANES]`."""
    return Lanes(array.dtype, WIDE_LANES)(array, types.intp), _load


@operation
def prefetch(typing: Any, array: Any, start: Any) -> Any:
    """Start to fetch the cache line of `array.flat[start]`, which will be needed soon."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, cgutils.int8_t)
        to_read, into_every_cache, as_data = map(cgutils.int32_t, (0, 3, 1))
        call_llvm(
            builder, "llvm.prefetch.p0", ir.VoidType(), address, to_read, into_every_cache, as_data
        )

    return types.void(array, types.intp), emit


@operation
def store(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    """`array.flat[start : start + LANES] = lanes`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, arguments[2].type)
        builder.store(arguments[2], address, align=1)

    return types.void(array, types.intp, Lanes(array.dtype, lanes.count)), emit


@operation
def zeros_like(typing: Any, lanes: Any) -> Any:
    return _emitted(lanes(lanes), lambda builder, vector: vector.type(None))


@operation
def as_floats(typing: Any, lanes: Any) -> Any:
    if isinstance(lanes.dtype, types.Float):
        return _emitted(lanes(lanes), lambda builder, vector: vector)
    return _emitted(Lanes(types.float32)(lanes), lambda builder, v: builder.sitofp(v, FLOATS))


@operation
def to_int16(typing: Any, lanes: Any) -> Any:
    """Floats, rounded to the nearest integer."""

    def emit(builder: Any, vector: Any) -> Any:
        rounded = call_llvm(builder, f"llvm.rint.v{LANES}f32", FLOATS, vector)
        return builder.fptosi(rounded, ir.VectorType(ir.IntType(16), LANES))

    return _emitted(Lanes(types.int16)(lanes), emit)


@operation
def larger_magnitude(typing: Any, most: Any, lanes: Any) -> Any:
    """`maximum(most, abs(lanes))` in float32, and NaN if either is."""

    def emit(builder: Any, most: Any, new: Any) -> Any:
        # Without their sign bits, floats sort as integers do, and NaN sorts above all others.
        most, new = builder.bitcast(most, INTEGERS), builder.bitcast(new, INTEGERS)
        new = builder.and_(new, INTEGERS(2**31 - 1))
        larger = builder.select(builder.icmp_signed(">", new, most), new, most)
        return builder.bitcast(larger, FLOATS)

    return _emitted(most(most, most), emit)


@operation
def widen(typing: Any, lanes: Any) -> Any:
    """Unsigned 16-bit lanes as 32-bit ones."""
    return _emitted(Lanes(types.uint32)(lanes), lambda builder, v: builder.zext(v, INTEGERS))


@operation
def add(typing: Any, left: Any, right: Any) -> Any:
    is_float = isinstance(left.dtype, types.Float)
    return _emitted(left(left, left), ir.IRBuilder.fadd if is_float else ir.IRBuilder.add)


@operation
def multiply(typing: Any, left: Any, right: Any) -> Any:
    return _emitted(left(left, left), ir.IRBuilder.fmul)


@operation
def multiply_add(typing: Any, left: Any, right: Any, total: Any) -> Any:
    """`left * right + total` in float32, and in one instruction where the processor has that."""
    name = f"llvm.fmuladd.v{LANES}f32"
    return _emitted(left(left, left, left), lambda b, *three: call_llvm(b, name, FLOATS, *three))


@operation
def spread(typing: Any, number: Any) -> Any:
    """One number in every lane, in float32."""

    def emit(builder: Any, number: Any) -> Any:
        first = builder.insert_element(FLOATS(None), number, INTEGERS.element(0))
        return builder.shuffle_vector(first, first, INTEGERS(None))

    return _emitted(Lanes(types.float32)(types.float32), emit)


@operation
def over_root(typing: Any, above: Any, below: Any, least: Any) -> Any:
    """`above / (sqrt(below) + least)`, in float32."""

    def emit(builder: Any, above: Any, below: Any, least: Any) -> Any:
        root = call_llvm(builder, f"llvm.sqrt.v{LANES}f32", FLOATS, below)
        return builder.fdiv(above, builder.fadd(root, least))

    return _emitted(above(above, above, above), emit)


@operation
def relu(typing: Any, lanes: Any) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        zeros = vector.type(None)
        return builder.select(builder.fcmp_ordered("<", vector, zeros), zeros, vector)

    return _emitted(lanes(lanes), emit)


@operation
def dot(typing: Any, left: Any, right: Any) -> Any:
    """The sum of the lanes' products, in float32."""

    def emit(builder: Any, left: Any, right: Any) -> Any:
        sums = builder.fmul(left, right)
        for half in (16, 8, 4, 2, 1):  # add the upper half of the lanes to the lower
            order = ir.VectorType(INTEGERS.element, half)
            parts = (order(list(range(first, first + half))) for first in (0, half))
            sums = builder.fadd(*(builder.shuffle_vector(sums, sums, part) for part in parts))
        return builder.extract_element(sums, INTEGERS.element(0))

    return _emitted(types.float32(left, right), emit)


class Reference(Protocol[T_co]):
    """`reference[0]` is the tuple."""

    def __getitem__(self, zero: int) -> T_co: ...


@operation
def refer(typing: Any, value: Any) -> Any:
    """A `Reference` that is good until the calling kernel returns."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stored = context.data_model_manager[value].as_data(builder, arguments[0])
        return cgutils.alloca_once_value(builder, stored)

    return CPointer(value)(value), emit


def reference_type(kind: type, **fields: Any) -> Any:
    """Numba's type for a `Reference` to this kind of named tuple, given its fields' types."""
    return CPointer(NamedTuple([fields[name] for name in kind.__annotations__], kind))


def placeholder(reference: Any) -> Any:
    """A tuple of empty arrays and zeros, for an argument of this type that will not be read."""
    return _empty(reference.dtype)


def _empty(kind: Any) -> Any:
    if isinstance(kind, NamedTuple):
        return kind.instance_class._make(map(_empty, kind.types))
    if isinstance(kind, types.Array):
        return np.zeros((0,) * kind.ndim, kind.dtype.name)
    return np.dtype(kind.name).type(0)
