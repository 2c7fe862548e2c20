"""`flipq check`: does a user's agent, game, network or player do what it should, and if not, why?

`check_files`, below, runs the checks in another process, which may hang or crash.

subjects.py  finding the classes in a file, and the checks for each
verdict.py   the result of a check: what held, and what failed where
cases.py     hand-built moves, with their targets under Q-learning and under the usual slips
agents.py    an agent's `targets` and `learn` on those cases
games.py     the contract of a game
networks.py  the contract of a network
players.py   the contract of a player
"""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any

from ...games import USUAL_GAME, make_game
from ...games.base import MAX_SIDE
from ...support import usercode
from ...support.errors import FlipqError
from ...support.hosting import Host
from .verdict import Failure, Verdict

SECONDS_A_FILE = 30  # to load it, and again for each class in it


def check_files(
    references: Sequence[str], game: str | None, board: int | None
) -> Iterator[Verdict]:
    """A verdict for each class in these files, or for the file itself if it cannot be checked."""
    for reference in references:
        if not (usercode.is_reference(reference) and usercode.split(reference)[0].is_file()):
            raise FlipqError(f"There is no Python file {reference!a}. Name one as FILE.py:Name.")
    if game or board not in (None, *range(1, MAX_SIDE + 1)):
        make_game(game or USUAL_GAME, board)  # refuses a bad --game or --board

    # The files share one process, as loading torch takes longer than a check does.
    with closing(Host("It", partial(_Checker, game, board, usercode.supplied_files()))) as host:
        for reference in references:
            yield from _check_file(host, reference)


def _check_file(host: Host, reference: str) -> Iterator[Verdict]:
    def failed(check: str, slip: str) -> Verdict:
        return Verdict(reference, None, [check], [Failure(check, slip)])

    try:
        for name in host.ask(methodcaller("names_in", reference), SECONDS_A_FILE):
            fields = host.ask(methodcaller("check", name), SECONDS_A_FILE)
            yield Verdict(**fields | {"failures": [Failure(**each) for each in fields["failures"]]})
    except FlipqError as fault:
        yield failed("loading", str(fault))
    except TimeoutError:
        slip = f"it was stopped after {SECONDS_A_FILE} s. Is there an endless loop?"
        yield failed("running", slip)
    except EOFError:
        yield failed("running", "its process crashed, or ran out of memory.")


class _Checker:
    """The guest of the other process. Only that process has to import torch."""

    def __init__(self, game: str | None, board: int | None, code: list[Path]) -> None:
        from .subjects import check, names_in

        sys.stdout = sys.stderr  # so that what a file prints is shown at once
        logging.basicConfig(format="%(message)s")
        usercode.supply_all(code)
        self.names_in, self._check = names_in, partial(check, game=game, board=board)

    def check(self, name: str) -> dict[str, Any]:
        return asdict(self._check(name))
