"""Measuring a comparison's finished runs: against the solver, fixed players and each other."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ..evaluation.grade import Grade, grade
from ..evaluation.match import match
from ..learning.settings import MAX_SEED
from ..roster import load_player
from ..runs.metrics import csv_bytes
from ..storage.run_folder import RunFolder
from ..storage.tensorfile import describe
from ..support.errors import FlipqError
from ..support.progress import working
from .curves import Groups, informative_opponents
from .plan import Comparison

YARDSTICK = "minimax:3"
MATCH_SEED_OFFSET = 1000  # so that the openings differ from those of the run's own evaluations
log = logging.getLogger(__name__)


class Score(NamedTuple):
    score: float
    low: float
    high: float
    games: int = 0

    def mirrored(self) -> "Score":
        """The same result from the other player's view."""
        return Score(1 - self.score, 1 - self.high, 1 - self.low, self.games)


@dataclass
class RunResult:
    """What one run achieved."""

    games: int
    seconds: float
    unseen: float | None = None
    grade: Grade | None = None
    ungraded: str = ""  # why there is no grade
    against_players: dict[str, Score] = field(default_factory=dict)
    against_arms: dict[str, Score] = field(default_factory=dict)  # their runs of the same seed


Results = dict[tuple[str, int], RunResult]  # by arm and seed
# Calls a function of an arm and a seed for every run, and yields (run, result) as each finishes.
ForEachRun = Callable[[Comparison, Callable[[str, int], Any]], Iterator[Any]]


def measure_all(plan: Comparison, groups: Groups, for_each_run: ForEachRun) -> Results:
    watched = {
        run.label(name): name
        for run, *_ in groups.values()
        for name in run.config.settings.eval_opponent
    }
    players = {YARDSTICK: YARDSTICK} | {
        label: watched[label] for label in informative_opponents(watched)
    }
    results: Results = {}
    with working("Grading and playing matches", len(plan.runs())) as job:
        for run, result in for_each_run(plan, partial(_measure, plan, players)):
            results[run] = result
            job.done += 1

    for (arm, seed), result in results.items():
        unseen = groups[arm][plan.seeds.index(seed)].points("table/unseen", "games")
        result.unseen = float(unseen[-1, 1]) if len(unseen) else None
        for other, score in result.against_arms.items():
            results[other, seed].against_arms.setdefault(arm, score.mirrored())
    for reason in {result.ungraded for result in results.values()} - {""}:
        log.warning(f"The runs are not graded. {reason}")
    return results


def _measure(plan: Comparison, players: dict[str, str], arm: str, seed: int) -> RunResult:
    """Measure one run. Each pair of arms meets once, so it plays only the arms listed before it."""
    path = plan.run_path(arm, seed)
    progress = describe(RunFolder(path).checkpoint).progress
    result, player = RunResult(progress.games, progress.seconds), load_player(path)
    try:
        result.grade = grade(player)
    except FlipqError as error:  # a game that the solver does not know
        result.ungraded = str(error)

    def play(rival: str | Path) -> Score:
        match_seed = (seed + MATCH_SEED_OFFSET) % MAX_SEED
        played = match(player, rival, games=plan.match_games, seed=match_seed)
        return Score(played.score, *played.ci95, played.games)

    earlier = list(plan.arms)[: list(plan.arms).index(arm)]
    result.against_players = {label: play(name) for label, name in players.items()}
    result.against_arms = {other: play(plan.run_path(other, seed)) for other in earlier}
    return result


def as_rows(plan: Comparison, results: Results) -> list[dict[str, object]]:
    return [_row(plan, arm, seed, results[arm, seed]) for arm in plan.arms for seed in plan.seeds]


def as_csv(rows: list[dict[str, object]]) -> bytes:
    # The quote keeps a spreadsheet from running an arm's name as a formula.
    quoted = [
        row | {"arm": f"'{row['arm']}"} if str(row["arm"]).lstrip()[0] in "=+-@" else row
        for row in rows
    ]
    return csv_bytes([list(rows[0]), *(row.values() for row in quoted)])


def _row(plan: Comparison, arm: str, seed: int, result: RunResult) -> dict[str, object]:
    graded = result.grade
    row: dict[str, object] = {
        "arm": arm,
        "seed": seed,
        "games": result.games,
        "seconds": round(result.seconds, 1),
        "accuracy": graded and graded.accuracy,
        "discs_lost": graded and graded.discs_lost,
        "worst_as_black": graded and graded.worst_as_black and graded.worst_as_black.margin,
        "worst_as_white": graded and graded.worst_as_white and graded.worst_as_white.margin,
        "unseen": result.unseen,
    }
    players = [(name, "player", score) for name, score in result.against_players.items()]
    arms = [(other, "arm", result.against_arms.get(other)) for other in plan.arms]
    matches, games = [players[0], *arms, *players[1:]], dict[str, object]()
    reserved = {name + ending for name, _, _ in matches for ending in ("_low", "_high")}
    for name, kind, score in matches:
        # No match may take another's column, as `lr_low` would take one of `lr`'s.
        clashes = name in reserved or (kind == "player" and name in plan.arms)
        while clashes:
            name = f"{name} ({kind})"
            clashes = any(name == other for other, _, _ in matches)
        columns = f"vs_{name}", f"vs_{name}_low", f"vs_{name}_high"
        row |= dict(zip(columns, score or (None, None, None), strict=False))
        games[f"games_vs_{name}"] = score and score.games
    return row | games
