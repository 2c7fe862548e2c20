"""Players by name, the same in every command."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..games import USUAL_GAME, Game, GameName, make_game
from ..players.base import Player
from ..players.learned import Learned
from ..storage import exports
from ..storage.folder import RunFolder
from ..storage.loading import load_values, pretrained_values, require_same_game, stored_game
from ..storage.tensorfile import describe
from ..support import usercode
from ..support.errors import FlipqError
from ..support.text import visible
from ..values.qfunction import QFunction
from .registry import FAMILIES, PLAYERS

Entrant = str | Path | Player | type[Player]


def make_player(name: str | Path, game: Game, network: object = None) -> Player:
    """A built-in name wins over a path that is spelt the same; write that one as ./name."""

    def load(inner: str | Path) -> QFunction:
        if inner == exports.PRETRAINED:
            return pretrained_values(game)
        if not is_path(inner):
            raise FlipqError(f"{name} needs learned values: pretrained, or a run or export.")
        return load_values(_existing(inner), game, network)

    kind, colon, argument = str(name).partition(":")
    player: Player
    if is_code(name):
        player = _own_player(usercode.load(name, Player), game, name)
        file, inner = usercode.split(name)
        player.name = visible(f"{file.stem}:{inner}".removesuffix(":"))
        return player
    if is_path(name) or name == exports.PRETRAINED:
        player = Learned(load(name))
    elif kind in FAMILIES:
        player = FAMILIES[kind].build(game, argument if colon else None, load)
    else:
        player = PLAYERS[str(name)](game)
    player.name = visible(str(name))
    return player


def _own_player(found: object, game: Game, name: object) -> Player:
    """A user's player, from itself, or from its class, which may ask for the game."""
    player = usercode.call(found, (), (game,)) if callable(found) else found
    if not isinstance(player, Player):
        raise FlipqError(f"{name} is not a player. Give a name, a path or a subclass of Player.")
    return player


def _is_built_in(name: str | Path) -> bool:
    if isinstance(name, Path):
        return False
    return name.partition(":")[0] in FAMILIES or name in PLAYERS or name == exports.PRETRAINED


def is_code(name: str | Path) -> bool:
    """Whether this names a user's file, as FILE.py or FILE.py:Name."""
    return usercode.is_reference(name) and not _is_built_in(name)


def is_path(name: str | Path) -> bool:
    """Whether this names a run or an export."""
    return not (_is_built_in(name) or usercode.is_reference(name))


def own_game(entrant: Entrant) -> Game | None:
    """The only game and board that a player can play, if it is tied to one."""
    if not isinstance(entrant, str | Path):
        return entrant.game if isinstance(entrant, Player) else None
    kind, _, argument = str(entrant).partition(":")
    if isinstance(entrant, str) and kind in FAMILIES:
        entrant = FAMILIES[kind].inner(argument)
    if not entrant or not is_path(entrant):
        return None
    path = _existing(entrant)
    folder = RunFolder(path)
    # The first checkpoint may be yet to come, and a damaged one should be reported only once.
    said = folder.read_settings() if folder.config.exists() else exports.read(path, describe).spec
    return stored_game(said.game, said.board, path)


def absolute_name(name: str | Path) -> str:
    """The same player's name from any working folder."""
    kind, _, argument = str(name).partition(":")
    if is_code(name):
        return usercode.absolute(name)
    if is_path(name):
        path = Path(name).expanduser()
        return str(path.resolve() if name and path.exists() else name)
    if kind not in FAMILIES or not argument:
        return str(name)
    inner = FAMILIES[kind].inner(argument)
    outer = FAMILIES[kind].absolute(argument.removesuffix(inner))
    return f"{kind}:{outer}{absolute_name(inner)}"


def common_game(
    entrants: Sequence[Entrant], game: GameName | None = None, board: int | None = None
) -> Game:
    """The game that was asked for, or else the one that these players were trained on."""
    asked = make_game(game, board) if game else None  # first, as it may supply the game's code
    owners = [(entrant, own) for entrant in entrants if (own := own_game(entrant))]
    if owners and (asked is None or asked.name == owners[0][1].name):
        game = game if isinstance(game, Game) else owners[0][1]
    chosen = make_game(game or USUAL_GAME, board)
    for entrant, own in owners:
        name = entrant.name if isinstance(entrant, Player) else str(entrant)
        if own != chosen == owners[0][1]:
            raise FlipqError(
                f"{name} was trained on {own} and the other player on {chosen}, "
                "so they cannot meet."
            )
        require_same_game(name, own, chosen)
    return chosen


def playable_games(
    player: Entrant | None, game: GameName | None = None, board: int | None = None
) -> list[Game]:
    """Every board that is left open by these flags, and by the player's training."""
    chosen = common_game([] if player is None else [player], game, board)
    if board is not None or isinstance(game, Game) or (player and own_game(player)):
        return [chosen]
    return [make_game(chosen, size) for size in reversed(chosen.sizes)]


@contextmanager
def opened(entrants: Sequence[Entrant], game: Game) -> Iterator[list[Player]]:
    """These players, ready to move. Those given by name are closed afterwards."""
    with ExitStack() as stack:
        yield [
            entrant if isinstance(entrant, Player) else stack.enter_context(_built(entrant, game))
            for entrant in entrants
        ]


def _built(entrant: Entrant, game: Game) -> Player:
    if isinstance(entrant, str | Path):
        return make_player(entrant, game)
    return _own_player(entrant if isinstance(entrant, type) else None, game, repr(entrant)[:60])


def _existing(name: str | Path) -> Path:
    path = Path(name).expanduser()
    if not name or not path.exists():
        known = [*PLAYERS, *(family.usage for family in FAMILIES.values()), exports.PRETRAINED]
        raise FlipqError(
            f"Unknown player {str(name)!r}: there is no such run or file, and it is not one of "
            f"{', '.join(known)}."
        )
    return path
