"""Passing a tuple of arrays from kernel to kernel by its address.

Numba copies seven machine words for each array at every call, which is too slow for a search.
"""

from typing import Any, Protocol, TypeVar

import numpy as np
from numba.core import cgutils, types
from numba.core.types.containers import NamedTuple
from numba.core.types.misc import CPointer

from .simd import operation

T_co = TypeVar("T_co", covariant=True)

# Options for `kernel`. A BORROWING kernel allocates no arrays, so it needs no reference counts.
# An INNER one is also called only by other kernels, and an INLINED one is compiled into them.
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


def placeholder(reference: Any) -> Any:
    """A tuple of empty arrays and zeros, for an argument of this type that will not be read."""
    return _empty(reference.dtype)


def _empty(kind: Any) -> Any:
    if isinstance(kind, NamedTuple):
        return kind.instance_class._make(map(_empty, kind.types))
    if isinstance(kind, types.Array):
        return np.zeros((0,) * kind.ndim, kind.dtype.name)
    return np.dtype(kind.name).type(0)
