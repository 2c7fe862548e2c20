"""The contract of a player: a legal move in every position, and no chance but the turn's."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...games import RESIGN, Boards, Game
from ...learning.guards import described
from ...players.base import Player, Turn, ValuePlayer
from ...records import square_name, square_names
from ...support import Ints
from .verdict import Failure, Verdict, drawn

GAMES = 3  # random ones, in whose positions it is asked to move


def check_player(player: Player, game: Game, verdict: Verdict) -> None:
    turns = list(_turns(game, 1 if player.one_at_a_time else GAMES))
    if verdict.run("legal moves", _legal(player, turns)):
        verdict.run("the same moves again", _repeats(player, turns))
    if isinstance(player, ValuePlayer):
        verdict.run("the values", _values(player, turns))


def _turns(game: Game, games: int) -> Iterator[Turn]:
    boards, rng = Boards(game, games), np.random.default_rng(0)
    while len(going := boards.unfinished()):
        yield Turn(game, boards.positions[going], rng, boards.history[going])
        boards.play(going, game.random_moves(boards.positions[going], rng))


def _choose(player: Player, turn: Turn, seed: int) -> Ints:
    fresh = replace(turn, positions=turn.positions.copy(), rng=np.random.default_rng(seed))
    return player.choose(fresh)


def _legal(player: Player, turns: list[Turn]) -> Iterator[Failure]:
    for turn in turns:
        result, game, rows = _choose(player, turn, 0), turn.game, len(turn.positions)
        moves = np.asarray(result)
        if moves.shape != (rows,) or moves.dtype.kind not in "iu":
            slip = "`choose` is given many positions, and returns one whole number for each."
            actual = f"{described(result)} ({moves.dtype})"
            yield Failure(slip, expected=f"the shape ({rows},)", actual=actual)
            return
        for position, legal, move in zip(turn.positions, turn.legal, moves.tolist(), strict=True):
            if move != RESIGN and move not in (options := np.flatnonzero(legal).tolist()):
                slip = "a move is columns × row + column, and must be true in `turn.legal`."
                expected, name = f"one of {square_names(game, options)}", _name(game, move)
                yield Failure(slip, drawn(game, position), name, expected, name)
                return


def _repeats(player: Player, turns: list[Turn]) -> Iterator[Failure]:
    """A deterministic player must not depend on the seed either."""
    slip = "take all chance from `turn.rng`, so that a seed repeats a match."
    if player.deterministic:
        slip = "it says `deterministic = True`, but its move changes. A match relies on that."
    seeds = 0, int(player.deterministic)
    first, second = ([np.asarray(_choose(player, turn, s)) for turn in turns] for s in seeds)
    for turn, before, after in zip(turns, first, second, strict=True):
        for row in np.flatnonzero(before != after)[:1]:
            names = [_name(turn.game, int(moves[row])) for moves in (before, after)]
            board = drawn(turn.game, turn.positions[row])
            yield Failure(slip, board, names[1], names[0], names[1])
            return


def _values(player: ValuePlayer, turns: list[Turn]) -> Iterator[Failure]:
    slip = "`values` is (batch, squares): a number for each legal move, and -inf for the others."
    for turn in turns:
        values, legal = player.values(turn.positions.copy()), turn.legal
        if np.shape(values) != legal.shape:
            shape = f"the shape {legal.shape}"
            yield Failure(slip, expected=shape, actual=described(values))
            return
        for row, move in np.argwhere(np.where(legal, ~np.isfinite(values), values != -np.inf))[:1]:
            board, name = drawn(turn.game, turn.positions[row], move), _name(turn.game, move)
            expected = "a number" if legal[row, move] else "-inf"
            yield Failure(slip, board, name, expected, str(values[row, move]))
            return


def _name(game: Game, move: int) -> str:
    return square_name(game, move) if 0 <= move < game.squares else str(move)
