"""A comparison's results: measuring its finished runs, and reporting them as CSV and Markdown."""

import math
import re
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ..evaluation.grade import Grade, grade
from ..evaluation.match import match
from ..evaluation.statistics import SIGNIFICANCE, Z95, Estimate, difference, estimate, significant
from ..learning.flags import as_text
from ..learning.settings import MAX_SEED
from ..roster import load_player
from ..runs.metrics import csv_bytes
from ..storage.run_folder import Config, RunFolder
from ..storage.tensorfile import describe
from ..support import FlipqError, log, text_table, working
from .curves import INCIDENTAL, Groups, informative_opponents
from .plan import Comparison

YARDSTICK = "minimax:3"
HEAD_TO_HEAD = "head to head, less ½"
MATCH_SEED_OFFSET = 1000  # so that the openings differ from those of the run's own evaluations


class Score(NamedTuple):
    score: float
    low: float
    high: float
    games: int = 0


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


def measure_all(
    plan: Comparison, configs: list[Config], groups: Groups, for_each_run: ForEachRun
) -> Results:
    """The opponents are those of the arms' `configs`. A stored one could name any program."""
    watched = {c.labels.get(name, name): name for c in configs for name in c.settings.eval_opponent}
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
        for other, (score, low, high, games) in result.against_arms.items():
            from_its_view = Score(1 - score, 1 - high, 1 - low, games)
            results[other, seed].against_arms.setdefault(arm, from_its_view)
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


def as_csv(rows: list[dict[str, object]]) -> bytes:
    # The quote keeps a spreadsheet from running an arm's name as a formula.
    quoted = [
        row | {"arm": f"'{row['arm']}"} if str(row["arm"]).lstrip()[0] in "=+-@" else row
        for row in rows
    ]
    return csv_bytes([list(rows[0]), *(row.values() for row in quoted)])


def as_row(plan: Comparison, arm: str, seed: int, result: RunResult) -> dict[str, object]:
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


def markdown(
    plan: Comparison, groups: Groups, results: Results, failures: Iterable[str] = ()
) -> str:
    by_arm = {arm: [results[arm, seed] for seed in plan.seeds] for arm in plan.arms}
    strengths = {arm: _strengths(runs) for arm, runs in by_arm.items()}
    parts = [_introduction(plan, groups, results), _achievements(by_arm, strengths)]
    if len(plan.arms) > 1:
        parts.append(_differences(by_arm, strengths))
    parts += [_definitions(plan, groups), *_other_changes(plan, groups)]
    parts += [f"**Left out.** {_escaped(failure)}" for failure in failures]
    return "\n\n".join(parts) + "\n"


def _strengths(runs: Sequence[RunResult]) -> dict[str, Estimate]:
    strengths = {
        f"against {name}": _mean_score([run.against_players[name] for run in runs])
        for name in runs[0].against_players
    }
    if grades := [run.grade for run in runs if run.grade]:
        accuracies = [graded.accuracy for graded in grades]
        share = statistics.fmean(accuracies)
        sampling = math.sqrt(share * (1 - share) / max(grades[0].decisive, 1))
        strengths["accuracy"] = estimate(accuracies, sampling)
    return strengths


def _mean_score(scores: Sequence[Score]) -> Estimate:
    match_error = statistics.fmean((each.high - each.low) / (2 * Z95) for each in scores)
    return estimate([each.score for each in scores], match_error)


def _introduction(plan: Comparison, groups: Groups, results: Results) -> str:
    game = next(iter(groups.values()))[0].game
    games, minutes = plan.shared.get("games"), plan.shared.get("minutes")
    budget = f"{60 * minutes:g} seconds" if minutes else f"{games:,} games"
    first, last = plan.seeds[0], plan.seeds[-1]
    seeds = f"Means of seeds {first} to {last}, ± their 95% interval."
    return (
        f"{_escaped(game)}, {budget} a run, no search. "
        f"{seeds if last > first else f'Seed {first} alone, so there are no intervals.'}\n"
        f"Matches are from paired random openings, and have {_match_lengths(results)}."
    )


