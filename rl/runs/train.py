"""Starting or resuming a run. Its config is on disk before anything slow is imported."""

import logging
import signal
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..learning.loop import Hook, Training
from ..learning.opponents import OpponentPool
from ..learning.schedules import Progress
from ..learning.settings import Flags
from ..players.base import Player
from ..records.textfile import file_name
from ..roster import common_game, opened
from ..storage.run_folder import Config, RunFolder, new_folder
from ..support import FlipqError, nest, usercode, working
from ..support.errors import NotFiniteError
from ..support.signals import StopRequest, handled_by, leave, requests_to_end
from . import state
from .checks import warning_of_an_unused_target_network
from .configure import Setup, configure, reconfigure
from .hardware import AdjustThreads, launcher_layout, prepared, process_rank
from .metrics import Metrics
from .state import Origin, Save, assemble
from .watching import Callback, Evaluate, LogTraining, Run, ShowProgress, check_opponents

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """The state of a run when its process ends."""

    folder: Path
    config: Config
    progress: Progress
    evaluation: Evaluate  # it has the latest results and metrics
    stopped_by: int  # a signal's number, or 0
    left_out: int  # bad games in the file of `--starts` or `--from-games`


def train(
    out: str | Path | None = None,
    *,
    resume: bool = False,
    network: object = None,
    callbacks: Callback | Sequence[Callback] = (),
    code: usercode.Files = (),
    **settings: Any,
) -> Path:
    """Train into a folder, and return it. Settings are the flags of `flipq train`.

    A player or a class may be passed in place of its name. `network=` is an alias of `model=`.
    Ctrl-C saves the run and then raises `KeyboardInterrupt`.
    """
    usercode.supply_all(code)
    if network is not None:
        settings["model"] = network
    callbacks = [callbacks] if callable(callbacks) else list(callbacks or ())
    if not all(map(callable, callbacks)):
        raise FlipqError("Each of the callbacks must be a function that takes the run.")
    outcome = start(settings, None if out is None else Path(out), resume, callbacks)
    if outcome is None:
        raise SystemExit(0)  # another rank: the rest of the caller's script is for rank 0
    if outcome.stopped_by:
        leave(outcome.stopped_by)
    return outcome.folder


def set_up(flags: Flags, out: Path | None, resume: bool) -> Setup:
    flags = launcher_layout() | flags
    if not resume:
        return configure(flags)
    if out is None:
        raise FlipqError("--resume needs --out DIR, the folder of the run.")
    return reconfigure(RunFolder(out), flags)


def start(
    flags: Flags, out: Path | None, resume: bool = False, callbacks: Sequence[Callback] = ()
) -> Outcome | None:
    """Train until the budget is spent or something asks to stop. Only rank 0 returns an outcome."""
    stop = StopRequest(quiet=process_rank() > 0)
    with handled_by(stop.handle, signal.SIGINT, *requests_to_end()):
        setup = set_up(flags, out, resume)
        if process_rank() > 0:
            follow(setup, stop)
            return None

        folder = RunFolder(out or new_folder(_label(setup)))
        with folder.locked():
            if not resume and folder.holds_run():
                raise FlipqError(
                    f"{folder.path} already holds a run. Pass --resume, or another --out."
                )
            try:
                if not resume:
                    folder.write_config(setup.config)
                return lead(folder, setup, stop, callbacks)
            except Exception:
                if not resume and not folder.metrics.exists():
                    folder.discard()
                raise


def _label(setup: Setup) -> str:
    agent = usercode.short(setup.settings.agent).rpartition(":")[2].removesuffix(".py")
    return f"{agent}-{setup.game.columns}x{setup.game.rows}"


