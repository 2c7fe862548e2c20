"""What all players that think in another process have in common."""

from abc import abstractmethod
from collections.abc import Sequence

from ..arrays import Ints
from ..errors import FlipqError
from ..games import Game
from .base import Player, Turn
from .engine import Engine


class Outside(Player):
    """If its program has failed or was interrupted, the next move starts it afresh."""

    game: Game

    def __init__(self, game: Game, name: str, command: Sequence[str]) -> None:
        self.game, self.name, self.command = game, name, command
        self._seconds_before = 0.0
        self._thinking = False
        self._start()

    @abstractmethod
    def _greet(self) -> None:
        """Prepare a program that has just started."""

    @abstractmethod
    def _choose(self, turn: Turn) -> Ints: ...

    def choose(self, turn: Turn) -> Ints:
        self.get_ready()
        self._thinking = True
        try:
            return self._choose(turn)
        except BaseException as error:
            if not isinstance(error, FlipqError):  # its late answer must not pass for the next
                self.close()
            raise
        finally:
            self._thinking = False

    def get_ready(self) -> None:
        if not self.engine.running:
            self._seconds_before = self.cpu_seconds()
            self._start()

    def cpu_seconds(self) -> float:
        """What the program has used so far, apart from starting up."""
        return self._seconds_before + self.engine.cpu_seconds()

    def close(self) -> None:
        self.engine.close(at_once=self._thinking)

    def _start(self) -> None:
        self.engine = Engine(self.name, self.command)
        try:
            self._greet()
        except BaseException:
            self.engine.close(at_once=True)
            raise
        finally:
            self._seconds_before -= self.engine.cpu_seconds()
