"""`compare`, as users call it: from arms, grids and a budget to a comparison's plan."""

import itertools
import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..games import USUAL_GAME, make_game
from ..runs.naming import CLASSES, PLAYER_LISTS, named
from ..settings import MAX_SEED, Flags, Settings, flag, merged, parsed
from ..support import usercode
from ..support.errors import FlipqError, require_range, whole
from .comparing import MAX_ARMS, MAX_SEEDS, ComparisonResult, run_comparison
from .plan import USUAL_ARMS, Comparison

USUAL_SECONDS = 30.0
SWITCH_VALUES = ("true", "on", "false", "off")
log = logging.getLogger(__name__)

Grid = tuple[str, Iterable[Any]]  # a setting or an option, and its values


def compare(
    arms: Mapping[str, Flags] | None = None,
    out: str | Path | None = None,
    *,
    grid: Mapping[str, Iterable[Any]] | None = None,
    seeds: int = 3,
    first_seed: int = 0,
    match_games: int = 400,
    seconds: float | None = None,
    jobs: int = 1,
    **settings: Any,
) -> ComparisonResult:
    """Train several arms under one budget, as `flipq compare` does. Each arm is its settings."""
    for name, value in {"arms": arms, "grid": grid}.items():
        if not isinstance(value or {}, Mapping):
            raise FlipqError(f"{name} must be a dict, by name.")
    numbers = whole("--seeds", seeds), whole("--first-seed", first_seed)
    grids, games = list((grid or {}).items()), whole("--match-games", match_games)
    plan = make_plan(arms or {}, grids, settings, out, *numbers, games, seconds)
    require_range("--jobs", whole("--jobs", jobs), 1, 256)
    return run_comparison(plan, log.info, int(jobs))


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
    require_range("--seeds", seeds, 1, MAX_SEEDS)
    require_range("--first-seed", first_seed, 0, MAX_SEED)
    common = _storable(settings)
    game_name = common.pop("game", USUAL_GAME)
    game = make_game(game_name, common.pop("board", None))
    budget = _budget(common.pop("games", None), common.pop("minutes", None), seconds)
    crossed = {str(arm): _storable(flags) for arm, flags in arms.items()}
    crossed = crossed or ({"": {}} if grids else USUAL_ARMS)
    for name, values in grids:
        crossed = _crossed(crossed, name, values)
        require_range("The number of arms", len(crossed), 1, MAX_ARMS)
    return Comparison(
        folder=Path(out or Path("checkpoints", f"compare-{game.columns}x{game.rows}")),
        arms={arm: merged(common, flags) for arm, flags in crossed.items()},
        shared={"game": game_name, "board": game.size, **budget},
        seeds=range(first_seed, first_seed + seeds),
        match_games=match_games,
    )


def _storable(flags: Flags) -> Flags:
    """Checked settings that JSON can hold. A class gets a name, and other names stay as typed."""
    if not isinstance(flags, Mapping):
        raise FlipqError(f"An arm is a dict of settings, such as {{'lr': 0.001}}, not {flags!r}.")
    flags = {"model" if name == "network" else name: _text(value) for name, value in flags.items()}
    flags = {n: v for n, v in flags.items() if v is not None or n not in ("game", "board")}
    objects = {n: v for n, v in flags.items() if n in CLASSES and not isinstance(v, str)}
    players = named({n: v for n, v in flags.items() if n in (*PLAYER_LISTS, "init")}).objects
    if players:
        name = usercode.short(next(iter(players)))
        raise FlipqError(f"compare takes players by name, path or FILE.py:Name, unlike {name}.")
    return parsed(named(objects).flags | {n: v for n, v in flags.items() if n not in objects})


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
