"""Counting a search's nodes, and stopping it early.

A kernel cannot read the time or notice Ctrl-C. So every few thousand nodes it calls its clock, in
Python. Any exception raised there unwinds the whole search, before an unfinished result is stored.
"""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from .. import jobs
from ..kernels.simd import INLINED, operation
from ..support import Ints
from ..support.compiled import kernel

# The entries of a node counter: the nodes left before the clock is called, and the clock's address.
NODES_LEFT, CLOCK = 0, 1
FEWEST_NODES, MOST_NODES = 100, 50_000  # between calls
SECONDS_A_NODE = 1e-6  # an upper estimate


class OutOfTimeError(Exception):
    """The deadline has passed."""


class SearchClock:
    """One thread's count of nodes, and its deadline. Keep it alive while its counter is in use."""

    def __init__(self) -> None:
        self.deadline = math.inf
        self._allowed = 0  # the count at which the clock is next called
        self.node_counter = np.array([0, id(self)], np.int64)

    @property
    def nodes(self) -> int:
        return self._allowed - int(self.node_counter[NODES_LEFT])

    def now(self) -> float:
        return time.perf_counter()

    @contextmanager
    def until(self, deadline: float) -> Iterator[None]:
        """Leave the block, without an error, if a search in it passes the deadline."""
        self.deadline = deadline
        self._call_again_after(0)
        try:
            with suppress(OutOfTimeError):
                yield
        finally:
            self.deadline = math.inf

    def __call__(self) -> None:
        """Raise if the search must stop."""
        jobs.check()
        seconds = self.deadline - self.now()
        if seconds <= 0:
            raise OutOfTimeError
        self._call_again_after(int(min(FEWEST_NODES + seconds / SECONDS_A_NODE, MOST_NODES)))

    def _call_again_after(self, nodes: int) -> None:
        self._allowed = self.nodes + nodes
        self.node_counter[NODES_LEFT] = nodes


@operation
def _call_python(typing: Any, address: Any) -> Any:
    """Call the object at this address, holding the GIL meanwhile, and pass on what it raises."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        python = context.get_python_api(builder)
        lock = python.gil_ensure()
        result = python.call_function_objargs(builder.inttoptr(arguments[0], python.pyobj), [])
        python.decref(result)  # a null result means an exception, and `decref` accepts it
        python.gil_release(lock)
        with builder.if_then(builder.icmp_unsigned("==", result, result.type(None)), likely=False):
            context.call_conv.return_exc(builder)
        return arguments[0]

    return address(address), emit


@kernel(**INLINED)
def count_node(node_counter: Ints) -> None:
    node_counter[NODES_LEFT] -= 1
    if node_counter[NODES_LEFT] < 0:
        _call_python(node_counter[CLOCK])
