"""`compare`: training several arms under one budget, on several seeds, and measuring them alike."""

import _thread
import logging
import math
import os
import signal
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path
from typing import Any

from joblib.externals import loky

from ..learning.settings import Flags, flag
from ..roster import opened
from ..runs.configure import FINDERS, Setup, configure
from ..runs.train import log as run_log
from ..runs.train import train
from ..storage.run_folder import RunFolder
from ..support import FlipqError, TrainingError, checked_number, usercode, working
from ..support.atomic import check_output, write_atomically
from ..support.helper_modules import imported_by
from ..support.hosting import describe_fault
from ..support.signals import handled_by, leave
from ..support.threads import allotted_cores
from . import figure, results
from .curves import Axis, Groups, RunLog, differing
from .plan import RECORD, Comparison, Grid, make_plan, save_plan
from .results import ForEachRun

MAX_NAME, MAX_JOBS = 80, 256
SHARED_BY_ALL_ARMS = ("game", "board", "games", "minutes", "seed", "devices", "nodes")
FIGURES = ("figure.pdf", "figure.png")
# One thread a worker, and no stack dump if it crashes: `_workers` reports that in one line.
WORKER_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONFAULTHANDLER": ""}
log = logging.getLogger(__name__)
_busy, _stop_requested = threading.Lock(), threading.Event()  # a worker's state


@dataclass(frozen=True, repr=False)
class ComparisonResult:
    folder: Path
    markdown: str  # the tables, as in `results.md`
    rows: list[dict[str, object]]  # one for each run, as in `results.csv`
    failed: dict[str, str]  # the arms that were left out, and why

    def __repr__(self) -> str:
        return self.markdown

    _repr_markdown_ = __repr__


def compare(
    arms: Mapping[str, Flags] | None = None,
    out: str | Path | None = None,
    *,
    grid: Mapping[str, Iterable[Any]] | list[Grid] | None = None,
    baseline: str | None = None,
    seeds: int = 3,
    first_seed: int = 0,
    match_games: int = 400,
    seconds: float | None = None,
    jobs: int | None = 1,
    overwrite: bool = False,
    **settings: Any,
) -> ComparisonResult:
    """Train several arms under one budget, as `flipq compare` does. Each arm is its settings.

    Runs that are finished are not trained again. With `jobs=None`, each core trains one run.
    """
    if not isinstance(arms or {}, Mapping):
        raise FlipqError("arms must be a dict, by name.")
    grids = list(grid.items()) if isinstance(grid, Mapping) else grid or []
    if not (isinstance(grids, list) and all(isinstance(g, tuple) and len(g) == 2 for g in grids)):
        raise FlipqError("grid must be a dict, by name.")
    plan = make_plan(arms or {}, grids, settings, out, seeds, first_seed, match_games, seconds)
    if baseline is not None:
        if baseline not in plan.arms:
            raise FlipqError(f"--baseline {baseline!r} is not one of {', '.join(plan.arms)}.")
        plan = replace(plan, arms={baseline: plan.arms[baseline]} | plan.arms)
    jobs = None if jobs is None else checked_number("--jobs", jobs, 1, MAX_JOBS)
    setups = _checked(plan)
    processes = _processes(plan, setups, jobs)
    with RunFolder(plan.folder).locked():
        inputs = [setup.settings.game_file for setup in setups.values()]
        for name in (*FIGURES, "results.csv", "results.md"):
            check_output(plan.folder / name, overwrite or (plan.folder / RECORD).exists(), inputs)
        save_plan(plan, {arm: _checksums(setup) for arm, setup in setups.items()})
        log.info(f"Training {len(plan.runs())} runs into {plan.folder}, {processes} at a time.")
        with _workers(processes) as for_each_run:
            failed = _train_all(plan, for_each_run)
            plan = replace(plan, arms={a: f for a, f in plan.arms.items() if a not in failed})
            if not plan.arms:
                raise TrainingError(f"Every arm failed. {next(iter(failed.values()))}")
            groups = _read_runs(plan)
            axis: Axis = "seconds" if "minutes" in plan.shared else "games"
            curves = figure.draw(groups, axis=axis)
            for name in FIGURES:
                curves.save(plan.folder / name, overwrite=True)
            configs = [setups[arm].config for arm in plan.arms]
            measured = results.measure_all(plan, configs, groups, for_each_run)
        rows = [results.as_row(plan, a, s, measured[a, s]) for a in plan.arms for s in plan.seeds]
        write_atomically(plan.folder / "results.csv", results.as_csv(rows))
        text = results.markdown(plan, groups, measured, failed.values())
        write_atomically(plan.folder / "results.md", text.encode())
    return ComparisonResult(plan.folder, text, rows, failed)


def _checked(plan: Comparison) -> dict[str, Setup]:
    """Check every arm's settings, so that a bad arm fails before any training."""
    setups = {}
    for arm, flags in plan.arms.items():
        if not (arm.strip() and arm.isprintable() and len(arm) <= MAX_NAME):
            raise FlipqError(f"The arm name {arm!a} must be one line of 1 to {MAX_NAME} letters.")
        if shared := [name for name in SHARED_BY_ALL_ARMS if name in flags]:
            raise FlipqError(f"Arm {arm} sets {flag(shared[0])}, which all arms must share.")
        try:
            setups[arm] = configure(plan.flags(arm, plan.seeds[-1]))
            settings = setups[arm].settings
            with opened([*settings.eval_opponent, *settings.fixed_opponents], setups[arm].game):
                pass
        except FlipqError as error:
            raise FlipqError(f"Arm {arm}: {error}") from None
        for note in setups[arm].notes:
            log.warning(f"{arm}: {note}")
    return setups


