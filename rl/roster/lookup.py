"""Players by name, the same in every command."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import FlipqError
from ..games import Game, make_game
from ..players.base import Player
from ..players.learned import Learned
from ..storage import exports
from ..storage import tensorfile as storage
from ..storage.folder import RunFolder
from ..storage.loading import load_values, pretrained_values, require_same_game
from ..values.qfunction import QFunction
from .registry import FAMILIES, PLAYERS

if TYPE_CHECKING:
    from ..values.qnetwork import NetworkClass

Entrant = str | Path | Player


def make_player(name: str | Path, game: Game, network: "NetworkClass | None" = None) -> Player:
    """A built-in name wins over a path that is spelt the same; write that one as ./name."""

    def load(inner: str | Path) -> QFunction:
        if inner == exports.PRETRAINED:
            return pretrained_values(game)
        if not is_path(inner):
            raise FlipqError(f"{name} needs learned values: pretrained, or a run or export.")
        return load_values(_existing(inner), game, network)

    kind, colon, argument = str(name).partition(":")
    player: Player
    if is_path(name) or name == exports.PRETRAINED:
        player = Learned(load(name))
    elif kind in FAMILIES:
        player = FAMILIES[kind].build(game, argument if colon else None, load)
    else:
        player = PLAYERS[str(name)](game)
    player.name = str(name)
    return player


def is_path(name: str | Path) -> bool:
    if isinstance(name, Path):
        return True
    prefixed = name.partition(":")[0] in FAMILIES
    return not (prefixed or name in PLAYERS or name == exports.PRETRAINED)


def own_game(entrant: Entrant) -> Game | None:
    """The only game and board that a player can play, if it is tied to one."""
    if isinstance(entrant, Player):
        return entrant.game
    kind, _, argument = str(entrant).partition(":")
    if isinstance(entrant, str) and kind in FAMILIES:
        entrant = FAMILIES[kind].inner(argument)
    if not entrant or not is_path(entrant):
        return None
    path = _existing(entrant)
    folder = RunFolder(path)
    settings = (
        folder.read_settings()
        if folder.config.exists()
        else exports.read(path, storage.describe).settings
    )
    return make_game(settings.game, settings.board)


def common_game(
    entrants: Sequence[Entrant], game: str | None = None, board: int | None = None
) -> Game:
    """The game that was asked for, or else the one that these players were trained on."""
    owners = [(entrant, own) for entrant in entrants if (own := own_game(entrant))]
    if owners and game in (None, owners[0][1].name):
        game, board = owners[0][1].name, owners[0][1].size if board is None else board
    chosen = make_game(game or "othello", board)
    for entrant, own in owners:
        name = entrant.name if isinstance(entrant, Player) else str(entrant)
        if own != chosen == owners[0][1]:
            raise FlipqError(
                f"{name} was trained on {own} and the other player on {chosen}, "
                "so they cannot meet."
            )
        require_same_game(name, own, chosen)
    return chosen


def playable_games(name: str, game: str | None = None, board: int | None = None) -> list[Game]:
    """Every board that is left open to a player by its training and by these flags."""
    chosen = common_game([name], game, board)
    if board is not None or own_game(name):
        return [chosen]
    return [make_game(chosen.name, size) for size in reversed(chosen.sizes)]


@contextmanager
def opened(entrants: Sequence[Entrant], game: Game) -> Iterator[list[Player]]:
    """These players, ready to move. Those given by name are closed afterwards."""
    with ExitStack() as stack:
        yield [
            entrant
            if isinstance(entrant, Player)
            else stack.enter_context(make_player(entrant, game))
            for entrant in entrants
        ]


def _existing(name: str | Path) -> Path:
    path = Path(name).expanduser()
    if not name or not path.exists():
        known = [*PLAYERS, *(family.usage for family in FAMILIES.values()), exports.PRETRAINED]
        raise FlipqError(
            f"Unknown player {str(name)!r}: there is no such run or file, and it is not one of "
            f"{', '.join(known)}."
        )
    return path
