"""What a player makes of given positions, and what the solver knows of them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Positions
from ..errors import FlipqError
from ..games import Game, require_othello
from ..games.base import swap
from ..games.boards import RESIGN
from ..players.base import Player, Turn, ValuePlayer, ask
from ..players.perfect import Solver, require_solvable
from ..records.notation import square_name
from ..records.obf import Problem

AT_ONCE = 8192
SLOW_FROM = 14  # empties at which a solution is worth showing as soon as it is found


class Verdict(NamedTuple):
    move: str | None  # a square or "pass"; None when the game is over
    values: Floats | None = None
    score: int | None = None


def opinions(player: Player, turn: Turn, valued: bool = True) -> tuple[Ints, Floats | None]:
    """The player's moves, and its values if it has any and they are wanted."""
    if not (valued and isinstance(player, ValuePlayer)):
        return ask(player, turn), None
    values = player.values(turn.positions)
    return values.argmax(axis=1), values


def move_name(game: Game, move: int) -> str:
    return "resign" if move == RESIGN else square_name(game, move)


def analyze(
    players: Mapping[Game, Player],
    problems: Sequence[Problem],
    rng: np.random.Generator,
    valued: bool = True,
) -> Iterator[Verdict]:
    """A verdict on each position, from the player for its board."""
    for start in range(0, len(problems), AT_ONCE):
        part = problems[start : start + AT_ONCE]
        verdicts: dict[int, Verdict] = {}
        for game, indices, positions in _by_game(part):
            playable = game.legal_bits(positions) != 0
            passing = game.legal_bits(swap(positions)) != 0
            for index, must_pass in zip(indices[~playable], passing[~playable], strict=True):
                verdicts[index] = Verdict("pass" if must_pass else None)
            if playable.any():
                moves, values = opinions(
                    players[game], Turn(game, positions[playable], rng), valued
                )
                for row, index in enumerate(indices[playable]):
                    own = None if values is None else values[row]
                    verdicts[index] = Verdict(move_name(game, moves[row]), own)
        yield from (verdicts[index] for index in range(len(part)))


def solve(problems: Sequence[Problem]) -> Iterator[Verdict]:
    """A best move and the exact score of each position. One past the limit refuses them all."""
    for problem in problems:
        try:
            require_solvable(problem.game, problem.position)
        except FlipqError as error:
            raise FlipqError(f"line {problem.line}: {error}") from None
    solvers = {game: Solver(require_othello(game, "solve")) for game, _, _ in _by_game(problems)}
    rng, start = np.random.default_rng(0), 0
    for end, problem in enumerate(problems, 1):
        if (
            end in (len(problems), start + AT_ONCE)
            or problem.game.empties(problem.position)[0] >= SLOW_FROM
        ):
            part, start = problems[start:end], end
            scores = np.zeros(len(part), np.int64)
            for game, indices, positions in _by_game(part):
                scores[indices] = solvers[game].scores(positions)
            for verdict, score in zip(
                analyze(solvers, part, rng, valued=False), scores.tolist(), strict=True
            ):
                yield Verdict(verdict.move, score=score)


def _by_game(problems: Sequence[Problem]) -> Iterator[tuple[Game, Ints, Positions]]:
    groups: defaultdict[Game, list[int]] = defaultdict(list)
    for index, problem in enumerate(problems):
        groups[problem.game].append(index)
    for game, indices in groups.items():
        yield game, np.array(indices), np.vstack([problems[index].position for index in indices])
