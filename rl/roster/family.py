"""What a family of players, named as KIND:ARGUMENT, tells the roster."""

from collections.abc import Callable
from dataclasses import dataclass

from ..errors import FlipqError
from ..games import Game
from ..players.base import Player
from ..values.qfunction import QFunction

Loader = Callable[[str], QFunction]  # the values in a run, an export or `pretrained`


@dataclass(frozen=True)
class Family:
    usage: str  # such as "minimax:D"
    build: Callable[[Game, str | None, Loader], Player]  # given what follows the colon, if any
    inner: Callable[[str], str] = lambda argument: ""  # the argument's end, if it names values
    anchored: Callable[[str], str] = lambda argument: argument  # with other paths made absolute


def whole_number(what: str, text: str | None, limit: int) -> int:
    """A depth or a level. `what` starts the refusal: "The depth in minimax:0"."""
    if text not in [str(number) for number in range(1, limit + 1)]:
        raise FlipqError(f"{what} must be a whole number from 1 to {limit}.")
    return int(str(text))
