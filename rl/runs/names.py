"""Players by name, the same in every command."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import FlipqError
from ..games import Game, make_game
from ..players import minimax, search
from ..players.base import Player
from ..players.baselines import Greedy, Naive, Random
from ..players.gtp_client import GtpPlayer
from ..players.human import Human
from ..players.perfect import perfect
from ..players.qfunction import QFunction
from . import exports, storage
from .agents import load_values, require_same_game
from .folder import RunFolder

if TYPE_CHECKING:
    from ..learning.qnetwork import NetworkClass

Entrant = str | Path | Player

PLAYERS: dict[str, Callable[[Game], Player]] = {
    "random": lambda game: Random(),
    "naive": lambda game: Naive(),
    "greedy": Greedy,
    "perfect": perfect,
    "human": Human,
}
PLAYERS_WITH_DEPTH: dict[str, Callable[[Game, int], Player]] = {
    "minimax": minimax.minimax,
    "positional": minimax.positional,
}


def make_player(name: str | Path, game: Game, network: "NetworkClass | None" = None) -> Player:
    """A built-in name wins over a path that is spelt the same; write that one as ./name."""
    kind, colon, rest = str(name).partition(":")
    player: Player
    if is_path(name):
        player = load_values(_existing(name), game, network)
    elif name == exports.PRETRAINED:
        player = load_values(exports.locate(kind, game.name, game.size), game)
    elif kind == "gtp":
        player = GtpPlayer(game, rest)
    elif kind == "search":
        depth, _, inner = rest.partition(":")
        plies = _depth(name, depth, search.MAX_DEPTH)
        if inner != exports.PRETRAINED and not (inner and is_path(inner)):
            raise FlipqError(
                f"{name} needs learned values: search:D:pretrained, or a run or export."
            )
        q = make_player(inner, game, network)
        assert isinstance(q, QFunction)
        player = search.Search(q, plies)
    elif kind in PLAYERS_WITH_DEPTH:
        player = PLAYERS_WITH_DEPTH[kind](
            game, _depth(name, rest, minimax.MAX_DEPTH) if colon else 3
        )
    else:
        player = PLAYERS[str(name)](game)
    player.name = str(name)
    return player


def is_path(name: str | Path) -> bool:
    if isinstance(name, Path):
        return True
    prefixed = name.partition(":")[0] in (*PLAYERS_WITH_DEPTH, "search", "gtp")
    return not (prefixed or name in PLAYERS or name == exports.PRETRAINED)


def own_game(entrant: Entrant) -> Game | None:
    """The only game and board that a player can play, if it is tied to one."""
    if isinstance(entrant, Player):
        return entrant.game
    if isinstance(entrant, str) and entrant.startswith("search:"):
        entrant = entrant.split(":", 2)[-1] if entrant.count(":") > 1 else exports.PRETRAINED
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
        known = [*PLAYERS, *(f"{kind}:D" for kind in PLAYERS_WITH_DEPTH), exports.PRETRAINED]
        raise FlipqError(
            f"Unknown player {str(name)!r}: there is no such run or file, and it is not one of "
            f"{', '.join(known)}, search:D:PLAYER or gtp:COMMAND."
        )
    return path


def _depth(name: str | Path, text: str, limit: int) -> int:
    if text not in map(str, range(1, limit + 1)):
        raise FlipqError(f"The depth in {name} must be a whole number from 1 to {limit}.")
    return int(text)
