"""The 4x4 experiments of harada4atsushi/reversi, the table learner that flipq extends.

Each is measured twice: as its author did, by counting results while the table learns, and then
frozen, in a yardstick match. They use the collector, replay and agent of every other run.
"""

from dataclasses import dataclass

import numpy as np

from ..evaluation.match import Tally, play_match
from ..games import make_game
from ..learning import schedules
from ..learning.collector import collect
from ..learning.replay import Replay
from ..learning.tabular import TabularAgent
from ..players.learned import Learned
from ..recipes import resolve
from ..roster.lookup import make_player
from ..values.qtable import Table

FROZEN_GAMES = 600


@dataclass(frozen=True)
class Experiment:
    title: str
    opponent: str | None  # None is self-play
    published: Tally
    goes_on: bool = False  # from the self-play table, with ε = 0


SELF_PLAY = Experiment(
    "two tables against each other", None, Tally(wins=4426, draws=932, losses=4642)
)
EXPERIMENTS = (
    Experiment("learning against naive", "naive", Tally(wins=642, draws=75, losses=283)),
    Experiment("learning against random", "random", Tally(wins=5381, draws=781, losses=3838)),
    SELF_PLAY,
    Experiment(
        "then against minimax:3", "minimax:3", Tally(wins=499, draws=15, losses=86), goes_on=True
    ),
    Experiment("then against random", "random", Tally(wins=600, draws=0, losses=0), goes_on=True),
)


@dataclass(frozen=True)
class Outcome:
    learning: Tally  # the games that it learned from
    frozen: Tally | None  # afterwards, greedy and not learning, from paired 2-ply openings
    distinct_games: int  # among those that it learned from


def rerun(seed: int, scale: float = 1.0) -> dict[Experiment, Outcome]:
    """Every experiment on one seed, with `scale` times its published number of games."""
    game = make_game("othello", 4)
    settings = resolve({"recipe": "classic", "seed": seed, "table_mb": 4})
    self_taught, outcomes = Table(game, settings), {}
    for number, experiment in enumerate(EXPERIMENTS):
        table = self_taught if experiment is SELF_PLAY else Table(game, settings)
        if experiment.goes_on:
            table.restore(self_taught.state())
        agent, replay, progress = TabularAgent(table), Replay(game, settings), schedules.Progress()
        opponent = make_player(experiment.opponent, game) if experiment.opponent else None
        rng, margins, lines = np.random.default_rng([seed, number]), [], set()
        for played in range(max(2, round(scale * experiment.published.games))):
            epsilon = 0.0 if experiment.goes_on else schedules.epsilon(settings, progress)
            games = collect(agent, opponent, np.array([played]), epsilon, rng)
            replay.add(games.transitions)
            for batch in replay.batches(rng):
                agent.learn(batch, settings.lr)
            # In self-play one table stands for two, each of which counted only its own moves.
            progress.moves += len(games.transitions.moves) // (1 if opponent else 2)
            margins.append(games.margins[0])
            lines.add(games.transitions.next_positions.tobytes())
        frozen = (
            play_match(game, Learned(table), opponent, FROZEN_GAMES, seed=seed)
            if opponent
            else None
        )
        outcomes[experiment] = Outcome(Tally.of(np.array(margins)), frozen, len(lines))
    return outcomes
