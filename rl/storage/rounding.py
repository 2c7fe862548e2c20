"""Smaller exports: numbers in 16 bits, and large matrices of them in 8."""

import numpy as np

from ..support.arrays import State, nest, unnest

STEPS = "steps"  # the array "steps/NAME" holds the scale of each row of the matrix NAME
LARGE = 2**16  # elements; rounding a smaller matrix adds error and saves little space
LEVELS = np.iinfo(np.int8).max
TABLE = "q/table"  # the pattern network's. Its rows are added up, so a tiny row adds nothing.
LARGEST_ROWS = 0.1  # a share of the table. A row that is less than one of their steps is left out.


def halved(arrays: State) -> State:
    return {n: a.astype(np.float16) if a.dtype == np.float32 else a for n, a in arrays.items()}


def quantised(arrays: State) -> State:
    """Quantise each row of a large matrix to integers from -127 to 127, and a scale (its step).

    Many fillings of a line never come up in play. Their rows get a step of 0, and are not stored.
    """
    rounded, steps = {}, {}
    for name, array in arrays.items():
        if array.dtype.kind == "f" and array.ndim == 2 and array.size >= LARGE:
            largest = np.abs(array).max(axis=1)
            least = np.quantile(largest, 1 - LARGEST_ROWS) / LEVELS if name == TABLE else 0
            kept = largest >= least
            step = np.nextafter((largest / LEVELS).astype(np.float16), np.float16(np.inf))  # not 0
            steps[name] = (step * kept)[:, None]
            rounded[name] = np.rint(array[kept] / steps[name][kept]).astype(np.int8)
    return arrays | rounded | nest(STEPS, steps)


def dequantised(arrays: State) -> State:
    restored = dict(arrays)
    for name, steps in unnest(STEPS, arrays).items():
        rows = arrays[name]
        if rows.dtype != np.int8 or steps.dtype.kind != "f":
            raise ValueError(f"{name} or its steps have the wrong type")
        if rows.ndim != 2 or steps.shape[1:] != (1,) or np.count_nonzero(steps) != len(rows):
            raise ValueError(f"{name} does not have one step for each row")
        if len(rows) < LARGEST_ROWS / 2 * len(steps):  # or a small file could fill the memory
            raise ValueError(f"{name} has too few rows")
        del restored[f"{STEPS}/{name}"]
        kept = steps[:, 0] != 0
        restored[name] = np.zeros((len(steps), rows.shape[1]), np.float32)
        restored[name][kept] = rows * steps[kept].astype(np.float32)
    return restored
