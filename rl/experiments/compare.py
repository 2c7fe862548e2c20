"""`compare`: training several arms under one budget, on several seeds, and measuring them alike."""

import itertools
import logging
import threading
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..evaluation.isolated import describe_fault
from ..games import USUAL_GAME, make_game
from ..learning.flags import merged, parsed
from ..learning.settings import MAX_SEED, Flags, Settings, flag
from ..roster import opened
from ..runs.configure import CLASSES, PLAYER_LISTS, Setup, configure, named
from ..runs.metrics import read_rows
from ..runs.train import log as run_log
from ..runs.train import train
from ..storage.run_folder import RunFolder
from ..support import usercode
from ..support.atomic import write_atomically
from ..support.errors import FlipqError, TrainingError, require_range, whole
from ..support.progress import Job, working
from ..support.threads import allotted_cores
from . import figure, results, summary
from .curves import Axis, Groups, RunLog, differing
from .plan import USUAL_ARMS, Comparison, save_plan
from .workers import Workers

MAX_ARMS, MAX_SEEDS, MAX_NAME = 32, 100, 80
SHARED_BY_ALL_ARMS = ("game", "board", "games", "minutes", "seed", "devices", "nodes")
FIGURES = ("figure.pdf", "figure.png")
log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class ComparisonResult:
    folder: Path
    markdown: str  # the tables, as in `results.md`
    rows: list[dict[str, object]]  # one for each run, as in `results.csv`
    failed: dict[str, str]  # the arms that were left out, and why

    def _repr_markdown_(self) -> str:
        return self.markdown

    def __repr__(self) -> str:
        return self.markdown


def run_comparison(
    plan: Comparison, say: Callable[[str], None], jobs: int | None = None
) -> ComparisonResult:
    """Train what is not finished yet, and write the figures and tables."""
    setups = _checked(plan)
    processes = _processes(plan, setups, jobs)
    with RunFolder(plan.folder).locked():
        save_plan(plan, {arm: _checksum_of_code(setup) for arm, setup in setups.items()})
        _announce(plan, setups)
        with closing(Workers(processes)) as workers:
            failed = _train_all(plan, workers, say)
            plan = replace(plan, arms={a: f for a, f in plan.arms.items() if a not in failed})
            if not plan.arms:
                raise TrainingError(f"Every arm failed. {next(iter(failed.values()))}")
            groups = _read_runs(plan)
            axis: Axis = "seconds" if "minutes" in plan.shared else "games"
            curves = figure.draw(groups, axis=axis)
            for name in FIGURES:
                curves.save(plan.folder / name)
            measured = results.measure_all(plan, groups, workers)
        rows = results.as_rows(plan, measured)
        write_atomically(plan.folder / "results.csv", results.as_csv(rows))
        text = summary.markdown(plan, groups, measured, failed.values())
        write_atomically(plan.folder / "results.md", text.encode())
    return ComparisonResult(plan.folder, text, rows, failed)


def _checked(plan: Comparison) -> dict[str, Setup]:
    """Check every arm's settings, so that a bad arm fails before any training."""
    require_range("The number of arms", len(plan.arms), 1, MAX_ARMS)
    require_range("--seeds", len(plan.seeds), 1, MAX_SEEDS)
    require_range("--match-games", plan.match_games, 2, 100_000)
    setups = {}
    for arm, flags in plan.arms.items():
        if not (arm.strip() and arm.isprintable() and len(arm) <= MAX_NAME):
            raise FlipqError(f"The arm name {arm!a} must be one line of 1 to {MAX_NAME} letters.")
        if shared := [name for name in SHARED_BY_ALL_ARMS if name in flags]:
            raise FlipqError(f"Arm {arm} sets {flag(shared[0])}, which all arms must share.")
        with _naming(f"Arm {arm}"):
            setups[arm] = configure(plan.flags(arm, plan.seeds[-1]))
            settings = setups[arm].settings
            with opened([*settings.eval_opponent, *settings.fixed_opponents], setups[arm].game):
                pass
    return setups


def _checksum_of_code(setup: Setup) -> int:
    """A checksum of the user's game, network, agent and file of games; 0 if the arm has none."""
    settings, content = setup.settings, b""
    for name in settings.game, settings.model, settings.agent:
        if usercode.is_reference(name):
            content += usercode.split(name)[0].read_bytes()
        elif usercode.is_object_name(name):
            content += usercode.source_of(usercode.load(name, object)).encode()
    content += Path(settings.game_file).read_bytes() if settings.game_file else b""
    return zlib.crc32(content)