def lead(
    folder: RunFolder, setup: Setup, stop: StopRequest, callbacks: Sequence[Callback]
) -> Outcome:
    """What rank 0 does. It alone reads, evaluates and writes."""
    settings = setup.settings
    with ExitStack() as stack:
        processes = stack.enter_context(prepared(settings, setup.model))
        pool = stack.enter_context(_pool(setup))
        yardsticks = stack.enter_context(_players(setup, settings.eval_opponent))

        def begin(origin: Origin) -> tuple[Origin, Training]:
            return origin, assemble(setup, origin, pool, processes)

        resumed = folder.read_checkpoint(
            lambda p: begin(state.saved_origin(p, settings)), set_aside=True
        )
        origin, training = resumed or begin(state.first_origin(setup))
        if resumed:
            state.refuse_a_changed_file(setup, origin)
        else:
            stop.run_unless_stopped(lambda: check_opponents(training, [*pool.members, *yardsticks]))

        stack.enter_context(processes.launched())
        if processes.size > 1:
            origin.arrays |= nest("q", training.agent.q.state())
            processes.broadcast((setup.config, origin))
        left_out, resuming = origin.left_out, bool(resumed)
        del origin, resumed  # they hold a second copy of every array

        if not (training.progress.games and training.ended):
            folder.write_config(setup.config)
            _announce(setup, folder, training, resuming)
        labels = [setup.config.labels.get(name, name) for name in settings.eval_opponent]
        metrics = Metrics(folder, settings, training.progress.games)
        evaluate = Evaluate(metrics, dict(zip(labels, yardsticks, strict=True)), stop)
        _train(training, evaluate, Save(folder, setup, stop), callbacks)
    return Outcome(folder.path, setup.config, training.progress, evaluate, stop.number, left_out)


def _train(
    training: Training, evaluate: Evaluate, save: Save, callbacks: Sequence[Callback]
) -> None:
    log_training = LogTraining(training, evaluate.metrics)
    users: list[Hook] = [lambda *_, call=call: call(Run(training, evaluate)) for call in callbacks]
    with working("Training", total=1) as job, warning_of_an_unused_target_network(training):
        show = ShowProgress(job, training, evaluate)
        try:
            evaluate(training, None)
            save(training, None)
            adjust = [AdjustThreads()] if AdjustThreads.suits(training) else []
            training.run([save.restore_folder, log_training, evaluate, *users, save, show, *adjust])
        except NotFiniteError:
            raise state.diverged(training) from None
        log_training.finish(training)
        evaluate.finish(training)


def follow(setup: Setup, stop: StopRequest) -> None:
    """What every other rank does."""
    if setup.settings.processes == 1:
        raise FlipqError("Several processes were started. Give --devices and --nodes to match.")
    with prepared(setup.settings, setup.model) as processes, processes.launched():
        config, origin = processes.broadcast((setup.config, Origin()))
        setup = replace(setup, config=config)
        with _pool(setup) as pool:
            training = assemble(setup, origin, pool, processes)
            del origin
            save = Save(None, setup, stop)
            save(training, None)
            training.run([save])


@contextmanager
def _players(setup: Setup, names: Sequence[str]) -> Iterator[list[Player]]:
    entrants = setup.entrants(names)
    for entrant in entrants:
        common_game([entrant], setup.game)  # refuses one that was trained on another board
    with opened(entrants, setup.game) as players:
        yield players


@contextmanager
def _pool(setup: Setup) -> Iterator[OpponentPool]:
    settings = setup.settings
    with _players(setup, settings.fixed_opponents) as players:
        fixed = dict(zip(settings.fixed_opponents, players, strict=True))
        yield OpponentPool([fixed.get(name, name) for name in settings.opponent])


def _announce(setup: Setup, folder: RunFolder, training: Training, resuming: bool) -> None:
    settings = setup.settings
    if settings.games or settings.minutes:
        budget = f"{settings.games:,} games" if settings.games else f"{settings.minutes:g} minutes"
        agent, device = usercode.short(settings.agent), training.processes.device
        log.info(f"Training {agent} on {setup.game} for {budget} ({device}), in {folder.path}")
    if training.recorded:
        count, file = len(training.recorded.turns), file_name(Path(Path(settings.game_file).name))
        what = "Games to replay" if settings.from_games else "Positions to start from"
        log.info(f"{what}: {count:,}, from {'the checkpoint' if resuming else file}")
    for note in setup.notes:
        log.warning(note)
