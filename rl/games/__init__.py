"""The games, by name."""

from ..support import usercode
from ..support.errors import FlipqError, whole
from .base import Game, Step, Symmetry
from .othello import Othello, has_compiled_rules
from .tictactoe import TicTacToe

__all__ = ["GAMES", "Game", "Othello", "Step", "Symmetry", "TicTacToe", "make_game"]

GAMES: dict[str, type[Game]] = {
    "othello": Othello,
    "tictactoe": TicTacToe,
}
USUAL_GAME = "othello"

GameName = str | type[Game] | Game


def make_game(name: GameName = USUAL_GAME, board: int | None = None) -> Game:
    """A game on a board of this size; the last that it declares by default."""
    if isinstance(name, Game):
        kind = game_class(type(name))
        return name if board in (None, name.size) else make_game(kind, board)
    kind = game_class(name)
    if not getattr(kind, "sizes", ()):
        raise FlipqError(f"{kind.__name__} must declare its boards, such as sizes = (8,).")
    size = kind.sizes[-1] if board is None else whole("--board", board)
    if size not in kind.sizes:
        choices = ", ".join(map(str, kind.sizes))
        raise FlipqError(f"{kind.name} has no board of size {size}. Choose --board from {choices}.")
    return usercode.call(kind, [size], [])


def make_games(name: GameName = USUAL_GAME, board: int | None = None) -> list[Game]:
    """The game on each board that these leave open, the last that it declares first."""
    game = make_game(name, board)
    if board is not None or isinstance(name, Game):
        return [game]
    return [make_game(game, size) for size in reversed(game.sizes)]


def game_class(name: str | type[Game]) -> type[Game]:
    if isinstance(name, str) and name in GAMES:
        return GAMES[name]
    if isinstance(name, str) and usercode.is_own(name):
        name = usercode.load_class(name, Game)  # type: ignore[type-abstract]
    if not (isinstance(name, type) and issubclass(name, Game)):
        raise FlipqError(f"Unknown game {name!r}. Choose from {', '.join(GAMES)}, or FILE.py:Name.")
    if name not in GAMES.values():
        usercode.name_class(name)  # so that files that were trained on it can be loaded
    return name


def require_othello(game: Game, what: str) -> Othello:
    """Refuse any other game, and any variant of Othello."""
    if not (isinstance(game, Othello) and has_compiled_rules(game)):
        raise FlipqError(f"{what} is particular to Othello and cannot be used with {game.name}.")
    return game


def othello_boards() -> list[Game]:
    """Othello on every board, the largest first."""
    return [Othello(size) for size in reversed(Othello.sizes)]