def _match_lengths(results: Results) -> str:
    """Two deterministic players play each opening once, and a small board has few openings."""
    matches = [each for r in results.values() for each in (r.against_players, r.against_arms)]
    games = {score.games for each in matches for score in each.values()}
    return " to ".join(f"{n:,}" for n in sorted({min(games), max(games)})) + " games each"


def _achievements(
    by_arm: dict[str, list[RunResult]], strengths: dict[str, dict[str, Estimate]]
) -> str:
    measures = next(iter(strengths.values()))
    rows = [["arm", "games", "seconds", *map(_escaped, measures)]]
    for arm, runs in by_arm.items():
        games = statistics.fmean(run.games for run in runs)
        seconds = statistics.fmean(run.seconds for run in runs)
        cells = [_cell(each, ".3f") for each in strengths[arm].values()]
        rows.append([_escaped(arm), f"{games:,.0f}", f"{seconds:.1f}", *cells])
    return text_table(rows, markdown=True)


def _differences(
    by_arm: dict[str, list[RunResult]], strengths: dict[str, dict[str, Estimate]]
) -> str:
    baseline, *others = by_arm
    gaps: dict[tuple[str, str], Estimate] = {}
    for arm in others:
        for measure, usual in strengths[baseline].items():
            gaps[arm, measure] = difference(strengths[arm][measure], usual)
        duel = _mean_score([run.against_arms[baseline] for run in by_arm[arm]])
        gaps[arm, HEAD_TO_HEAD] = duel._replace(mean=duel.mean - 0.5)
    real = dict(zip(gaps, significant([gap.p_value for gap in gaps.values()]), strict=True))

    measures = [*strengths[baseline], HEAD_TO_HEAD]
    rows = [[f"less {_escaped(baseline)}", *map(_escaped, measures), "verdict"]]
    for arm in others:
        cells = [_cell(gaps[arm, each], "+.3f", bold=real[arm, each]) for each in measures]
        signs = {gaps[arm, each].mean > 0 for each in measures if real[arm, each]}
        corrected = not signs and any(gaps[arm, each].p_value <= SIGNIFICANCE for each in measures)
        verdict = _verdict(signs, len(by_arm[arm])) + " after Holm's correction" * corrected
        rows.append([_escaped(arm), *cells, verdict])
    return (
        f"{text_table(rows, markdown=True)}\n\n"
        f"**Bold** is beyond the noise: a t-test over seeds, with Holm's correction for all "
        f"{len(gaps)} differences.\nAn interval is for its own difference alone, so it can leave "
        "out 0 and not be bold."
    )


def _verdict(signs: set[bool], seeds: int) -> str:
    """`signs` holds True for a significant gain and False for a significant loss."""
    if seeds == 1:
        return "needs more seeds"
    if len(signs) == 1:
        return "better" if True in signs else "worse"
    return "mixed" if signs else "within noise"


def _definitions(plan: Comparison, groups: Groups) -> str:
    rows = [["arm", "method", "recipe", "flags"]]
    for arm, flags in plan.arms.items():
        config = groups[arm][0].config
        cells = arm, config.method, config.settings.recipe, as_text(flags)
        rows.append(list(map(_escaped, cells)))
    return text_table(rows, markdown=True)


def _other_changes(plan: Comparison, groups: Groups) -> Iterator[str]:
    """For each arm, the settings that its recipe and flags also change."""
    baseline, *others = plan.arms
    usual = groups[baseline][0].config.settings.model_dump(exclude=INCIDENTAL)
    for arm in others:
        own = groups[arm][0].config.settings.model_dump(exclude=INCIDENTAL)
        typed = plan.arms[arm].keys() - {"options"}
        changes = {
            name: own[name] for name in own if own[name] != usual[name] and name not in typed
        }
        if changed := as_text(changes):
            yield _escaped(f"{arm} also differs from {baseline} in: {changed}")


def _cell(value: Estimate, style: str, bold: bool = False) -> str:
    text = format(value.mean, style) + (f" ± {value.half_width:.3f}" if value.freedom else "")
    return f"**{text}**" if bold else text


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", text)
