"""A conversation with another program that speaks GTP."""

import os
import queue
import shlex
import shutil
import subprocess
import threading
import time
import weakref
from contextlib import suppress
from typing import IO

import psutil

from ..errors import FlipqError

TIMEOUT_VARIABLE = "FLIPQ_GTP_TIMEOUT"
DEFAULT_TIMEOUT = 60.0
MAX_UNREAD_LINES = 10_000
DEBIAN_GAMES = "/usr/games"  # where gtp-rhino installs, often off PATH


class Engine:
    """Starts a command, without a shell. It ends with `close`, or when this process does."""

    def __init__(self, command: str) -> None:
        self.name = f"gtp:{command}"
        self.timeout = _timeout()
        try:
            words = [word.strip('"') for word in shlex.split(command, posix=os.name != "nt")]
        except ValueError as error:
            raise FlipqError(f"Cannot read the command in {self.name}: {error}.") from None
        search_path = os.pathsep.join([*os.get_exec_path(), DEBIAN_GAMES])
        program = shutil.which(words[0], path=search_path) if words else None
        if program is None:
            raise FlipqError(f"Cannot start {self.name}: there is no such program.")
        self.process = psutil.Popen(
            [program, *words[1:]],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,  # Ctrl-C is ours to handle: a run must save first
        )
        self.close = weakref.finalize(self, _end, self.process)
        self.lines: queue.Queue[str | None] = queue.Queue(MAX_UNREAD_LINES)
        threading.Thread(target=_read, args=(self.process.stdout, self.lines), daemon=True).start()

    def send(self, command: str) -> str:
        """The engine's answer to one command."""
        with suppress(OSError, ValueError):  # a dead engine shows as the end of its output
            self.process.stdin.write(f"{command}\n".encode())
        deadline = time.monotonic() + self.timeout
        while (left := deadline - time.monotonic()) > 0:
            with suppress(queue.Empty):
                line = self.lines.get(timeout=left)
                if line is None:
                    raise self.failure(f"ended without answering `{command}`")
                if line.startswith("="):
                    return line[1:].strip()
                if line.startswith("?"):
                    raise self.failure(f"refused `{command}`: {line[1:].strip()[:80]!a}")
        raise self.failure(
            f"did not answer `{command}` in {self.timeout:g} s ({TIMEOUT_VARIABLE} sets the limit)"
        )

    def failure(self, what: str) -> FlipqError:
        self.close()
        return FlipqError(f"{self.name} {what}.")


def _timeout() -> float:
    with suppress(ValueError):
        seconds = float(os.environ.get(TIMEOUT_VARIABLE, DEFAULT_TIMEOUT))
        if 0 < seconds <= 86_400:
            return seconds
    raise FlipqError(f"{TIMEOUT_VARIABLE} must be a number of seconds, at most 86,400.")


def _read(output: IO[bytes], lines: queue.Queue[str | None]) -> None:
    with output:
        while line := output.readline(4096):
            lines.put(line.decode(errors="replace").strip())
    lines.put(None)


def _end(process: psutil.Popen) -> None:
    family: list[psutil.Process] = [process]
    with suppress(psutil.Error):
        family += process.children(recursive=True)
    with suppress(OSError), process.stdin:
        process.stdin.write(b"quit\n")
    survivors = psutil.wait_procs(family, timeout=0.5)[1]
    for survivor in survivors:
        with suppress(psutil.Error):
            survivor.kill()
    psutil.wait_procs(survivors, timeout=1)
