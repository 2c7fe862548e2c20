"""Vector registers for kernels: `load` 32 numbers at once, work on them, `store` them.

Numba would keep a running sum of 32 numbers in memory, which is three times slower.
LLVM turns these 32-lane operations into whatever the processor has. Nothing checks bounds.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

LANES = 32
CACHE_LINE = 64  # bytes
INTEGERS = ir.VectorType(cgutils.int32_t, LANES)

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
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


def _model(manager: Any, lanes: Lanes) -> Any:
    element = manager.lookup(lanes.dtype).get_value_type()
    return models.PrimitiveModel(manager, lanes, ir.VectorType(element, LANES))


register_model(Lanes)(_model)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = signature.args[0]
    first = context.make_array(array)(context, builder, arguments[0]).data
    vector = context.get_value_type(Lanes(array.dtype))
    return builder.bitcast(builder.gep(first, [arguments[1]]), vector.as_pointer())


def _in_every_lane(builder: Any, number: Any) -> Any:
    first = builder.insert_element(
        ir.VectorType(number.type, LANES)(None), number, INTEGERS.element(0)
    )
    return builder.shuffle_vector(first, first, INTEGERS(None))


@operation
def load(typing: Any, array: Any, start: Any) -> Any:
    """`array.flat[start : start + LANES]` of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=1)

    return Lanes(array.dtype)(array, types.intp), emit


@operation
def store(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    """`array.flat[start : start + LANES] = lanes`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=1)

    return types.void(array, types.intp, Lanes(array.dtype)), emit


@operation
def widen(typing: Any, lanes: Any) -> Any:
    """Unsigned 16-bit lanes as 32-bit ones."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(arguments[0], INTEGERS)

    return Lanes(types.int32)(lanes), emit


@operation
def add(typing: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return (builder.fadd if isinstance(left.dtype, types.Float) else builder.add)(*arguments)

    return left(left, left), emit


@operation
def multiply(typing: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fmul(*arguments)

    return left(left, left), emit


@operation
def scale(typing: Any, lanes: Any, factor: Any) -> Any:
    """Every lane times one number."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fmul(arguments[0], _in_every_lane(builder, arguments[1]))

    return lanes(lanes, lanes.dtype), emit


@operation
def over_root(typing: Any, above: Any, below: Any, least: Any) -> Any:
    """`above / (sqrt(below) + least)`, in float32."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        above, below, least = arguments
        kind = ir.FunctionType(below.type, [below.type])
        root = cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f32")
        divisor = builder.fadd(builder.call(root, [below]), _in_every_lane(builder, least))
        return builder.fdiv(above, divisor)

    return above(above, above, types.float32), emit


@operation
def relu(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zeros = ir.Constant(arguments[0].type, None)
        return builder.select(builder.fcmp_ordered("<", arguments[0], zeros), zeros, arguments[0])

    return lanes(lanes), emit


@operation
def dot(typing: Any, left: Any, right: Any) -> Any:
    """The sum of the lanes' products, in float32."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        products, number = builder.fmul(*arguments), ir.FloatType()
        kind = ir.FunctionType(number, [number, products.type])
        name = f"llvm.vector.reduce.fadd.v{LANES}f32"
        total = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(total, [number(0), products], fastmath=["reassoc"])

    return types.float32(left, right), emit
