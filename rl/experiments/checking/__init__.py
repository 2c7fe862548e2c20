"""`flipq check`: does a user's agent, game, network or player do what it should, and if not, why?

`check_files`, below, runs the checks in other processes, which may hang or crash.

subjects.py  finding the classes in a file, and the checks for each
verdict.py   the result of a check: what held, and what failed where
cases.py     hand-built moves, with their targets under each rule and under the usual slips
agents.py    an agent's `targets` and `learn` on those cases
games.py     the contract of a game
networks.py  the contract of a network
players.py   the contract of a player
"""

import logging
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from functools import partial
from itertools import chain
from operator import methodcaller
from pathlib import Path
from typing import Any

from ...games import USUAL_GAME, make_game
from ...games.base import MAX_SIDE
from ...learning.flags import parsed
from ...players.outside import EngineProcess
from ...support import FlipqError, usercode
from ...support.hosting import host_command, request
from ...support.threads import allotted_cores, for_each
from .verdict import Failure, Verdict

SECONDS_A_FILE = 30  # to load it, and again for each class in it


def check_files(references: Sequence[str], **choices: Any) -> Iterator[Verdict]:
    """A verdict for each class in these files, or for the file itself if it cannot be checked.

    `choices` go to `check`. Each file has a process of its own, so none can change another's mark.
    """
    for reference in references:
        if not (usercode.is_reference(reference) and usercode.split(reference)[0].is_file()):
            raise FlipqError(f"There is no Python file {reference!a}. Name one as FILE.py:Name.")
    if choices["game"] or choices["board"] not in (None, *range(1, MAX_SIDE + 1)):
        make_game(choices["game"] or USUAL_GAME, choices["board"])  # refuses a bad one
    parsed({"options": choices["options"]})

    def check_file(reference: str) -> list[Verdict]:
        with closing(EngineProcess("It", host_command("It"), show_errors=True)) as process:
            request(process, partial(_Checker, choices, usercode.supplied_files()), "the start")
            return list(_verdicts(process, reference))

    return chain.from_iterable(for_each(references, check_file, allotted_cores()))


def _verdicts(process: EngineProcess, reference: str) -> Iterator[Verdict]:
    asked_at = 0.0

    def ask(method: str, name: str) -> Any:
        nonlocal asked_at
        asked_at = time.monotonic()
        return request(process, methodcaller(method, name), name, SECONDS_A_FILE)

    try:
        for name in ask("names_in", reference):
            fields = ask("check", name)
            yield Verdict(**fields | {"failures": [Failure(**each) for each in fields["failures"]]})
    except FlipqError as fault:
        check, slip = "running", "its process crashed, or ran out of memory."
        if process.running:
            check, slip = "loading", str(fault)
        elif time.monotonic() - asked_at >= SECONDS_A_FILE:
            slip = f"it was stopped after {SECONDS_A_FILE} s. Is there an endless loop?"
        yield Verdict(reference, None, [check], [Failure(slip, check=check)])


class _Checker:
    """The guest of the other process. Only that process has to import torch."""

    def __init__(self, choices: dict[str, Any], code: list[Path]) -> None:
        from .subjects import check, names_in

        sys.stdout = sys.stderr  # so that what a file prints is shown at once
        logging.basicConfig(format="%(message)s")
        usercode.supply_all(code)
        self.names_in, self._check, self._choices = names_in, check, choices

    def check(self, name: str) -> dict[str, Any]:
        return asdict(self._check(name, **self._choices))
