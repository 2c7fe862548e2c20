"""Checking files in another process, so that one which hangs or crashes does not stop the rest.

That guards against accidents, not against malice: the code runs with the user's full rights.
"""

import logging
import multiprocessing
import os
import signal
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection
from pathlib import Path

from ...evaluation.isolated import describe_fault
from ...support import usercode
from ...support.hosting import start_watchdog
from .verdict import Failure, Verdict

SECONDS_A_FILE = 30  # or for each class in it
READY, DONE = "ready", "done"


def check_files(
    references: Sequence[str], game: str | None, board: int | None
) -> Iterator[Verdict]:
    """One process checks them all, as loading torch takes longer than a check does."""
    waiting, context = list(references), multiprocessing.get_context("spawn")
    while waiting:
        ours, theirs = context.Pipe(duplex=False)
        arguments = theirs, waiting, game, board, usercode.supplied_files()
        process = context.Process(target=_serve, args=arguments)
        process.start()
        theirs.close()
        try:
            ours.recv()  # READY: its own start does not count against the first file
            while waiting:
                if not ours.poll(SECONDS_A_FILE):
                    slip = f"it was stopped after {SECONDS_A_FILE} s. Is there an endless loop?"
                    yield _failed(waiting.pop(0), "running", slip)
                    break
                if (message := ours.recv()) == DONE:
                    waiting.pop(0)
                else:
                    yield message
        except EOFError:
            yield _failed(waiting.pop(0), "running", "its process crashed, or ran out of memory.")
        finally:
            process.kill()
            process.join()
            ours.close()


def _failed(name: str, check: str, slip: str) -> Verdict:
    return Verdict(name, None, [check], [Failure(check, slip)])


def _serve(
    results: Connection,
    references: list[str],
    game: str | None,
    board: int | None,
    code: list[Path],
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends this process
    start_watchdog()
    os.dup2(2, 1)  # what a file prints must not mix with the results
    logging.basicConfig(format="%(message)s")
    from .subjects import check, names_in

    for file in code:
        usercode.supply(file)
    results.send(READY)
    for reference in references:
        try:
            for name in names_in(reference):
                results.send(check(name, game=game, board=board))
        except (Exception, SystemExit) as error:
            results.send(_failed(reference, "loading", describe_fault("It", error)))
        results.send(DONE)
