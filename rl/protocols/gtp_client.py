"""An outside GTP engine as a player."""

import numpy as np

from ..games import Game, require_othello
from ..games.boards import COLOUR_NAMES, NO_MOVE, RESIGN
from ..players.base import Turn
from ..records.notation import square_name
from ..records.record import Record
from ..support.arrays import Ints
from ..support.errors import FlipqError
from .outside import OutsidePlayer
from .process import answer_limit, split_command


class GtpPlayer(OutsidePlayer):
    """Sends no passes or command ids, and never asks for the score, so that any engine works."""

    deterministic = True  # assumed; a match still counts the games that really differ
    one_at_a_time = True

    def __init__(self, game: Game, command: str) -> None:
        self.limit = answer_limit()
        name = f"gtp:{command}"
        super().__init__(require_othello(game, "gtp"), name, split_command(name, command))
        self.get_ready()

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
        lines = self.engine.lines(f"`{command}`", *self.limit)
        answer = next(line for line in lines if line.startswith(("=", "?")))
        if answer.startswith("?"):
            raise self.engine.failure(f"refused `{command}`: {answer[1:].strip()[:80]!a}")
        return answer[1:].strip()

    def _colour(self) -> str:
        return COLOUR_NAMES[self.engines_game.turn].lower()
