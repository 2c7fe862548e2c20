"""A watchdog for a process that runs users' code. It needs `fork`, so Windows has none.

A thread could not do this: code that is stuck in a C call keeps every other thread from running.
"""

import os
import signal
import time
from contextlib import suppress

import psutil

USUAL_MEMORY_MB = 2000
POLL_SECONDS = 0.1


def start_watchdog(memory_mb: int = USUAL_MEMORY_MB) -> None:
    """End this process and all that it starts, when its parent ends or they pass the memory cap."""
    if not hasattr(os, "fork"):
        return
    with suppress(PermissionError):  # it leads a group already
        os.setsid()
    watched, parent = psutil.Process(), os.getppid()
    if os.fork():
        return
    try:
        os.closerange(0, 2)  # the parent learns of a crash when these close
        os.closerange(3, 1024)
        while os.getppid() == watched.pid and watched.ppid() == parent:
            if _megabytes(watched) > memory_mb:
                os.write(2, f"It took more than {memory_mb:,} MB of memory.\n".encode())
                break
            time.sleep(POLL_SECONDS)
    finally:
        os.killpg(0, signal.SIGKILL)


def _megabytes(watched: psutil.Process) -> float:
    total = 0
    for member in [watched, *watched.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += member.memory_info().rss if member.pid != os.getpid() else 0
    return total / 1e6