def _checksums(setup: Setup) -> list[int]:
    """One of the user's game, network, agent and file of games, then one of each helper module."""
    settings, content, helpers = setup.settings, b"", []
    for setting, find in FINDERS.items():
        name = getattr(settings, setting)
        if usercode.is_reference(name):
            content += usercode.split(name)[0].read_bytes()
            helpers += imported_by(usercode.split(name)[0])
        elif usercode.is_object_name(name):
            content += usercode.source_of(find(name).load()).encode()
    content += Path(settings.game_file).read_bytes() if settings.game_file else b""
    return [zlib.crc32(content), *(zlib.crc32(helper.read_bytes()) for helper in helpers)]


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
    names = [getattr(setup.settings, name) for setup in setups.values() for name in FINDERS]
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


def _train_all(plan: Comparison, for_each_run: ForEachRun) -> dict[str, str]:
    """Returns the arms that failed on some seed, and why."""
    total, failed = len(plan.runs()), dict[str, str]()
    try:
        with working("Comparing", total) as job:
            for (arm, seed), fault in for_each_run(plan, partial(_train_one, plan)):
                job.done += 1
                if fault:
                    log.warning(fault)
                    failed.setdefault(arm, fault)
                else:
                    log.info(f"Finished {arm}, seed {seed} ({job.done} of {total}).")
    except KeyboardInterrupt:
        log.info("Run the same command again to go on.")
        raise
    return failed


def _train_one(plan: Comparison, arm: str, seed: int) -> str:
    """Returns why it failed, or "" if it did not."""
    path = plan.run_path(arm, seed)
    run_log.disabled = True  # `_checked` has already logged this run's notes
    try:
        train(path, resume=RunFolder(path).holds_run(), **plan.flags(arm, seed))
    except Exception as error:
        return f"Arm {arm} failed on seed {seed}: {describe_fault('It', error)}"
    finally:
        run_log.disabled = False
    return ""


@contextmanager
def _workers(count: int) -> Iterator[ForEachRun]:
    """`count` of joblib's worker processes, or this process if `count` is 1.

    On Ctrl-C, `joblib.Parallel` would kill its workers before their runs could save, and they would
    outlive a killed parent. So this uses the executor beneath it, and gives each worker two pipes.
    Nothing is sent on them: one closes when the work should stop, and both if this process dies.
    """
    if count == 1:
        yield lambda plan, work: ((run, work(*run)) for run in plan.runs())
        return
    (stopped, stop), (orphaned, alive) = Pipe(duplex=False), Pipe(duplex=False)
    arguments = stopped, orphaned, usercode.supplied_files()
    pool = loky.ProcessPoolExecutor(
        count, initializer=_prepare_worker, initargs=arguments, env=WORKER_ENVIRONMENT
    )

    def for_each_run(plan: Comparison, work: Callable[[str, int], Any]) -> Iterator[Any]:
        with handled_by(signal.SIG_IGN, signal.SIGINT):  # or each new worker prints a traceback
            runs = {pool.submit(_perform, work, *run): run for run in plan.runs()}
        return ((runs[future], future.result()) for future in loky.as_completed(runs))

    try:
        with stopped, orphaned, alive, pool, stop:  # `stop` closes first; the pool then waits
            yield for_each_run
    except loky.BrokenProcessPool:
        raise TrainingError(
            "A training process was killed, perhaps for lack of memory. "
            "Run the command again to go on, with a lower --jobs."
        ) from None


def _prepare_worker(stopped: Connection, orphaned: Connection, code: list[Path]) -> None:
    def stop_task(number: int, frame: object) -> None:
        """During training, the run's own handler is used in place of this: it saves first."""
        if _busy.locked():
            leave(number)

    def watch_parent() -> None:
        wait([stopped])
        _stop_requested.set()
        _thread.interrupt_main(signal.SIGTERM)
        wait([orphaned])
        with _busy:
            os._exit(1)

    logging.basicConfig(format="%(message)s")
    # joblib restarts a worker that grows by 300 MB, as one does that loads torch for a later run.
    loky.process_executor._MAX_MEMORY_LEAK_SIZE = math.inf
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Windows, a process does not inherit that
    signal.signal(signal.SIGTERM, stop_task)
    threading.Thread(target=watch_parent, daemon=True).start()
    usercode.supply_all(code)


def _perform(work: Callable[[str, int], object], arm: str, seed: int) -> object:
    with _busy:
        if _stop_requested.is_set():
            leave(signal.SIGTERM)
        try:
            return work(arm, seed)
        except FlipqError as error:  # a subclass with arguments of its own would not unpickle
            kind = TrainingError if isinstance(error, TrainingError) else FlipqError
            raise kind(str(error)) from None
        except Exception as error:
            if usercode.raised_in_own_code(error):  # only a traceback's text reaches the parent
                raise RuntimeError(f"Your code raised {error!r}, as shown above.") from error
            raise
