"""Loading a tournament's players: users' files, each in its own process, and a run's snapshots."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..games import Game
from ..players.base import Player
from ..roster.lookup import Entrant, is_code, opened
from ..storage import exports
from ..storage.folder import RunFolder
from ..storage.tensorfile import describe
from ..support import usercode
from ..support.errors import FlipqError
from ..support.jobs import working
from ..support.text import visible
from .isolated import IsolatedPlayer, name_for_another_process

MAX_SNAPSHOTS = 16  # of one run; a round robin's cost grows with the square
log = logging.getLogger(__name__)


class Snapshot(NamedTuple):
    path: Path
    run: str
    games: int
    seconds: float

    @property
    def name(self) -> str:
        return visible(f"{self.run}@{self.games}")


def snapshots_of(run: str | Path) -> list[Snapshot]:
    """A run's snapshots and its present player, oldest first."""
    folder = RunFolder(Path(run).expanduser())
    folder.read_settings()  # raises if the folder holds no run
    files = list(folder.snapshot(0).parent.glob("*.safetensors"))
    if not files:
        raise FlipqError(f"{run} has no snapshots. Train with --keep-every N to keep them.")
    by_games = {}
    for path in [folder.path, *files]:
        progress = exports.read(path, describe).progress
        by_games[progress.games] = Snapshot(path, str(run), progress.games, progress.seconds)
    found = [by_games[games] for games in sorted(by_games)]
    if len(found) <= MAX_SNAPSHOTS:
        return found
    log.warning(f"{MAX_SNAPSHOTS} of the {len(found)} snapshots of {run} play, evenly spaced.")
    return [found[round(place)] for place in np.linspace(0, len(found) - 1, MAX_SNAPSHOTS)]


def names_a_file(entrant: Entrant) -> bool:
    return isinstance(entrant, str | Path) and is_code(entrant)


@contextmanager
def open_entrants(
    entrants: Sequence[Entrant], game: Game, memory_mb: int
) -> Iterator[list[Player]]:
    """Load these players, and close them afterwards. Users' files run in their own processes."""
    for file, _ in (usercode.split(str(entrant)) for entrant in filter(names_a_file, entrants)):
        if not file.is_file():
            raise FlipqError(f"There is no Python file {file}.")
    game_name = name_for_another_process(game)
    if game_name is None and any(map(names_a_file, entrants)):
        log.warning(f"{game.name} is in no file, so the players' files run in this process.")
    players: list[Player] = []
    with ExitStack() as stack:
        with working("Loading players", len(entrants)) as job:
            for entrant, name in zip(entrants, _names(entrants), strict=True):
                if game_name and names_a_file(entrant):
                    isolated = IsolatedPlayer(game, str(entrant), name, game_name, memory_mb)
                    players.append(stack.enter_context(isolated))
                else:
                    players.extend(stack.enter_context(opened([entrant], game)))
                job.done += 1
        yield players


def _names(entrants: Sequence[Entrant]) -> list[str]:
    """A file's player is named after the file, or by its path if two would have the same name."""
    names = [str(entrant) for entrant in entrants]
    for index, entrant in enumerate(entrants):
        if names_a_file(entrant):
            file, inner = usercode.split(str(entrant))
            names[index] = f"{file.stem}:{inner}".removesuffix(":")
    uses = Counter(names)
    unique = (name if uses[name] == 1 else str(entrants[i]) for i, name in enumerate(names))
    return list(map(visible, unique))
