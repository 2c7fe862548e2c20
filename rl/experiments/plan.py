"""A comparison's plan (its arms, seeds and budget), and the file that stores it in its folder."""

import itertools
import json
import logging
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..learning.settings import Flags
from ..support.atomic import write_atomically
from ..support.errors import FlipqError, as_damage

RECORD = "comparison.json"
RECORD_VERSION = 1
USUAL_ARMS: dict[str, Flags] = {
    "table": {"agent": "tabular"},
    "textbook": {"agent": "dqn", "recipe": "textbook"},
    "dqn": {"agent": "dqn"},
}
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Comparison:
    folder: Path
    arms: dict[str, Flags]  # the first is the baseline that the others are compared with
    shared: Flags  # the game, board and budget
    seeds: range
    match_games: int = 400

    def run_path(self, arm: str, seed: int) -> Path:
        return self.folder / folder_name(arm) / f"seed-{seed}"

    def flags(self, arm: str, seed: int) -> Flags:
        """One thread a run, so that a result does not depend on how many run at once."""
        return {"threads": 1} | self.arms[arm] | self.shared | {"seed": seed}

    def runs(self) -> list[tuple[str, int]]:
        """Seed by seed, so that an interrupted comparison has some of every arm."""
        return [(arm, seed) for seed, arm in itertools.product(self.seeds, self.arms)]


def folder_name(arm: str) -> str:
    """The arm's folder name. Characters that a folder name cannot hold are replaced.

    A name that had to be changed or shortened gets a checksum, so that it stays unique.
    """
    safe_name = re.sub(r"[^\w+=,.-]|^[.-]|\.(?!\d)", "_", arm)[:60]
    return arm if safe_name == arm else f"{safe_name}-{zlib.crc32(arm.encode()):08x}"


def arm_of(run: Path) -> str | None:
    """The arm that a run belongs to, if it is in a comparison's folder."""
    path = run.parent.parent / RECORD
    arms = _read(path)["arms"] if path.is_file() else {}
    return next((arm for arm in arms if folder_name(arm) == run.parent.name), None)


def save_plan(plan: Comparison, code: dict[str, int]) -> None:
    """Write the plan to its folder. Raises if the folder holds a different comparison.

    A folder holds one comparison, so that its runs always have the same budget. Arms and seeds may
    be added to it, and an arm whose folder was deleted may start afresh. `code` has a checksum of
    the user's files that each arm uses.
    """
    path = plan.folder / RECORD
    before = _read(path) if path.exists() else {"shared": plan.shared, "arms": {}, "code": {}}
    kept = {
        arm: flags
        for arm, flags in before["arms"].items()
        if (plan.folder / folder_name(arm)).exists()
    }
    arms = json.loads(json.dumps(plan.arms))  # as they would be read back
    changed = [arm for arm in kept if arms.get(arm, kept[arm]) != kept[arm]]
    if changed or (kept and before["shared"] != plan.shared):
        cause = f"arm {changed[0]} had other flags" if changed else json.dumps(before["shared"])
        raise FlipqError(
            f"{plan.folder} holds a comparison with another board, budget or arms ({cause}). "
            "Pass another --out."
        )
    trained = {arm: checksum for arm, checksum in before["code"].items() if arm in kept}
    for arm in code:
        if trained.get(arm, code[arm]) != code[arm]:
            log.warning(
                f"Your code or file has changed since arm {arm} began, and its runs are kept. "
                f"Delete {plan.folder / folder_name(arm)} to train it afresh."
            )
    record = {"shared": plan.shared, "arms": kept | arms, "code": code | trained}
    text = json.dumps({"format_version": RECORD_VERSION, **record}, indent=2)
    write_atomically(path, text.encode())


def _read(path: Path) -> dict[str, Any]:
    with as_damage(path):
        record = json.loads(path.read_bytes())
        if int(record["format_version"]) > RECORD_VERSION:
            raise FlipqError(f"{path} has a format version newer than this flipq's. Upgrade flipq.")
        record.setdefault("code", {})
        return {key: dict(record[key]) for key in ("shared", "arms", "code")}
