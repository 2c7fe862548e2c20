"""Players that run in another process: starting it, exchanging lines of text, and ending it."""

import copy
import io
import os
import queue
import shlex
import shutil
import signal
import subprocess
import threading
import time
import weakref
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import psutil

from .. import jobs
from ..games import Game
from ..support import FlipqError, Ints, split_words
from .base import Player, Turn

MAX_LINE, MAX_UNREAD_LINES = 65_536, 10_000
SHOWN_LINES, SHOWN_CHARACTERS = 5, 400  # of a failed program's standard error
DEBIAN_GAMES = "/usr/games"  # where gtp-rhino installs, often off PATH
OWN_FILES = ("parameters.txt", "data/eval.dat")  # NTest and Edax look in the working folder


class OutsidePlayer(Player):
    """A player in another process. If that fails or is interrupted, the next move restarts it."""

    game: Game
    engine: "EngineProcess"
    in_own_process = True

    def __init__(self, game: Game, name: str, command: Sequence[str]) -> None:
        self.game, self.name, self.command = game, name, command
        self._started = self._thinking = False
        self._seconds = 0.0  # CPU time of earlier processes, minus the current one's start-up time

    @abstractmethod
    def _initialise(self) -> None:
        """Prepare a program that has just started."""

    @abstractmethod
    def _choose(self, turn: Turn) -> Ints: ...

    def choose(self, turn: Turn) -> Ints:
        self.get_ready()
        with self._awaiting_an_answer():
            return self._choose(turn)

    @contextmanager
    def _awaiting_an_answer(self) -> Iterator[None]:
        self._thinking = True
        try:
            yield
        except BaseException as error:
            if not isinstance(error, FlipqError):  # or a late answer would be read as the next one
                self.close()
            raise
        finally:
            self._thinking = False

    def twin(self) -> Player | None:
        twin = copy.copy(self)
        # Reset the copy, so that it starts a process of its own.
        OutsidePlayer.__init__(twin, self.game, self.name, self.command)
        return twin

    @property
    def has_its_process(self) -> bool:
        return self._started and self.engine.running

    def get_ready(self) -> None:
        if self.has_its_process:
            return
        self._seconds = self.process_seconds()
        self.engine, self._started = EngineProcess(self.name, self.command), True
        try:
            self._initialise()
        except BaseException:
            self.engine.close(at_once=True)
            raise
        finally:
            self._seconds -= self.engine.cpu_seconds()

    def process_seconds(self) -> float:
        return self._seconds + self.engine.cpu_seconds() if self._started else 0.0

    def close(self) -> None:
        if self._started:
            self.engine.close(at_once=self._thinking)


