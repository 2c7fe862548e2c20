"""Counting a search's steps, and ending it early.

A kernel sees no clock and no Ctrl-C. So every few thousand steps it calls back into Python, where
any exception unwinds the whole search, before anything unfinished is remembered.
"""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from .. import jobs
from ..arrays import Ints
from ..compiled import kernel
from ..values.references import INLINED
from ..values.simd import operation

LEFT, CALLBACK = 0, 1  # a dial: the steps until the next call, and the address of what to call
FEWEST_STEPS, MOST_STEPS = 100, 50_000
SLOW_STEP = 1e-6  # seconds; a step, such as one value from the network, takes less


class OutOfTimeError(Exception):
    """The deadline has passed."""


class Meter:
    """One thread's count of steps, and its deadline."""

    def __init__(self) -> None:
        self.deadline = math.inf
        self._granted = 0
        self.dial = np.array([0, id(self)], np.int64)

    @property
    def steps(self) -> int:
        return self._granted - int(self.dial[LEFT])

    def now(self) -> float:
        return time.perf_counter()

    @contextmanager
    def until(self, deadline: float) -> Iterator[None]:
        """Leave the block, without an error, if a search in it passes the deadline."""
        self.deadline = deadline
        self._grant(0)
        try:
            with suppress(OutOfTimeError):
                yield
        finally:
            self.deadline = math.inf

    def __call__(self) -> None:
        jobs.check()
        seconds = self.deadline - self.now()
        if seconds <= 0:
            raise OutOfTimeError
        self._grant(int(min(FEWEST_STEPS + seconds / SLOW_STEP, MOST_STEPS)))

    def _grant(self, steps: int) -> None:
        self._granted = self.steps + steps
        self.dial[LEFT] = steps


@operation
def _call_python(typing: Any, address: Any) -> Any:
    """Call the object at this address, holding the GIL meanwhile, and pass on what it raises."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        python = context.get_python_api(builder)
        lock = python.gil_ensure()
        result = python.call_function_objargs(builder.inttoptr(arguments[0], python.pyobj), [])
        python.decref(result)  # which allows for the null that stands for an exception
        python.gil_release(lock)
        with builder.if_then(builder.icmp_unsigned("==", result, result.type(None)), likely=False):
            context.call_conv.return_exc(builder)
        return arguments[0]

    return address(address), emit


@kernel(**INLINED)
def take_step(dial: Ints) -> None:
    dial[LEFT] -= 1
    if dial[LEFT] < 0:
        _call_python(dial[CALLBACK])
