"""Self-play: many games at once, one move of each at a time. Read `../values/qnetwork.py` next.

A position is always seen by the player to move, so one Q-function plays both colours. A forced pass
is skipped, so the same player sometimes moves twice.
"""

from typing import NamedTuple

import numpy as np

from ..games import Game
from ..support import Floats, Ints
from . import targets
from .agent import Agent
from .exploration import Greed, RandomOpenings
from .opponents import OpponentPool
from .replay import Transitions
from .variants import n_step
from .variants.recorded import RecordedGames, begin_games


class Round(NamedTuple):
    transitions: Transitions
    seats: Ints  # the learner's colour in each game; in self-play it has the other one too
    margins: Ints  # each game's final margin, for that colour
    mean_q: float  # of the moves that were played, for the log


class Ply(NamedTuple):
    """One move in each unfinished game, and the learner's values at the time."""

    games: Ints
    transitions: Transitions
    state_values: Floats  # V(s): by default, max Q(s, a) over the legal moves
    action_values: Floats  # Q(s, a) of the moves that were played


def collect(
    agent: Agent,
    opponents: OpponentPool,
    numbers: Ints,
    rng: np.random.Generator,
    recorded: RecordedGames | None = None,
) -> Round:
    """Play the games with these numbers to their end. No update happens meanwhile."""
    settings = agent.settings
    # By default, every board is at the usual start, and there are no moves to replay.
    boards, to_replay = begin_games(agent.q.game, settings, recorded, numbers, rng)
    openings = RandomOpenings(boards, settings, rng)  # a few random moves first
    greed = Greed(boards, settings, rng)  # in some games, one side prefers to flip many discs
    others = opponents.seat(boards, numbers, rng)  # in self-play, its methods change nothing

    plies: list[Ply] = []
    while len(games := boards.unfinished()):
        positions, movers = boards.positions.take(games, axis=0), boards.turns[games]
        q = agent.q.values(positions)  # (games, squares), and -inf where a move is illegal

        # Choose the moves. Exploration changes which are played, and never the values in `q`.
        if to_replay is None:
            noisy_q = agent.q.with_noise(positions, q, rng)  # `q`, unless it has noisy layers
            moves = agent.explore(positions, greed.with_bonus(games, noisy_q), rng)
            moves = openings.replace(games, others.replace(games, moves))
        else:  # with `--from-games`
            moves = to_replay[:, len(plies)][games]
        boards.play(games, moves)
        others.reply()

        # Colours are +1 and -1, and a finished game's turn is 0. A margin is Black's final lead.
        signs = movers * boards.turns[games]
        rewards = agent.q.rewards(boards.margins[games] * movers)
        after = boards.positions.take(games, axis=0)
        transitions = Transitions.of(positions, moves, rewards, signs, after)

        # A default run has no target network, so its targets come from `q` itself.
        target_q = agent.target.values(positions) if agent.target and settings.td_lambda else q
        state_values = agent.position_value(q, target_q, moves)
        plies.append(Ply(games, transitions, state_values, targets.value_of(target_q, moves)))

    stored = _to_store(agent, *_with_returns(agent, plies)) if plies else Transitions.zeros(0)
    mean_q = np.concatenate([ply.action_values for ply in plies]).mean() if plies else 0
    return Round(stored, others.seats, boards.margins * others.seats, float(mean_q))


def _with_returns(agent: Agent, plies: list[Ply]) -> tuple[Transitions, Ints]:
    """Add each move's λ-return, which is known only once its game has ended.

    These are a default run's targets.
    Returns the transitions, ply by ply, and for each one the row of its game's next move.
    """
    played = Transitions.joined([ply.transitions for ply in plies])
    # Lay the moves out as (plies, games), with zeros after the end of each game.
    shape = len(plies), plies[0].games[-1] + 1
    rewards, state_values, action_values = np.zeros((3, *shape), np.float32)
    signs, moved = np.zeros(shape, np.int8), np.zeros(shape, np.bool_)
    for index, ply in enumerate(plies):
        moved[index][ply.games] = True
    rewards[moved], signs[moved] = played.rewards, played.signs
    state_values[moved] = np.concatenate([ply.state_values for ply in plies])
    action_values[moved] = np.concatenate([ply.action_values for ply in plies])

    gamma, td_lambda = agent.settings.gamma, agent.current_lambda
    returns = targets.lambda_returns(rewards, signs, state_values, action_values, gamma, td_lambda)

    # A game's last move has no next one. It gets some other row, which its sign of 0 cancels.
    game_by_game = (moved.cumsum().reshape(shape) - 1).T[moved.T]  # the rows, in that order
    following = np.empty_like(game_by_game)
    following[game_by_game] = np.roll(game_by_game, -1)
    return played._replace(returns=returns[moved], next_moves=played.moves[following]), following


def _to_store(agent: Agent, played: Transitions, following: Ints) -> Transitions:
    """The moves as they were played, and by default a few *traps*.

    A trap is a move, played or not, after which one reply takes every disc. Its target is -1.
    """
    settings = agent.settings
    stored = agent.remember(played, following)
    if settings.n_step > 1:
        stored = n_step.extend(stored, played, following, settings.n_step, settings.gamma)
    if settings.traps:
        stored = Transitions.joined([stored, find_traps(agent.q.game, played, settings.gamma)])
    return stored


def find_traps(game: Game, played: Transitions, gamma: float) -> Transitions:
    """A transition for each move from these positions that lets a reply win by the most.

    Good Othello keeps few discs, and now and then a reply can take them all. Self-play meets that
    once in a thousand games, too seldom to learn from. Looking at every move finds forty times as
    many.
    """
    positions = played.positions[game.exposed(played.positions)]
    parents, moves, after = game.expand(positions)

    answered = np.flatnonzero(after.signs == -1)
    answers, _, replies = game.expand(after.positions[answered])
    fatal = np.unique(answered[answers[replies.margins == game.max_margin]])

    # The next position's value is known to be 1, so each move is stored as if it ended the game.
    zeros = np.zeros(len(fatal), np.float32)
    rewards = targets.backup(zeros, after.signs[fatal], zeros + 1, gamma)
    ends = np.zeros(len(fatal), np.int8)
    return Transitions.of(
        positions[parents[fatal]], moves[fatal], rewards, ends, after.positions[fatal]
    )
