"""Passing a tuple of arrays from kernel to kernel by its address.

Numba copies seven words for each array at every call, which a recursive search cannot afford.
"""

from typing import Any, Protocol, TypeVar

from numba.core import cgutils
from numba.core.types.containers import NamedTuple
from numba.core.types.misc import CPointer

from .simd import operation

T_co = TypeVar("T_co", covariant=True)

# Options for a kernel that owns no arrays, and for one that only other kernels may call.
BORROWING = {"_nrt": False, "no_cfunc_wrapper": True}
INNER = BORROWING | {"no_cpython_wrapper": True}
INLINED = INNER | {"forceinline": True}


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
