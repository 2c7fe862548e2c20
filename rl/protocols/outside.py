"""The base class of players that run in another process."""

import copy
from abc import abstractmethod
from collections.abc import Sequence

from ..games import Game
from ..players.base import Player, Turn
from ..support.arrays import Ints
from ..support.errors import FlipqError
from .process import EngineProcess


class OutsidePlayer(Player):
    """The next move starts its program again if that has failed or was interrupted."""

    game: Game
    engine: EngineProcess

    def __init__(self, game: Game, name: str, command: Sequence[str]) -> None:
        self.game, self.name, self.command = game, name, command
        self._started = self._thinking = False
        self._seconds = 0.0  # of earlier processes, less what this one took to start

    @abstractmethod
    def _initialise(self) -> None:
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
        OutsidePlayer.__init__(
            twin, self.game, self.name, self.command
        )  # with a process of its own
        return twin

    def get_ready(self) -> None:
        if self._started and self.engine.running:
            return
        self._seconds = self.cpu_seconds()
        self.engine, self._started = EngineProcess(self.name, self.command), True
        try:
            self._initialise()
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
