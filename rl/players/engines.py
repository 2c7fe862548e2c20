"""Outside engines as players, through the GTP and NBoard protocols."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from ..games import BLACK, COLOUR_NAMES, NO_MOVE, RESIGN, WHITE, Game, require_othello
from ..records import Record, colours, parse_square, square_name, square_names
from ..support import FlipqError, Ints, Positions
from .base import Turn
from .outside import OutsidePlayer, split_command

TIMEOUT_VARIABLE, DEFAULT_TIMEOUT = "FLIPQ_ENGINE_TIMEOUT", 60.0
MAX_NBOARD_DEPTH = 60
DISCS = {BLACK: "*", WHITE: "O", 0: "-"}
# NTest follows the move with /eval/time, and Edax with spaces.
ANSWER = re.compile(r"===\s*([^\s/]*)")


def answer_limit() -> float:
    """The seconds that an engine has for an answer."""
    with suppress(ValueError):
        seconds = float(os.environ.get(TIMEOUT_VARIABLE, DEFAULT_TIMEOUT))
        if 0 < seconds <= 86_400:
            return seconds
    raise FlipqError(f"{TIMEOUT_VARIABLE} must be a number of seconds, at most 86,400.")


class EnginePlayer(OutsidePlayer):
    """What the two protocols share. `protocol` is the start of the player's name."""

    deterministic = True  # assumed; a match still counts the games that really differ
    one_at_a_time = True

    def __init__(self, game: Game, protocol: str, command: str) -> None:
        self.limit, name = answer_limit(), f"{protocol}:{command}"
        super().__init__(game, name, split_command(name, command))
        self.get_ready()

    def _answers(self, request: str) -> Iterator[str]:
        advice = f" ({TIMEOUT_VARIABLE} sets the limit)"
        return self.engine.lines(f"`{request}`", self.limit, advice)


class GtpPlayer(EnginePlayer):
    """Sends no passes or command ids, and never asks for the score, so that any engine works."""

    def __init__(self, game: Game, command: str) -> None:
        super().__init__(require_othello(game, "gtp"), "gtp", command)

    def _initialise(self) -> None:
        self._send(f"boardsize {self.game.size}")
        self._clear()

    def _choose(self, turn: Turn) -> Ints:
        if turn.history is None:
            raise FlipqError(f"{self.name} needs a game's moves; GTP cannot set up a position.")
        return np.array([self._reply(moves[moves != NO_MOVE].tolist()) for moves in turn.history])

    def _clear(self) -> None:
        self._send("clear_board")
        self.engines_game = Record(self.game)  # the game as the engine knows it

    def _reply(self, moves: list[int]) -> int:
        if moves[: len(self.engines_game.moves)] != self.engines_game.moves:
            self._clear()
        for move in moves[len(self.engines_game.moves) :]:
            self._send(f"play {self._colour()} {square_name(self.game, move)}")
            self.engines_game.play(move)
        answer = self._send(f"genmove {self._colour()}")
        if answer.lower() == "resign":
            return RESIGN
        try:
            self.engines_game.play_named(answer)
        except FlipqError as error:
            raise self.engine.failure(f"moved illegally: {error}") from None
        return self.engines_game.moves[-1]

    def _send(self, command: str) -> str:
        """The engine's answer to one command."""
        self.engine.tell(command)
        answer = next(line for line in self._answers(command) if line.startswith(("=", "?")))
        if answer.startswith("?"):
            raise self.engine.failure(f"refused `{command}`: {answer[1:].strip()[:80]!a}")
        return answer[1:].strip()

    def _colour(self) -> str:
        return COLOUR_NAMES[self.engines_game.turn].lower()


class NBoardPlayer(EnginePlayer):
    """Within a game only new moves are sent, so that the engine keeps its search results."""

    def __init__(self, game: Game, depth: int, command: str) -> None:
        self.depth = depth
        super().__init__(require_othello(game, "nboard"), f"nboard:{depth}", command)

    def _initialise(self) -> None:
        self.engines_game: Record | None = None  # the game as the engine knows it
        self.pings = 0
        self.engine.tell("nboard 2", f"set depth {self.depth}")
        self._synchronise()

    def _choose(self, turn: Turn) -> Ints:
        moves = []
        for index, position in enumerate(turn.positions):
            if turn.history is None:
                self._set_position(position, BLACK)
            else:
                self._set_game([move for move in turn.history[index].tolist() if move != NO_MOVE])
            moves.append(self._go(position))
        return np.array(moves)

    def _set_game(self, moves: list[int]) -> None:
        known = self.engines_game
        if known is None or moves[: len(known.moves)] != known.moves:
            known = Record(self.game, moves)
            self._set_position(known.positions[-1][0], known.turn)
            self.engines_game = known
        for move in moves[len(known.moves) :]:
            known.play(move)
            self.engine.tell(f"move {square_name(self.game, move).upper()}")
            if known.passed:
                self.engine.tell("move PA")

    def _set_position(self, position: Positions, mover: int) -> None:
        cells = "".join(DISCS[cell] for cell in colours(self.game, position, mover))
        size, self.engines_game = self.game.size, None
        self.engine.tell(f"set game (;GM[Othello]TY[{size}]BO[{size} {cells} {DISCS[mover]}];)")

    def _synchronise(self) -> None:
        """Discard the engine's output about earlier positions, by waiting for a ping's reply."""
        self.pings += 1
        self.engine.tell(f"ping {self.pings}")
        for line in self._answers("ping"):
            if line.split() == ["pong", str(self.pings)]:
                return

    def _go(self, position: Positions) -> int:
        self._synchronise()
        self.engine.tell("go")
        answer = next(filter(None, map(ANSWER.match, self._answers("go"))))[1]
        move = parse_square(self.game, answer)
        legal = np.flatnonzero(self.game.legal(position[None])).tolist()
        if move is None or move not in legal:
            raise self.engine.failure(
                f"moved illegally: {answer[:20]!a} on {self.game}, "
                f"where the legal moves are {square_names(self.game, legal)}"
            )
        return move
