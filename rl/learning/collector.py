"""Playing a round of games in lockstep, with one batch of Q-values a ply."""

from typing import NamedTuple

import numpy as np

from ..arrays import Ints
from ..games.boards import BLACK, WHITE, Boards
from ..players.base import Player, take_turn
from . import targets
from .agent import Agent
from .exploration import Explorer
from .replay import Transitions


class Round(NamedTuple):
    transitions: Transitions  # ply by ply
    seats: Ints  # the learner's colour in each game; in self-play it has the other one too
    margins: Ints  # for that colour


def collect(
    agent: Agent, opponent: Player | None, numbers: Ints, epsilon: float, rng: np.random.Generator
) -> Round:
    """Play the games with these numbers to their end. The learner is Black in the even ones."""
    game, settings, count = agent.q.game, agent.q.settings, len(numbers)
    boards, explorer = Boards(game, count), Explorer(settings, epsilon, count, rng)
    seats = np.where(numbers % 2 == 0, BLACK, WHITE)
    plies: list[Transitions] = []
    rewards, best, taken = np.zeros((3, game.squares, count), np.float32)
    signs, played = np.zeros((2, game.squares, count), np.int8)

    def let_opponent_reply() -> None:
        """Its moves are part of the learner's step, whose sign is then +1."""
        while opponent and len(waiting := np.flatnonzero(boards.turns == -seats)):
            take_turn(opponent, boards, waiting, rng)

    let_opponent_reply()
    while len(games := boards.unfinished()):
        positions, movers = boards.positions.take(games, axis=0), boards.turns[games]
        q = agent.q.values(positions)
        moves = explorer.moves(boards, games, q)
        boards.play(games, moves)
        let_opponent_reply()

        reward = agent.q.rewards(boards.margins[games] * movers)
        sign, after = movers * boards.turns[games], boards.positions.take(games, axis=0)
        judge = agent.target.values(positions) if agent.target and settings.td_lambda else q
        now = len(plies), games
        rewards[now], signs[now], played[now] = reward, sign, True
        best[now], taken[now] = targets.best_value(q, judge), targets.value_of(judge, moves)
        plies.append(Transitions(positions, moves, reward, sign, after, returns=reward))

    # Only now that the games are over can their returns be worked out, backwards.
    used = slice(len(plies))
    returns = targets.lambda_returns(
        rewards[used], signs[used], best[used], taken[used], settings.gamma, settings.td_lambda
    )
    columns = zip(Transitions.zeros(0), *plies, strict=True)
    transitions = Transitions._make(map(np.concatenate, columns))
    return Round(
        transitions._replace(returns=returns[played[used] != 0]),
        seats,
        boards.margins * seats,
    )