class EngineProcess:
    """Starts a command, without a shell. It ends with `close`, or when this process does."""

    def __init__(self, name: str, command: Sequence[str], show_errors: bool = False) -> None:
        self.name = name
        try:
            self.process = psutil.Popen(
                list(command),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None if show_errors else subprocess.PIPE,
                cwd=_working_folder(Path(command[0])),
                start_new_session=True,  # Ctrl-C must not reach it, so that a run can save first
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # nor on Windows
            )
        except OSError as error:
            raise FlipqError(f"Cannot start {name}: {error.strerror}.") from None
        self._end = weakref.finalize(self, _end, self.process)
        self._cpu_seconds = 0.0
        self._lines: queue.Queue[str | None] = queue.Queue(MAX_UNREAD_LINES)
        self._error_lines: deque[str | None] = deque(maxlen=SHOWN_LINES + 1)
        _listen(self.process.stdout, self._lines.put)
        self._listener = _listen(self.process.stderr or io.BytesIO(), self._error_lines.append)

    @property
    def running(self) -> bool:
        return self._end.alive

    def tell(self, *lines: str) -> None:
        with suppress(OSError, ValueError):  # `lines` reports a dead engine, when its output ends
            self.process.stdin.write("".join(f"{line}\n" for line in lines).encode())
            self.process.stdin.flush()

    def lines(self, request: str, seconds: float, advice: str = "") -> Iterator[str]:
        """Yield the engine's output lines until the caller has its answer to `request`.

        Raises if the output ends or the time runs out first.
        """
        deadline, last = time.monotonic() + seconds, ""
        while time.monotonic() < deadline:
            jobs.check()
            with suppress(queue.Empty):
                line = self._lines.get(timeout=0.1)  # Windows cannot interrupt a long wait
                if line is None:
                    printed = f", after printing {last[:SHOWN_CHARACTERS]!a}" if last else ""
                    raise self.failure(f"ended without answering {request}{printed}")
                last = line
                yield line
        raise self.failure(f"did not answer {request} in {seconds:g} s{advice}")

    def failure(self, what: str) -> FlipqError:
        """End the program, and say what went wrong, with the end of its standard error."""
        self.close()
        self._listener.join(timeout=1)
        ending = " | ".join(filter(None, list(self._error_lines)))[-SHOWN_CHARACTERS:]
        shown = f" Its standard error ended: {ending!a}" if ending else ""
        return FlipqError(f"{self.name} {what.rstrip('.')}.{shown}")

    def cpu_seconds(self) -> float:
        """The CPU time of the process and of any that it started."""
        with suppress(psutil.Error):
            family = [self.process, *self.process.children(recursive=True)] if self.running else []
            total = sum(sum(member.cpu_times()[:4]) for member in family)  # own and children's
            self._cpu_seconds = max(self._cpu_seconds, total)
        return self._cpu_seconds

    def close(self, at_once: bool = False) -> None:
        """Ask the engine to quit, and kill it if it does not. With `at_once`, just kill it."""
        self.cpu_seconds()
        if self._end.detach():
            _end(self.process, seconds=0 if at_once else 0.5)


def split_command(name: str, command: str) -> list[str]:
    """A command's words, with the program's full path first."""
    try:
        words = split_words(command)
    except ValueError as error:
        raise FlipqError(f"Cannot read the command in {name}: {error}.") from None
    search_path = os.pathsep.join([*os.get_exec_path(), DEBIAN_GAMES])
    typed = words[0] if words else ""
    if typed.startswith("~/"):  # no shell has expanded it
        typed = str(Path(typed).expanduser())
    program = shutil.which(typed, path=search_path)
    if program is None:
        raise FlipqError(f"Cannot start {name}: there is no such program.")
    return [str(Path(program).absolute()), *words[1:]]


def with_absolute_paths(command: str) -> str:
    """The same command, with absolute paths, so that it works from any folder."""
    try:
        words = split_words(command)
    except ValueError:  # starting the command will report this error
        return command
    absolute = [str(Path(word).absolute()) if _is_a_path(word) else word for word in words]
    return command if absolute == words else shlex.join(absolute)


def _is_a_path(word: str) -> bool:
    """A bare word, such as the `x` of `ntest x`, is not a path, even if a file has that name."""
    return bool({"/", os.sep, "."} & set(word)) and os.access(word, os.F_OK)


def _working_folder(program: Path) -> Path:
    """The present folder, unless an engine's data lies beside the program and not here."""
    for folder in (Path(), program.resolve().parent):
        if any((folder / file).is_file() for file in OWN_FILES):
            return folder
    return Path()


def _listen(output: IO[bytes], on_line: Callable[[str | None], None]) -> threading.Thread:
    """In a thread, call `on_line` with each line that is not blank, and with None at the end."""

    def read() -> None:
        with output:
            while line := output.readline(MAX_LINE):
                if text := line.decode(errors="replace").strip():
                    on_line(text)
        on_line(None)

    thread = threading.Thread(target=read, daemon=True)
    thread.start()
    return thread


def _end(process: psutil.Popen, seconds: float = 0.5) -> None:
    family: list[psutil.Process] = [process]
    with suppress(psutil.Error):
        family += process.children(recursive=True)
    if seconds:
        with suppress(OSError), process.stdin:
            process.stdin.write(b"quit\n")
        family = psutil.wait_procs(family, timeout=seconds)[1]
    with suppress(OSError, AttributeError):  # it may just have started a child. Not on Windows
        os.killpg(process.pid, signal.SIGKILL)
    for survivor in family:
        with suppress(psutil.Error):
            survivor.kill()
    psutil.wait_procs(family, timeout=0.3)
    with suppress(OSError):
        process.stdin.close()
