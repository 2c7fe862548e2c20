"""In a tournament, a player's fault costs it the game, and the tournament goes on."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from operator import attrgetter, methodcaller
from typing import Any, TypeVar

import numpy as np

from ..games import GAMES, RESIGN, Game, make_game
from ..players.base import Player, Turn, ask
from ..players.outside import OutsidePlayer
from ..records import Record
from ..roster import make_player
from ..support import FlipqError, Ints, Positions, usercode
from ..support.hosting import describe_fault, host_command, request
from ..support.threads import Task, cancel_and_wait

T = TypeVar("T")
MAX_REASONS = 3  # kept for each player
MAX_STALLS = 5  # in a row; the other games that wait for this move are then forfeited too
SECONDS_TO_COMPILE = 20  # extra, for a built-in player's first move
SECONDS_TO_LOAD = 30
TRAITS = ("deterministic", "one_at_a_time", "uses_search")


class TooSlowError(FlipqError):
    pass


class ForfeitError(Exception):
    def __init__(self, reason: str, stalled: bool) -> None:
        super().__init__(reason)
        self.stalled = stalled  # it ran out of time or lost its process, so trying again is slow


class Referee:
    """Asks one player for its moves. If the player fails, its move becomes a resignation."""

    def __init__(self, move_seconds: float | None) -> None:
        self.move_seconds = move_seconds
        self.forfeits = 0
        self.reasons: list[str] = []  # the first few distinct faults
        self._in_batches = True  # much faster; after a fault the player is asked move by move
        self._has_moved = False
        self._stalls = 0
        self._lock = threading.Lock()

    def ask(self, player: Player, turn: Turn) -> Ints:
        if not self._in_batches or len(turn.positions) == 1:
            return self._ask_singly(player, turn)
        try:
            # If a whole batch meets one move's time limit, so does each move in it.
            return self._attempt(player, turn)
        except ForfeitError as fault:
            self._in_batches = False
            moves = self._ask_singly(player, turn)
            if RESIGN not in moves and not isinstance(fault.__cause__, TooSlowError):
                moves[0] = self._forfeit(fault)  # a fault counts even if it does not recur
            return moves

    def tell_game_ended(self, player: Player, record: Record) -> None:
        """A fault here is listed with the others. The game is over, so it forfeits nothing."""
        try:
            self._in_time(player, partial(player.game_ended, record))
        except _faults_of(player) as error:
            self._note(f"In game_ended, which cost no game: {describe_fault(player.name, error)}")

    def _ask_singly(self, player: Player, turn: Turn) -> Ints:
        moves = np.full(len(turn.positions), RESIGN)
        for index in range(len(moves)):
            history = None if turn.history is None else turn.history[[index]]
            single = replace(turn, positions=turn.positions[[index]], history=history)
            try:
                moves[index], self._stalls = self._attempt(player, single)[0], 0
            except ForfeitError as fault:
                self._stalls = self._stalls + 1 if fault.stalled else 0
                if self._stalls >= MAX_STALLS:
                    self._forfeit(fault, games=len(moves) - index)
                    break
                self._forfeit(fault)
        return moves

    def _attempt(self, player: Player, turn: Turn) -> Ints:
        try:
            player.get_ready()  # before the clock starts
            return self._in_time(player, partial(ask, player, turn))
        except _faults_of(player) as error:
            stalled = isinstance(error, TooSlowError) or not player.has_its_process
            raise ForfeitError(describe_fault(player.name, error), stalled) from error

    def _in_time(self, player: Player, work: Callable[[], T]) -> T:
        if self.move_seconds is None or player.is_human:
            return work()
        extra = 0 if self._has_moved or not player.is_built_in else SECONDS_TO_COMPILE
        task = Task(work)
        try:
            in_time = task.wait(self.move_seconds + extra)
        finally:
            if not (player.is_built_in or player.in_own_process):
                task.interrupt()  # a user's code may never call `jobs.check()`
            cancel_and_wait(task)
        self._has_moved = True
        if not in_time:
            raise TooSlowError(f"{player.name} took more than {self.move_seconds:g} s for a move.")
        return task.result()

    def _forfeit(self, fault: ForfeitError, games: int = 1) -> int:
        with self._lock:
            self.forfeits += games
        self._note(str(fault))
        return RESIGN

    def _note(self, reason: str) -> None:
        with self._lock:
            if reason not in self.reasons and len(self.reasons) < MAX_REASONS:
                self.reasons.append(reason)


def _faults_of(player: Player) -> tuple[type[BaseException], ...]:
    """The errors for which this player forfeits a game. Any other error ends the tournament.

    A built-in player fails only on bad input, such as `perfect` on 8x8, so it forfeits only on
    time.
    """
    if player.is_built_in:
        return (TooSlowError,)
    return (FlipqError,) if player.in_own_process else (Exception, SystemExit)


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
        traits = request(self.engine, attrgetter("traits"), "the call to load", SECONDS_TO_LOAD)
        vars(self).update(traits)

    def _choose(self, turn: Turn) -> Ints:
        seed = int(turn.rng.integers(2**63))
        call = methodcaller("choose", turn.positions, turn.history, seed)
        return np.array(request(self.engine, call, "a turn"), np.int64)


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
