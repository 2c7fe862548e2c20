"""The games. The reward is not here: see `rewards` in `../values/qfunction.py`.

base.py             `Game`, the contract that every game keeps
othello.py          Othello, and whether the compiled rules apply to a variant of it
tictactoe.py        a second game, in plain NumPy
boards.py           many games in progress, with their colours and results
symmetry.py         turning and mirroring positions and moves
tree.py             walking the game tree: minimax, perft, and every position of a small game
bitboard.py         sets of squares as bits
othello_kernels.py  Othello's rules, compiled
"""

from ..support import usercode
from ..support.errors import FlipqError, whole
from .base import Game, Step, Symmetry, as_batch, distinct, swap
from .boards import BLACK, COLOUR_NAMES, NO_MOVE, OVER, RESIGN, WHITE, Boards
from .othello import Othello, check_rules, has_compiled_rules
from .symmetry import transform, transform_moves
from .tictactoe import TicTacToe
from .tree import Negamax, levels

__all__ = ["GAMES", "Game", "Othello", "Step", "Symmetry", "TicTacToe", "make_game"]
__all__ += ["BLACK", "COLOUR_NAMES", "NO_MOVE", "OVER", "RESIGN", "WHITE", "Boards"]
__all__ += ["as_batch", "check_rules", "distinct", "has_compiled_rules", "swap"]
__all__ += ["Negamax", "levels", "transform", "transform_moves"]

GAMES: usercode.Registry = {
    "othello": Othello,
    "tictactoe": TicTacToe,
}
USUAL_GAME = "othello"

GameName = str | type[Game] | Game


def make_game(name: GameName = USUAL_GAME, board: int | None = None) -> Game:
    """A game on a board of this size; the last that it declares by default."""
    kind = find_game(type(name) if isinstance(name, Game) else name).load()
    if isinstance(name, Game) and board in (None, name.size):
        return name
    if not getattr(kind, "sizes", ()):
        raise FlipqError(f"{kind.__name__} must declare its boards, such as sizes = (8,).")
    size: int = kind.sizes[-1] if board is None else whole("--board", board)
    if size not in kind.sizes:
        choices = ", ".join(map(str, kind.sizes))
        raise FlipqError(f"{kind.name} has no board of size {size}. Choose --board from {choices}.")
    game: Game = usercode.call(kind, [size], [])
    return game


def make_games(name: GameName = USUAL_GAME, board: int | None = None) -> list[Game]:
    """The game on each board that these leave open, the last that it declares first."""
    game = make_game(name, board)
    if board is not None or isinstance(name, Game):
        return [game]
    return [make_game(game, size) for size in reversed(game.sizes)]


def find_game(choice: object) -> usercode.Component:
    rules = usercode.find(GAMES, choice, "--game", Game)
    if not (isinstance(rules.source, type) and issubclass(rules.source, Game)):
        raise FlipqError(f"{usercode.short(rules.name)} must be a subclass of Game.")
    return rules


def require_othello(game: Game, what: str) -> Othello:
    """Refuse any other game, and any variant of Othello."""
    if not (isinstance(game, Othello) and has_compiled_rules(game)):
        raise FlipqError(f"{what} is particular to Othello and cannot be used with {game.name}.")
    return game
