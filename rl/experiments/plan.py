"""A comparison's plan: making it from arms, grids and a budget, and storing it in its folder."""

import itertools
import json
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..learning.flags import merged, parsed
from ..learning.settings import MAX_SEED, Flags, Settings, flag
from ..support import FlipqError, as_damage, checked_number, require_range, usercode
from ..support.atomic import write_atomically

RECORD = "comparison.json"
RECORD_VERSION = 2
USUAL_ARMS: dict[str, Flags] = {
    "table": {"agent": "tabular"},
    "textbook": {"agent": "dqn", "recipe": "textbook"},
    "dqn": {"agent": "dqn"},
}
USUAL_SECONDS = 30.0
MAX_ARMS, MAX_SEEDS = 32, 100
SWITCH_VALUES = ("true", "on", "false", "off")

Grid = tuple[str, Iterable[Any]]  # a setting or an option, and its values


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


def make_plan(
    arms: Mapping[str, Flags],
    grids: Sequence[Grid],
    settings: Flags,
    out: str | Path | None,
    seeds: int,
    first_seed: int,
    match_games: int,
    seconds: float | None,
) -> Comparison:
    from ..games import USUAL_GAME, make_game  # here, as `plot` needs no Numba

    seeds = checked_number("--seeds", seeds, 1, MAX_SEEDS)
    first_seed = checked_number("--first-seed", first_seed, 0, MAX_SEED)
    common = _storable(settings)
    game_name = common.pop("game", USUAL_GAME)
    game = make_game(game_name, common.pop("board", None))
    budget = _budget(common.pop("games", None), common.pop("minutes", None), seconds)
    crossed = {str(arm): _storable(flags) for arm, flags in arms.items()}
    crossed = crossed or ({"": {}} if grids else USUAL_ARMS)
    for name, values in grids:
        if len(crossed) <= MAX_ARMS:  # or the arms could multiply without bound before the check
            crossed = _crossed(crossed, name, values)
    require_range("The number of arms", len(crossed), 1, MAX_ARMS)
    return Comparison(
        folder=Path(out or Path("checkpoints", f"compare-{game.columns}x{game.rows}")),
        arms={arm: merged(common, flags) for arm, flags in crossed.items()},
        shared={"game": game_name, "board": game.size, **budget},
        seeds=range(first_seed, first_seed + seeds),
        match_games=checked_number("--match-games", match_games, 2, 100_000),
    )


def _storable(flags: Flags) -> Flags:
    """Checked settings that JSON can hold. A class gets a name, and other names stay as typed."""
    from ..runs.configure import PlayerNames, resolved, storable

    if not isinstance(flags, Mapping):
        raise FlipqError(f"An arm is a dict of settings, such as {{'lr': 0.001}}, not {flags!r}.")
    flags = {"model" if name == "network" else name: _text(value) for name, value in flags.items()}
    players = PlayerNames()
    checked = storable(resolved(flags, players))
    if players.objects:
        name = usercode.short(next(iter(players.objects)))
        raise FlipqError(f"compare takes players by name, path or FILE.py:Name, unlike {name}.")
    return checked | parsed({n: v for n, v in flags.items() if isinstance(v, str | list)})


def _text(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_text(each) for each in value]
    return str(value) if isinstance(value, Path) else value


def _budget(games: int | None, minutes: float | None, seconds: float | None) -> Flags:
    if [games, minutes, seconds].count(None) < 2:
        raise FlipqError("Give only one of --games, --minutes and --seconds.")
    if games is not None:
        return {"games": games}
    if seconds is not None:
        require_range("--seconds", seconds, 0.006, 31_536_000)
    return {"minutes": (seconds or USUAL_SECONDS) / 60 if minutes is None else minutes}


def _crossed(arms: dict[str, Flags], name: str, values: Iterable[Any]) -> dict[str, Flags]:
    """Each arm with each of a grid's values."""
    if isinstance(values, str) or not isinstance(values, Iterable) or not (listed := [*values]):
        raise FlipqError(f"The grid of {name} must be a list of values.")
    texts = [getattr(value, "__name__", str(value)) for value in listed]
    grid = f"--grid {name}={','.join(texts)}"
    try:
        points = [_grid_point(name, value) for value in listed]
    except FlipqError as error:
        raise FlipqError(f"{grid}: {error}") from None
    if any(first == second for first, second in itertools.combinations(points, 2)):
        raise FlipqError(f"{grid} has the same value twice.")
    if any(_names(flags) & _names(points[0]) for flags in arms.values()):
        raise FlipqError(f"{grid} sets {name}, and so does an --arm or another grid.")
    return {
        f"{arm},{name}={text}".removeprefix(","): merged(flags, point)
        for arm, flags in arms.items()
        for text, point in zip(texts, points, strict=True)
    }


def _grid_point(name: str, value: Any) -> Flags:
    """A name that is no setting is taken for one of the agent's options."""
    setting = "options" if name == "option" else name.replace("-", "_")
    if setting not in Settings.model_fields:
        return parsed({"options": {name: value}})
    is_switch = Settings.model_fields[setting].annotation is bool
    if is_switch and str(value).lower() not in SWITCH_VALUES:
        raise FlipqError(f"{flag(setting)} is a switch, so its values are on and off.")
    return _storable({setting: value})


def _names(flags: Flags) -> set[str]:
    return flags.keys() - {"options"} | {f"option {name}" for name in flags.get("options", ())}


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


def save_plan(plan: Comparison, code: dict[str, list[int]]) -> None:
    """Write the plan to its folder. Raises if the folder holds a different comparison.

    A folder holds one comparison, so that its runs always have the same budget. Arms and seeds may
    be added to it, and an arm whose folder was deleted may start afresh. `code` has checksums of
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
    trained = {arm: checksums for arm, checksums in before["code"].items() if arm in kept}
    for arm in code:
        if any(old != new for old, new in zip(trained.get(arm, []), code[arm], strict=False)):
            raise FlipqError(
                f"Your code or file has changed since arm {arm} began, so its runs are stale. "
                f"Delete {plan.folder / folder_name(arm)}, or pass another --out."
            )
    record = {"shared": plan.shared, "arms": kept | arms, "code": trained | code}
    text = json.dumps({"format_version": RECORD_VERSION, **record}, indent=2)
    write_atomically(path, text.encode())


def _read(path: Path) -> dict[str, Any]:
    with as_damage(path):
        record = json.loads(path.read_bytes())
        if int(record["format_version"]) > RECORD_VERSION:
            raise FlipqError(f"{path} has a format version newer than this flipq's. Upgrade flipq.")
        if record["format_version"] == 1:  # it had at most one checksum for each arm
            record["code"] = {arm: [one] for arm, one in dict(record.get("code", {})).items()}
        return {key: dict(record[key]) for key in ("shared", "arms", "code")}
