"""The games, by name."""

from ..errors import FlipqError
from .base import Game as Game
from .othello import Othello as Othello
from .tictactoe import TicTacToe

GAMES: dict[str, type[Game]] = {
    "othello": Othello,
    "tictactoe": TicTacToe,
}


def make_game(name: str = "othello", board: int | None = None) -> Game:
    """A game on a board of this size; its largest board by default."""
    if name not in GAMES:
        raise FlipqError(f"Unknown game {name!r}. Choose from {', '.join(GAMES)}.")
    sizes = GAMES[name].sizes
    if board is not None and board not in sizes:
        choices = ", ".join(map(str, sizes))
        raise FlipqError(f"{name} has no board of size {board}. Choose --board from {choices}.")
    return GAMES[name](board or sizes[-1])


def require_othello(game: Game, what: str) -> Othello:
    if not isinstance(game, Othello):
        raise FlipqError(f"{what} is particular to Othello and cannot be used with {game.name}.")
    return game


def othello_boards() -> list[Game]:
    """Othello on every board, the largest first."""
    return [Othello(size) for size in reversed(Othello.sizes)]
