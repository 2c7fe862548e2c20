"""Playing a round of games in lockstep, with one batch of Q-values a ply."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..games.boards import BLACK, WHITE, Boards
from ..players.base import Player, take_turn
from . import targets
from .agent import Agent
from .exploration import Variety
from .replay import Transitions


class Round(NamedTuple):
    transitions: Transitions  # ply by ply
    seats: Ints  # the learner's colour in each game; in self-play it has the other one too
    margins: Ints  # for that colour


class Ply(NamedTuple):
    """A move in each of some games, and what the learner thought as it made it."""

    games: Ints
    rows: Transitions
    worths: Floats  # of the positions
    taken: Floats  # Q(s, a) of the moves


def collect(
    agent: Agent, opponent: Player | None, numbers: Ints, rng: np.random.Generator
) -> Round:
    """Play the games with these numbers to their end. The learner is Black in the even ones."""
    game, settings = agent.q.game, agent.settings
    boards = Boards(game, len(numbers))
    variety = Variety(boards, settings.opening_plies, settings.greed, rng)
    seats = np.where(numbers % 2 == 0, BLACK, WHITE)

    def let_opponent_reply() -> None:
        """Its moves are part of the learner's step, whose sign is then +1."""
        while opponent and len(waiting := np.flatnonzero(boards.turns == -seats)):
            take_turn(opponent, boards, waiting, rng)

    plies = []
    let_opponent_reply()
    while len(games := boards.unfinished()):
        positions = boards.positions.take(games, axis=0)
        movers = boards.turns[games]

        q = agent.q.values(positions)
        moves = agent.explore(positions, variety.with_greed(games, q), rng)
        moves = variety.with_openings(games, moves)
        boards.play(games, moves)
        let_opponent_reply()

        rewards = agent.q.rewards(boards.margins[games] * movers)
        signs = movers * boards.turns[games]
        rows = Transitions.of(
            positions, moves, rewards, signs, boards.positions.take(games, axis=0)
        )
        judge = agent.target.values(positions) if agent.target and settings.td_lambda else q
        worths = agent.position_value(q, judge, moves)
        plies.append(Ply(games, rows, worths, targets.value_of(judge, moves)))

    return Round(_looking_back(agent, plies), seats, boards.margins * seats)


def _looking_back(agent: Agent, plies: list[Ply]) -> Transitions:
    """The moves of finished games, with what only their sequel can tell."""
    if not plies:
        return Transitions.zeros(0)
    rows = Transitions.joined([ply.rows for ply in plies])
    worths = np.concatenate([ply.worths for ply in plies], dtype=np.float32)
    taken = np.concatenate([ply.taken for ply in plies])

    # For each row, the row of the next move in the same game.
    game_by_game = np.argsort(np.concatenate([ply.games for ply in plies]), kind="stable")
    following = np.empty_like(game_by_game)
    following[game_by_game] = np.roll(game_by_game, -1)

    gamma, td_lambda = agent.settings.gamma, agent.settings.td_lambda
    returns = targets.lambda_returns(
        rows.rewards, rows.signs, following, worths, taken, gamma, td_lambda
    )
    rows = rows._replace(returns=returns, next_moves=rows.moves[following])
    return agent.remember(rows, following)
