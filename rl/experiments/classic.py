"""The 4x4 experiments of harada4atsushi/reversi, the table learner that flipq extends.

Each is measured twice: as its author did, by counting results while the table learns, and then with
the table frozen, in a standard match. They use the same training loop as every other run.
"""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..evaluation.match import Tally, play_match
from ..games import make_game
from ..learning.loop import Report, Training
from ..learning.opponents import OpponentPool
from ..learning.recipes import recipe
from ..learning.settings import Flags, Settings
from ..learning.tabular import TabularAgent
from ..players.learned import Learned
from ..roster import make_player
from ..runs.configure import configure
from ..support import State, require_range, text_table, working
from ..values.qtable import Table

FROZEN_GAMES = 600
TABLE_ENTRIES = 150_000  # more than 4x4 Othello needs
HEADINGS = ["published", "score", "learning", "score", "distinct games", "frozen score"]
NOTES = """
Counts are wins / losses / draws, and ours are means over the seeds; a score's range is theirs too.
"Learning" counts the games that the table learns from, as the published figures do. "Frozen" is
that table afterwards, greedy, from paired 2-ply openings: 24 games against a deterministic player
and 600 against random. The opponents are fixed, and the table has trained against them.
Published by the author of harada4atsushi/reversi. What still differs here: one table plays both
sides in self-play, updates wait for the end of each game, and minimax handles passes."""


class Experiment(NamedTuple):
    title: str
    opponent: str | None  # None is self-play
    published: Tally  # wins, draws and losses
    from_self_play: bool = False  # start from the self-play table, with ε = 0


EXPERIMENTS = (
    Experiment("learning against naive", "naive", Tally(642, 75, 283)),
    Experiment("learning against random", "random", Tally(5381, 781, 3838)),
    SELF_PLAY := Experiment("two tables against each other", None, Tally(4426, 932, 4642)),
    Experiment("then against minimax:3", "minimax:3", Tally(499, 15, 86), from_self_play=True),
    Experiment("then against random", "random", Tally(600, 0, 0), from_self_play=True),
)


class ClassicResult(NamedTuple):
    learning: Tally  # the games that it learned from
    frozen: Tally | None  # afterwards, greedy and not learning, from paired 2-ply openings
    distinct_games: int  # among those that it learned from


def report(seeds: int, scale: float) -> str:
    """Our results beside the published ones."""
    require_range("--seeds", seeds, 1, 100)
    require_range("--scale", scale, 0.001, 100)
    with working("Rerunning the experiments"):
        reruns = [rerun(seed, scale) for seed in range(seeds)]
    rows = [["experiment", *HEADINGS]]
    for experiment in EXPERIMENTS:
        outcomes = [outcome[experiment] for outcome in reruns]
        learning = [outcome.learning for outcome in outcomes]
        theirs = _mean_counts([experiment.published]), f"{experiment.published.score:.2f}"
        ours = _mean_counts(learning), _spread([tally.score for tally in learning])
        distinct = f"{statistics.mean(outcome.distinct_games for outcome in outcomes):,.0f}"
        frozen = _spread([outcome.frozen.score for outcome in outcomes if outcome.frozen])
        rows.append([experiment.title, *theirs, *ours, distinct, frozen])
    return f"{text_table(rows)}\n{NOTES}"


def _mean_counts(tallies: Sequence[Tally]) -> str:
    columns = zip(*((tally.wins, tally.losses, tally.draws) for tally in tallies), strict=True)
    return " / ".join(f"{statistics.mean(column):,.0f}" for column in columns)


def _spread(values: Sequence[float]) -> str:
    """The mean, with the lowest and the highest."""
    if not values:
        return "-"
    return f"{statistics.mean(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def rerun(seed: int, scale: float = 1.0) -> dict[Experiment, ClassicResult]:
    """Every experiment on one seed, with `scale` times its published number of games."""
    game, outcomes = make_game("othello", 4), {}
    self_play_state: State = {}
    for number, experiment in enumerate(EXPERIMENTS):
        settings = _settings(experiment, len(EXPERIMENTS) * seed + number, scale)
        table = Table(game, settings.values_spec("table"), TABLE_ENTRIES)
        if experiment.from_self_play:
            table.restore(self_play_state)
        opponents = [make_player(experiment.opponent, game)] if experiment.opponent else []
        learning, distinct = _learn(
            Training(TabularAgent(table, settings), OpponentPool(opponents))
        )
        if experiment is SELF_PLAY:
            self_play_state, frozen = table.state(), None
        else:
            frozen = play_match(game, Learned(table), opponents[0], FROZEN_GAMES, seed=seed)
        outcomes[experiment] = ClassicResult(learning, frozen, distinct)
    return outcomes


def _settings(experiment: Experiment, seed: int, scale: float) -> Settings:
    games = max(2, round(scale * experiment.published.games))
    flags: Flags = {"recipe": "classic", "games": games, "seed": seed}
    if experiment.from_self_play:
        flags["epsilon"] = 0
    if experiment is SELF_PLAY:  # the original had two tables, each counting only its own moves
        flags["epsilon_step"] = 2 * recipe("classic").values["epsilon_step"]
    return configure(flags).settings


def _learn(training: Training) -> tuple[Tally, int]:
    """The results of the games that it learns from, and how many of them are distinct."""
    margins, lines = [], set()

    def note(training: Training, report: Report) -> None:
        margins.append(report.games.margins[0])  # a round is one game
        lines.add(report.games.transitions.next_positions.tobytes())

    training.run([note])
    return Tally.of(np.array(margins)), len(lines)
