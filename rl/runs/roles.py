"""What each process of a run does. Rank 0 leads: it alone reads, evaluates and writes."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..evaluation.match import MatchResult
from ..learning.loop import Hook, Training
from ..learning.opponents import OpponentPool
from ..learning.schedules import Progress
from ..players.base import Player
from ..roster.lookup import common_game, opened
from ..settings import Settings
from ..storage.folder import RunFolder
from ..support import usercode
from ..support.arrays import nest
from ..support.errors import FlipqError, NotFiniteError
from ..support.jobs import working
from .callbacks import Callback, Run
from .checks import warn_of_an_unused_target_network
from .configure import Setup
from .evaluating import Evaluate, check_opponents
from .hardware import prepared
from .metrics import Metrics
from .pacing import AdjustThreads
from .reporting import LogTraining, ShowProgress
from .saving import Save, diverged
from .signals import StopRequest
from .state import Origin, assemble, first_origin, saved_origin

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """The state of a run when its process ends."""

    folder: Path
    settings: Settings
    method: str
    progress: Progress
    results: dict[str, MatchResult]  # of this launch's latest evaluation, by opponent
    metrics: dict[str, float]  # the latest value of each
    stopped_by: int  # a signal's number, or 0
    left_out: int  # bad games in the file of `--starts` or `--from-games`


def lead(
    folder: RunFolder, setup: Setup, stop: StopRequest, callbacks: Sequence[Callback]
) -> Outcome:
    settings = setup.settings
    with ExitStack() as stack:
        hardware = stack.enter_context(prepared(settings, setup.model))
        pool = stack.enter_context(_pool(setup))
        yardsticks = stack.enter_context(_players(setup, settings.eval_opponent))

        def begin(origin: Origin) -> tuple[Origin, Training]:
            return origin, assemble(setup, origin, pool, hardware)

        resumed = folder.read_checkpoint(lambda p: begin(saved_origin(p, settings)), set_aside=True)
        origin, training = resumed or begin(first_origin(setup))
        if not resumed:
            stop.run_unless_stopped(lambda: check_opponents(training, [*pool.members, *yardsticks]))

        stack.enter_context(hardware.processes.launched())
        if hardware.processes.size > 1:
            arrays = origin.arrays | nest("q", training.agent.q.state())
            hardware.processes.broadcast((settings, origin._replace(arrays=arrays)))
        left_out = origin.left_out
        del origin, resumed  # they hold a second copy of every array

        if not (training.progress.games and training.ended):
            folder.write_config(setup.config)
            _announce(setup, folder, training)
        labels = [setup.config.labels.get(name, name) for name in settings.eval_opponent]
        metrics = Metrics(folder, settings, training.progress.games)
        evaluate = Evaluate(metrics, dict(zip(labels, yardsticks, strict=True)), stop)
        save = Save(folder, setup, stop)
        _train(training, metrics, evaluate, save, callbacks)
    return Outcome(
        folder.path,
        settings,
        setup.config.method,
        training.progress,
        evaluate.results,
        metrics.latest,
        stop.number,
        left_out,
    )


def _train(
    training: Training,
    metrics: Metrics,
    evaluate: Evaluate,
    save: Save,
    callbacks: Sequence[Callback],
) -> None:
    run, log_training = Run(training, metrics, evaluate), LogTraining(training, metrics)
    users: list[Hook] = [lambda *_, call=callback: call(run) for callback in callbacks]
    with working("Training", total=1) as job:
        show = ShowProgress(job, training, evaluate)
        try:
            evaluate(training, None)
            save(training, None)
            adjust = [AdjustThreads()] if AdjustThreads.suits(training) else []
            training.run([save.restore_folder, log_training, evaluate, *users, save, show, *adjust])
        except NotFiniteError:
            raise diverged(training) from None
        log_training.finish(training)
        evaluate.finish(training)
    warn_of_an_unused_target_network(training)


def follow(setup: Setup, stop: StopRequest) -> None:
    if setup.settings.processes == 1:
        raise FlipqError("Several processes were started. Give --devices and --nodes to match.")
    with prepared(setup.settings, setup.model) as hardware, hardware.processes.launched():
        settings, origin = hardware.processes.broadcast(
            (setup.settings, Origin({}, Progress(), {}))
        )
        setup = setup.with_settings(settings)
        with _pool(setup) as pool:
            training = assemble(setup, origin, pool, hardware)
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


def _announce(setup: Setup, folder: RunFolder, training: Training) -> None:
    settings = setup.settings
    if settings.games or settings.minutes:
        budget = f"{settings.games:,} games" if settings.games else f"{settings.minutes:g} minutes"
        agent = usercode.short(settings.agent)
        log.info(f"Training {agent} on {setup.game} for {budget}, in {folder.path}")
    if training.recorded:
        count, file = len(training.recorded.turns), Path(settings.game_file).name
        what = "Games to replay" if settings.from_games else "Positions to start from"
        log.info(f"{what}: {count:,}, from {file}")
    for note in setup.notes:
        log.warning(note)