def _announce(plan: Comparison, setups: dict[str, Setup]) -> None:
    """Log the new runs' notes on their settings: each note once, with the arms it applies to."""
    arms_of = defaultdict(list)
    for arm, setup in setups.items():
        if not all(RunFolder(plan.run_path(arm, seed)).holds_run() for seed in plan.seeds):
            for note in setup.notes:
                arms_of[note].append(arm)
    for note, arms in arms_of.items():
        log.warning(f"{', '.join(arms)}: {note}")


def _read_runs(plan: Comparison) -> Groups:
    groups = {
        arm: [RunLog.read(plan.run_path(arm, seed)) for seed in plan.seeds] for arm in plan.arms
    }
    for arm, runs in groups.items():
        if names := differing(runs):  # flipq's defaults have changed since the first were trained
            raise FlipqError(
                f"The seeds of arm {arm} differ in {', '.join(map(flag, names))}, so they have no "
                f"mean. Delete {runs[0].path.parent} to train them all alike."
            )
    return groups


def _processes(plan: Comparison, setups: dict[str, Setup], jobs: int | None) -> int:
    names = [getattr(setup.settings, name) for setup in setups.values() for name in CLASSES]
    if jobs != 1 and (objects := list(filter(usercode.is_object_name, names))):
        raise FlipqError(
            f"Other processes cannot see the class {usercode.short(objects[0])}. "
            "Pass jobs=1, or name it as FILE.py:Name."
        )
    threads = max(plan.flags(arm, 0)["threads"] for arm in plan.arms)
    room = max(1, allotted_cores() // threads)
    count = min(jobs or room, len(plan.runs()))
    if count > room and "minutes" in plan.shared:
        log.warning(f"There are cores for {room} of --jobs {jobs}, so a second will buy less.")
    return count


def _train_all(plan: Comparison, workers: Workers, say: Callable[[str], None]) -> dict[str, str]:
    """Returns the arms that failed on some seed, and why."""
    tasks, failed = {run: partial(_train_one, plan, *run) for run in plan.runs()}, dict[str, str]()
    say(f"Training {len(tasks)} runs into {plan.folder}, {workers.count} at a time.")
    try:
        with working("Comparing", len(tasks)) as job, _tracking_progress(plan, job):
            for done, ((arm, seed), fault) in enumerate(workers.finish(tasks), start=1):
                if fault:
                    log.warning(fault)
                    failed.setdefault(arm, fault)
                else:
                    say(f"Finished {arm}, seed {seed} ({done} of {len(tasks)}).")
    except KeyboardInterrupt:
        say("Run the same command again to go on.")
        raise
    return failed


def _train_one(plan: Comparison, arm: str, seed: int) -> str:
    """Returns why it failed, or "" if it did not."""
    path = plan.run_path(arm, seed)
    run_log.disabled = True  # `_announce` has already logged this run's notes
    try:
        train(path, resume=RunFolder(path).holds_run(), **plan.flags(arm, seed))
    except Exception as error:
        return f"Arm {arm} failed on seed {seed}: {describe_fault('It', error)}"
    finally:
        run_log.disabled = False
    return ""


@contextmanager
def _naming(culprit: str) -> Iterator[None]:
    try:
        yield
    except FlipqError as error:
        kind = TrainingError if isinstance(error, TrainingError) else FlipqError
        raise kind(f"{culprit}: {error}") from None


@contextmanager
def _tracking_progress(plan: Comparison, job: Job) -> Iterator[None]:
    """Update the job's progress from the runs' metrics files, whichever process writes them."""
    over, spent = threading.Event(), dict.fromkeys(plan.runs(), 0.0)

    def follow() -> None:
        while not over.wait(1):
            spent.update({run: _spent(plan, *run) for run in spent if spent[run] < 1})
            job.done = sum(spent.values())

    threading.Thread(target=follow, daemon=True).start()
    try:
        yield
    finally:
        over.set()


def _spent(plan: Comparison, arm: str, seed: int) -> float:
    rows = read_rows(RunFolder(plan.run_path(arm, seed)).metrics)
    if not rows:
        return 0.0
    if "games" in plan.shared:
        return float(rows[-1].games / plan.shared["games"])
    return min(1.0, float(rows[-1].seconds / (60 * plan.shared["minutes"])))


USUAL_SECONDS = 30.0
SWITCH_VALUES = ("true", "on", "false", "off")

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
