"""What all players that think in another process have in common."""

import copy
from abc import abstractmethod
from collections.abc import Sequence

from ..arrays import Ints
from ..errors import FlipqError
from ..games import Game
from .base import Player, Turn
from .engine import Engine


class Outside(Player):
    """If its program is not running, or failed, or was interrupted, the next move starts it."""

    game: Game
    engine: Engine

    def __init__(self, game: Game, name: str, command: Sequence[str]) -> None:
        self.game, self.name, self.command = game, name, command
        self._started = self._thinking = False
        self._seconds = 0.0  # of earlier processes, less what this one took to start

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

    def twin(self) -> Player | None:
        twin = copy.copy(self)
        Outside.__init__(twin, self.game, self.name, self.command)  # with a process of its own
        return twin

    def get_ready(self) -> None:
        if self._started and self.engine.running:
            return
        self._seconds = self.cpu_seconds()
        self.engine, self._started = Engine(self.name, self.command), True
        try:
            self._greet()
        except BaseException:
            self.engine.close(at_once=True)
            raise
        finally:
            self._seconds -= self.engine.cpu_seconds()

    def cpu_seconds(self) -> float:
        """What the program has used so far, apart from starting up."""
        return self._seconds + self.engine.cpu_seconds() if self._started else 0.0

    def close(self) -> None:
        if self._started:
            self.engine.close(at_once=self._thinking)
