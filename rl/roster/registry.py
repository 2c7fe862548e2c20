"""Every kind of player that has a name: plain names in `PLAYERS`, KIND:ARGUMENT in `FAMILIES`."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from ..games import Game, Othello, require_othello
from ..players import minimax, search
from ..players.base import Player, ValuePlayer
from ..players.baselines import Greedy, Naive, Random
from ..players.human import Human
from ..players.levels import TOP_LEVEL, make_level
from ..players.perfect import Solver, perfect
from ..protocols import nboard_client
from ..protocols.gtp_client import GtpPlayer
from ..protocols.process import with_absolute_paths
from ..storage.exports import PRETRAINED
from ..storage.loading import pretrained_values
from ..support.errors import FlipqError
from ..values.qfunction import QFunction

Loader = Callable[[str], QFunction]  # gives the values in a run, an export or `pretrained`
USUAL_DEPTH = 3


@dataclass(frozen=True)
class Family:
    """Players that are named as KIND:ARGUMENT."""

    usage: str  # such as "minimax:D"
    build: Callable[[Game, str | None, Loader], Player]  # given what follows the colon, if any
    inner: Callable[[str], str] = lambda argument: ""  # the argument's end, if that names values
    absolute: Callable[[str], str] = lambda argument: argument  # with its other paths made absolute


def guided_solver(game: Game) -> ValuePlayer:
    """`perfect`. On Othello the shipped values order its moves, loaded once a position needs it."""
    return perfect(game, lambda: pretrained_values(Othello(game.size)))


def othello_solver(game: Game) -> Solver:
    """`perfect` on a board of Othello's, where it can also score a position with no move."""
    return Solver(game, lambda: pretrained_values(game))


def _to_depth(kind: str, make: Callable[[Game, int], Player]) -> Family:
    def build(game: Game, depth: str | None, load: Loader) -> Player:
        if depth is None:
            return make(game, USUAL_DEPTH)
        return make(game, _whole_number(f"The depth in {kind}:{depth}", depth, minimax.MAX_DEPTH))

    return Family(f"{kind}:D", build)


def _search(game: Game, argument: str | None, load: Loader) -> Player:
    limit, _, inner = (argument or "").partition(":")
    name = f"search:{argument or ''}"
    timed = limit.lower().endswith("s") or "." in limit
    seconds = _seconds(name, limit) if timed else None
    depth = None if timed else _whole_number(f"The depth in {name}", limit, search.MAX_DEPTH)
    if not inner:
        raise FlipqError(
            f"{name} needs learned values: search:{limit}:pretrained, or a run or export."
        )
    return search.Search(load(inner), depth, seconds=seconds)


def _level(game: Game, argument: str | None, load: Loader) -> Player:
    level = _whole_number(f"The level in level:{argument or ''}", argument, TOP_LEVEL)
    return make_level(require_othello(game, f"level:{level}"), level, lambda: load(PRETRAINED))


def _gtp(game: Game, command: str | None, load: Loader) -> Player:
    return GtpPlayer(game, command or "")


def _nboard(game: Game, argument: str | None, load: Loader) -> Player:
    depth, _, command = (argument or "").partition(":")
    plies = _whole_number("The depth in nboard:DEPTH:COMMAND", depth, nboard_client.MAX_DEPTH)
    return nboard_client.NBoardPlayer(game, plies, command)


def _absolute_nboard(argument: str) -> str:
    depth, colon, command = argument.partition(":")
    return f"{depth}{colon}{with_absolute_paths(command)}"


def _whole_number(what: str, text: str | None, limit: int) -> int:
    """A depth or a level. `what` starts the message, as in "The depth in minimax:0"."""
    if text not in [str(number) for number in range(1, limit + 1)]:
        raise FlipqError(f"{what} must be a whole number from 1 to {limit}.")
    return int(str(text))


def _seconds(name: str, limit: str) -> float:
    number = re.fullmatch(r"(\d+\.?\d*|\.\d+)(m?)s", limit.lower())
    seconds = float(number[1]) / (1000 if number[2] else 1) if number else 0
    if not search.MIN_SECONDS <= seconds <= search.MAX_SECONDS:
        raise FlipqError(
            f"The time in {name} must be from {search.MIN_SECONDS}s to {search.MAX_SECONDS}s a "
            "move, written like 0.1s."
        )
    return seconds


PLAYERS: dict[str, Callable[[Game], Player]] = {
    "random": lambda game: Random(),
    "naive": lambda game: Naive(),
    "greedy": Greedy,
    "perfect": guided_solver,
    "human": Human,
}
FAMILIES: dict[str, Family] = {
    "minimax": _to_depth("minimax", minimax.minimax),
    "positional": _to_depth("positional", minimax.positional),
    "search": Family("search:D:PLAYER", _search, inner=lambda text: text.partition(":")[2]),
    "level": Family("level:N", _level),
    "gtp": Family("gtp:COMMAND", _gtp, absolute=with_absolute_paths),
    "nboard": Family("nboard:DEPTH:COMMAND", _nboard, absolute=_absolute_nboard),
}
