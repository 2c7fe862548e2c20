"""An outside GTP engine as a player."""

import numpy as np

from ..arrays import Ints
from ..errors import FlipqError
from ..games import Game, require_othello
from ..games.boards import COLOUR_NAMES, NO_MOVE, RESIGN
from ..records.notation import square_name
from ..records.record import Record
from .base import Turn
from .engine import answer_limit, split_command
from .outside import Outside


class GtpPlayer(Outside):
    """Sends no passes and no ids, and leaves scoring to flipq, so that any engine will do."""

    deterministic = True  # assumed; a match still counts the games that really differ
    one_at_a_time = True

    def __init__(self, game: Game, command: str) -> None:
        self.limit = answer_limit()
        name = f"gtp:{command}"
        super().__init__(require_othello(game, "gtp"), name, split_command(name, command))
        self.get_ready()

    def _greet(self) -> None:
        self._send(f"boardsize {self.game.size}")
        self._clear()

    def _choose(self, turn: Turn) -> Ints:
        if turn.history is None:
            raise FlipqError(f"{self.name} needs a game's moves; GTP cannot set up a position.")
        return np.array([self._reply(moves[moves != NO_MOVE].tolist()) for moves in turn.history])

    def _clear(self) -> None:
        self._send("clear_board")
        self.told = Record(self.game)  # the game as the engine knows it

    def _reply(self, moves: list[int]) -> int:
        if moves[: len(self.told.moves)] != self.told.moves:
            self._clear()
        for move in moves[len(self.told.moves) :]:
            self._send(f"play {self._colour()} {square_name(self.game, move)}")
            self.told.play(move)
        answer = self._send(f"genmove {self._colour()}")
        if answer.lower() == "resign":
            return RESIGN
        try:
            self.told.play_named(answer)
        except FlipqError as error:
            raise self.engine.failure(f"moved illegally: {error}") from None
        return self.told.moves[-1]

    def _send(self, command: str) -> str:
        """The engine's answer to one command."""
        self.engine.tell(command)
        lines = self.engine.lines(f"`{command}`", *self.limit)
        answer = next(line for line in lines if line.startswith(("=", "?")))
        if answer.startswith("?"):
            raise self.engine.failure(f"refused `{command}`: {answer[1:].strip()[:80]!a}")
        return answer[1:].strip()

    def _colour(self) -> str:
        return COLOUR_NAMES[self.told.turn].lower()
