"""Names for the arrays that pass between layers."""

from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Bits: TypeAlias = np.uint64  # a set of squares: bit 8 * row + column, whatever the board's size
    Bitboards: TypeAlias = NDArray[np.uint64]
    Positions: TypeAlias = NDArray[np.uint64]  # (batch, 2): the mover's discs, then the opponent's
    Ints: TypeAlias = NDArray[np.signedinteger[Any]]
    Floats: TypeAlias = NDArray[np.floating[Any]]
    Mask: TypeAlias = NDArray[np.bool_]
else:  # so that `flipq --help` need not load NumPy
    Bits = Bitboards = Positions = Ints = Floats = Mask = Any
State: TypeAlias = dict[str, "NDArray[Any]"]  # what a part of a run saves and restores


def nest(prefix: str, state: State) -> State:
    """Put a part's arrays under its name, so that a checkpoint is the union of its parts."""
    return {f"{prefix}/{name}": array for name, array in state.items()}


def unnest(prefix: str, state: State) -> State:
    """The arrays that `nest` put under this name."""
    start = f"{prefix}/"
    return {name[len(start) :]: array for name, array in state.items() if name.startswith(start)}
