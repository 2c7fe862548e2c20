"""A user's player in a process of its own, so that its faults cannot end a tournament."""

import sys
from contextlib import suppress
from functools import partial
from operator import attrgetter, methodcaller
from typing import Any

import numpy as np

from ..games import GAMES, Game, make_game
from ..players.base import Turn, ask
from ..players.outside import OutsidePlayer
from ..records.record import Record
from ..roster import make_player
from ..support import usercode
from ..support.arrays import Ints, Positions
from ..support.errors import FlipqError
from ..support.hosting import host_command, request

SECONDS_TO_LOAD = 30
TRAITS = ("deterministic", "one_at_a_time", "uses_search")


class IsolatedPlayer(OutsidePlayer):
    """A file that fails to load is not tried again: every move raises the same error."""

    def __init__(
        self, game: Game, reference: str, name: str, game_name: str, memory_mb: int
    ) -> None:
        super().__init__(game, name, host_command(name, memory_mb))
        self._build_guest = partial(_HostedPlayer, reference, name, game_name, game.size)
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
                request(self.engine, methodcaller("game_ended", record.moves), "the end of a game")

    def _initialise(self) -> None:
        request(self.engine, self._build_guest, "the call to load", SECONDS_TO_LOAD)
        vars(self).update(
            request(self.engine, attrgetter("traits"), "the call to load", SECONDS_TO_LOAD)
        )

    def _choose(self, turn: Turn) -> Ints:
        seed = int(turn.rng.integers(2**63))
        moves = request(
            self.engine, methodcaller("choose", turn.positions, turn.history, seed), "a turn"
        )
        return np.array(moves, np.int64)


class _HostedPlayer:
    """The guest of an `IsolatedPlayer`'s process: the user's player itself."""

    def __init__(self, reference: str, name: str, game_name: str, board: int) -> None:
        self.game = make_game(game_name, board)
        _load_kernels(self.game)
        self.player = make_player(usercode.absolute(reference), self.game)
        self.player.name = name
        self.traits = {trait: bool(getattr(self.player, trait)) for trait in TRAITS}
        if self.player.game not in (None, self.game):
            raise FlipqError(f"{name} plays {self.player.game}, not {self.game}.")

    def choose(self, positions: Positions, history: Ints | None, seed: int) -> Any:
        turn = Turn(self.game, positions, np.random.default_rng(seed), history)
        return ask(self.player, turn).tolist()

    def game_ended(self, moves: list[int]) -> None:
        self.player.game_ended(Record(self.game, moves))


def name_for_another_process(game: Game) -> str | None:
    """None for a game that was defined in a script or a notebook, which cannot be imported."""
    kind = type(game)
    if kind is GAMES.get(game.name) and kind.__module__.startswith("flipq."):
        return game.name
    module = sys.modules[kind.__module__]
    if module.__name__ == "__main__" or getattr(module, kind.__name__, None) is not kind:
        return None
    return f"{module.__file__}:{kind.__name__}"


def _load_kernels(game: Game) -> None:
    """Load the game's kernels now, so that the time is not counted in the player's first move."""
    start = game.start(1)
    game.step(start, game.random_moves(start, np.random.default_rng(0)))
    game.expand(start)
    game.planes(start)
    game.gains(start)
