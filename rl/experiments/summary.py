"""A comparison as Markdown: what each arm achieved, and which differences are significant."""

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ..evaluation.statistics import Z95, Estimate, difference, estimate, significant
from ..learning.flags import as_text
from ..support.display import text_table
from .curves import INCIDENTAL, Groups
from .plan import Comparison
from .results import Results, RunResult, Score

HEAD_TO_HEAD = "head to head, less ½"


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
    lengths = defaultdict(set)
    for result in results.values():
        for name, score in result.against_players.items():
            lengths[f"against {_escaped(name)}"].add(score.games)
        for score in result.against_arms.values():
            lengths["head to head"].add(score.games)
    counts = {
        rival: " to ".join(f"{n:,}" for n in sorted({min(games), max(games)})) + " games"
        for rival, games in lengths.items()
    }
    if len(set(counts.values())) == 1:
        return f"{counts.popitem()[1]} each"
    return ", ".join(f"{count} {rival}" for rival, count in counts.items())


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
        rows.append([_escaped(arm), *cells, _verdict(signs, len(by_arm[arm]))])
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
