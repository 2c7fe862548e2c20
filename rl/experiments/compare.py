"""Training several arms under one budget, on several seeds, and measuring them alike."""

import itertools
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..api import grade, match, train
from ..errors import FlipqError, require_range
from ..recipes import Flags, resolve
from ..roster.lookup import common_game, opened
from ..runs.metrics import csv_bytes, read_rows
from ..storage.atomic import write_atomically
from ..storage.folder import RunFolder
from ..storage.tensorfile import FORMAT_VERSION, blaming, describe, require_known_version

DEFAULT_ARMS: dict[str, Flags] = {
    "table": {"agent": "tabular"},
    "textbook": {"agent": "dqn", "recipe": "textbook"},
    "dqn": {"agent": "dqn"},
}
YARDSTICK = "minimax:3"
MAX_ARMS, MAX_SEEDS = 12, 100
SHARED_BY_ALL_ARMS = ("game", "board", "games", "minutes", "seed", "devices", "nodes")

Result = dict[str, str | float]


@dataclass(frozen=True)
class Comparison:
    folder: Path
    arms: dict[str, Flags]
    shared: Flags  # the game, board and budget
    seeds: range
    match_games: int = 400

    def run_path(self, arm: str, seed: int) -> Path:
        return self.folder / arm / f"seed-{seed}"

    def flags(self, arm: str, seed: int) -> Flags:
        return self.arms[arm] | self.shared | {"seed": seed}


def compare(plan: Comparison, say: Callable[[str], None]) -> list[Result]:
    """Train what is not finished yet, then write and return a row for each arm and seed."""
    _check(plan)
    with RunFolder(plan.folder).locked():
        _claim(plan)
        for seed, arm in itertools.product(plan.seeds, plan.arms):
            path = plan.run_path(arm, seed)
            resume = RunFolder(path).holds_run()
            say(f"{'Resuming' if resume else 'Training'} {arm}, seed {seed}")
            train(path, resume=resume, **plan.flags(arm, seed))
        say("Grading and playing matches")
        results = [_measure(plan, arm, seed) for arm in plan.arms for seed in plan.seeds]
        rows = [list(results[0]), *(result.values() for result in results)]
        write_atomically(plan.folder / "results.csv", csv_bytes(rows))
    return results


def _check(plan: Comparison) -> None:
    """Refuse a bad arm now, not after the others have trained."""
    require_range("The number of arms", len(plan.arms), 1, MAX_ARMS)
    require_range("--seeds", len(plan.seeds), 1, MAX_SEEDS)
    require_range("--match-games", plan.match_games, 2, 100_000)
    game = common_game([], plan.shared["game"], plan.shared["board"])
    for arm, flags in plan.arms.items():
        if not re.fullmatch(r"\w[\w+-]{0,39}", arm):
            raise FlipqError(f"The arm name {arm!r} must be up to 40 letters, digits, _, + or -.")
        if shared := [name for name in SHARED_BY_ALL_ARMS if name in flags]:
            raise FlipqError(f"Arm {arm} sets --{shared[0]}, which all arms must share.")
        settings = resolve(plan.flags(arm, plan.seeds[-1]))
        with opened([*settings.eval_opponent, *filter(None, [settings.opponent])], game):
            pass


def _claim(plan: Comparison) -> None:
    """A folder holds one comparison, so that its runs always have the same budget."""
    path = plan.folder / "comparison.json"
    recorded = {"shared": plan.shared, "arms": plan.arms}
    if path.exists():
        with blaming(path):
            before = json.loads(path.read_bytes())
            require_known_version(path, int(before["format_version"]))
            recorded["arms"] = before["arms"] | plan.arms
            if before["shared"] != plan.shared or recorded["arms"] != plan.arms | before["arms"]:
                raise FlipqError(
                    f"{plan.folder} holds a comparison with another board, budget or arms. "
                    "Pass another --out."
                )
    write_atomically(
        path, json.dumps({"format_version": FORMAT_VERSION, **recorded}, indent=2).encode()
    )


def _measure(plan: Comparison, arm: str, seed: int) -> Result:
    folder = RunFolder(plan.run_path(arm, seed))
    progress, marks = describe(folder.checkpoint).progress, grade(folder.path)
    unseen = [row.value for row in read_rows(folder.metrics) if row.metric == "table/unseen"]
    result: Result = {
        "arm": arm,
        "seed": seed,
        "games": progress.games,
        "seconds": round(progress.seconds, 1),
        "accuracy": marks.accuracy,
        "discs_lost": marks.discs_lost,
        "worst_as_black": marks.worst_as_black.margin if marks.worst_as_black else "",
        "worst_as_white": marks.worst_as_white.margin if marks.worst_as_white else "",
        "unseen": unseen[-1] if unseen else "",
    }
    rivals: dict[str, str | Path] = {YARDSTICK: YARDSTICK}
    rivals |= {other: plan.run_path(other, seed) for other in plan.arms}
    for name, rival in rivals.items():
        # Another seed than the run's own evaluations, so other openings.
        played = (
            None
            if name == arm
            else match(folder.path, rival, games=plan.match_games, seed=seed + 1000)
        )
        cells = (played.score, *played.ci95) if played else ("", "", "")
        result |= dict(zip([f"vs_{name}", f"vs_{name}_low", f"vs_{name}_high"], cells, strict=True))
    return result
