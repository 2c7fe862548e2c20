"""A user's player in its own process, where it can print, hang, crash or exit without harm.

That guards against accidents, not against malice: the code runs with the user's full rights.
"""

import base64
import json
import os
import pickle
import queue
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from ..games import GAMES, Game, make_game
from ..players.base import Turn, ask
from ..players.outside import OutsidePlayer
from ..records.record import Record
from ..roster import make_player
from ..support import usercode
from ..support.arrays import Ints
from ..support.errors import FlipqError
from ..support.hosting import start_watchdog

SECONDS_TO_LOAD = 30
MAX_REASON = 200  # characters
TRAITS = ("deterministic", "one_at_a_time", "uses_search")
PACKAGE = str(Path(__file__).parents[1])


class IsolatedPlayer(OutsidePlayer):
    """A file that fails to load is not tried again: every move raises the same error."""

    def __init__(
        self, game: Game, reference: str, name: str, game_name: str, memory_mb: int
    ) -> None:
        # -P keeps a `random.py` in the working folder from hiding Python's own.
        program = [sys.executable, "-P", "-m", __name__]
        arguments = reference, name, game_name, str(game.size), str(memory_mb)
        super().__init__(game, name, [*program, *arguments])
        self._load_error = ""
        with suppress(FlipqError):
            self.get_ready()

    def twin(self) -> None:
        """No copies: a class of thirty students already needs thirty processes."""

    def get_ready(self) -> None:
        if self._load_error:
            raise FlipqError(self._load_error)
        try:
            super().get_ready()
        except FlipqError as error:
            self._load_error = str(error)
            raise

    def game_ended(self, record: Record) -> None:
        if self.engine.running:
            with self._awaiting_an_answer():
                self._send("ended", record.moves)
                self._receive("the end of a game", float("inf"))

    def _initialise(self) -> None:
        vars(self).update(self._receive("the call to load", SECONDS_TO_LOAD))

    def _choose(self, turn: Turn) -> Ints:
        self._send("turn", turn.positions, turn.history, int(turn.rng.integers(2**63)))
        return np.array(self._receive("a turn", float("inf")), np.int64)

    def _send(self, *message: object) -> None:
        self.engine.tell(base64.b64encode(pickle.dumps(message)).decode())

    def _receive(self, request: str, seconds: float) -> Any:
        reply = json.loads(next(self.engine.lines(request, seconds)))
        if "fault" in reply:
            raise FlipqError(reply["fault"])
        return reply["answer"]


def name_for_another_process(game: Game) -> str | None:
    """None for a game that was defined in a script or a notebook, which cannot be imported."""
    kind = type(game)
    if kind is GAMES.get(game.name) and kind.__module__.startswith("flipq."):
        return game.name
    module = sys.modules[kind.__module__]
    if module.__name__ == "__main__" or getattr(module, kind.__name__, None) is not kind:
        return None
    return f"{module.__file__}:{kind.__name__}"


def describe_fault(name: str, error: BaseException) -> str:
    """What a player did wrong, and where in its code, on one line."""
    if isinstance(error, FlipqError):
        text = str(error)
    else:
        places = [
            (step.filename, step.lineno) for step in traceback.extract_tb(error.__traceback__)
        ]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno))
        places = [place for place in places if _is_users_file(place[0])]
        where = f" ({Path(places[-1][0]).name}, line {places[-1][1]})" if places else ""
        message = error.msg if isinstance(error, SyntaxError) else str(error)[:MAX_REASON]
        what = f"{type(error).__name__}: {message}".removesuffix(": ")
        text = f"{name} raised {what}{where}."
    return "".join(filter(str.isprintable, " ".join(text.split())))


def _is_users_file(file: str) -> bool:
    """Neither flipq's nor a library's."""
    return not file.startswith((PACKAGE, str(Path(os.__file__).parent), "<")) and (
        "site-packages" not in file
    )


def _serve(reference: str, name: str, game_name: str, board: str, memory_mb: str) -> None:
    """The other process: load the player, and answer each turn."""
    start_watchdog(int(memory_mb))
    source, replies = _take_over_streams()
    requests: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[source, requests], daemon=True).start()
    game = make_game(game_name, int(board))
    _load_kernels(game)
    try:
        player = make_player(usercode.absolute(reference), game)
        player.name = name
        traits = {trait: bool(getattr(player, trait)) for trait in TRAITS}
        if player.game not in (None, game):
            raise FlipqError(f"{name} plays {player.game}, not {game}.")
    except BaseException as error:
        _reply(replies, fault=describe_fault(name, error))
        return
    _reply(replies, answer=traits)
    while True:
        kind, *contents = pickle.loads(base64.b64decode(requests.get()))
        try:
            if kind == "ended":
                player.game_ended(Record(game, contents[0]))
                _reply(replies, answer=None)
            else:
                positions, history, seed = contents
                moves = ask(player, Turn(game, positions, np.random.default_rng(seed), history))
                _reply(replies, answer=moves.tolist())
        except BaseException as error:  # `sys.exit` too
            _reply(replies, fault=describe_fault(name, error))


def _take_over_streams() -> tuple[TextIO, TextIO]:
    """Reserve standard input and output for messages to and from the tournament.

    The player's own input is empty, and what it prints goes to standard error.
    """
    source, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return source, replies


def _listen(source: TextIO, requests: queue.SimpleQueue[str]) -> None:
    """Queue requests. Exit when the tournament ends, even if the player is in an endless loop."""
    for line in source:
        if line.strip() == "quit":
            break
        requests.put(line)
    os._exit(0)


def _load_kernels(game: Game) -> None:
    """Load the game's kernels now, so that the time is not counted in the player's first move."""
    start = game.start(1)
    game.step(start, game.random_moves(start, np.random.default_rng(0)))
    game.expand(start)
    game.planes(start)
    game.gains(start)


def _reply(replies: TextIO, **reply: object) -> None:
    print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
