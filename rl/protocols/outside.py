"""The base class of players that run in another process."""

import copy
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..games import Game
from ..players.base import Player, Turn
from ..support.arrays import Ints
from ..support.errors import FlipqError
from .process import EngineProcess


class OutsidePlayer(Player):
    """A player in another process. If that fails or is interrupted, the next move restarts it."""

    game: Game
    engine: EngineProcess

    def __init__(self, game: Game, name: str, command: Sequence[str]) -> None:
        self.game, self.name, self.command = game, name, command
        self._started = self._thinking = False
        self._seconds = 0.0  # CPU time of earlier processes, minus the current one's start-up time

    @abstractmethod
    def _initialise(self) -> None:
        """Prepare a program that has just started."""

    @abstractmethod
    def _choose(self, turn: Turn) -> Ints: ...

    def choose(self, turn: Turn) -> Ints:
        self.get_ready()
        with self._awaiting_an_answer():
            return self._choose(turn)

    @contextmanager
    def _awaiting_an_answer(self) -> Iterator[None]:
        self._thinking = True
        try:
            yield
        except BaseException as error:
            if not isinstance(error, FlipqError):  # or a late answer would be read as the next one
                self.close()
            raise
        finally:
            self._thinking = False

    def twin(self) -> Player | None:
        twin = copy.copy(self)
        # Reset the copy, so that it starts a process of its own.
        OutsidePlayer.__init__(twin, self.game, self.name, self.command)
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
        """The CPU time that the program has used so far, not counting start-up."""
        return self._seconds + self.engine.cpu_seconds() if self._started else 0.0

    def close(self) -> None:
        if self._started:
            self.engine.close(at_once=self._thinking)
