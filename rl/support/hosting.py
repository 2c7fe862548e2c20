"""Running users' code in another process, where it can print, hang, crash or exit without harm.

That guards against accidents, not against malice: the code runs with the user's full rights.

The other process runs this file, and holds one object, its guest. The first request builds the
guest, and each later one calls a method of it. A request is one line of standard input, and its
reply is one line of standard output: the answer as JSON, or a description of the fault.
"""

import base64
import json
import math
import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

import psutil

from .errors import FlipqError
from .helper_modules import is_users_file

USUAL_MEMORY_MB = 2000
POLL_SECONDS = 0.1
MAX_REASON = 200  # characters


def host_command(name: str, memory_mb: int = USUAL_MEMORY_MB) -> list[str]:
    """The command that starts the other process. Its faults are described as those of `name`."""
    # -P keeps a `random.py` in the working folder from hiding Python's own.
    return [sys.executable, "-P", "-m", __name__, name, str(memory_mb)]


def request(process: Any, call: Callable[..., object], what: str, seconds: float = math.inf) -> Any:
    """The answer from the `EngineProcess` of `host_command`. A fault is raised as a `FlipqError`.

    The first call takes no argument and returns the guest. The others take the guest.
    """
    process.tell(base64.b64encode(pickle.dumps(call)).decode())
    reply = json.loads(next(process.lines(what, seconds)))
    if "fault" in reply:
        raise FlipqError(reply["fault"])
    return reply["answer"]


def describe_fault(name: str, error: BaseException) -> str:
    """What a user's code did wrong, and where, on one line."""
    if isinstance(error, FlipqError):
        text = str(error)
    else:
        steps = traceback.extract_tb(error.__traceback__)
        places = [(step.filename, step.lineno) for step in steps]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno))
        places = [place for place in places if is_users_file(place[0])]
        where = f" ({Path(places[-1][0]).name}, line {places[-1][1]})" if places else ""
        message = error.msg if isinstance(error, SyntaxError) else str(error)[:MAX_REASON]
        what = f"{type(error).__name__}: {message}".removesuffix(": ")
        text = f"{name} raised {what}{where}."
    return "".join(filter(str.isprintable, " ".join(text.split())))


def _serve(name: str, memory_mb: str) -> None:
    """The other process: build the guest, and answer each request."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends this process
    _start_watchdog(int(memory_mb))
    source, replies = _take_over_streams()
    requests: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[source, requests], daemon=True).start()
    guest = None
    while True:
        try:
            call = pickle.loads(base64.b64decode(requests.get()))
            if guest is None:
                guest, answer = call(), None
            else:
                answer = call(guest)
            reply = json.dumps({"answer": answer})
        except BaseException as error:  # `sys.exit` too
            reply = json.dumps({"fault": describe_fault(name, error)})
        print(reply, file=replies, flush=True)


def _take_over_streams() -> tuple[TextIO, TextIO]:
    """Reserve standard input and output for requests and replies.

    The guest's own input is empty, and what it prints goes to standard error.
    """
    source, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return source, replies


def _listen(source: TextIO, requests: queue.SimpleQueue[str]) -> None:
    """Queue requests. Exit when the parent has no more, even if the guest is in an endless loop."""
    for line in source:
        if line.strip() == "quit":
            break
        requests.put(line)
    os._exit(0)


def _start_watchdog(memory_mb: int) -> None:
    """End this process and all that it starts, when its parent ends or they pass the memory cap.

    The watchdog needs `fork`, so Windows has none. A thread could not do this: code that is stuck
    in a C call keeps every other thread from running.
    """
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


if __name__ == "__main__":
    _serve(*sys.argv[1:])
