"""Smaller exports: numbers in 16 bits, and large matrices of them in 8."""

import numpy as np

from ..support.arrays import State, nest, unnest

STEPS = "steps"  # the array "steps/NAME" holds the scale of each row of the matrix NAME
LARGE = 2**16  # elements; rounding a smaller matrix adds error and saves little space
LEVELS = np.iinfo(np.int8).max


def halved(arrays: State) -> State:
    return {n: a.astype(np.float16) if a.dtype == np.float32 else a for n, a in arrays.items()}


def quantised(arrays: State) -> State:
    """Quantise each row of a large matrix to integers from -127 to 127, and a scale (its step)."""
    rounded, steps = {}, {}
    for name, array in arrays.items():
        if array.dtype.kind == "f" and array.ndim == 2 and array.size >= LARGE:
            step = (np.abs(array).max(axis=1, keepdims=True) / LEVELS).astype(np.float16)
            steps[name] = np.nextafter(step, np.float16(np.inf))  # never 0, and never too small
            rounded[name] = np.rint(array / steps[name].astype(np.float32)).astype(np.int8)
    return arrays | rounded | nest(STEPS, steps)


def dequantised(arrays: State) -> State:
    restored = dict(arrays)
    for name, steps in unnest(STEPS, arrays).items():
        if arrays[name].ndim != 2 or steps.shape != (len(arrays[name]), 1):
            raise ValueError(f"{name} does not have one step for each row")
        if arrays[name].dtype != np.int8 or steps.dtype.kind != "f":
            raise ValueError(f"{name} or its steps have the wrong type")
        restored[name] = arrays[name] * restored.pop(f"{STEPS}/{name}").astype(np.float32)
    return restored
