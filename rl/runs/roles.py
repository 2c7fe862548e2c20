"""What each process of a run does. Rank 0 leads: it alone reads, evaluates and writes."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from .. import usercode
from ..arrays import nest
from ..errors import FlipqError, NotFiniteError
from ..evaluation.match import MatchResult
from ..games import Game, make_game
from ..jobs import working
from ..learning.loop import Hook, Training
from ..learning.opponents import Pool
from ..learning.schedules import Progress
from ..players.base import Player
from ..roster.lookup import common_game, opened
from ..settings import Settings
from ..storage.folder import RunFolder
from .callbacks import Callback, Run
from .configure import Setup
from .evaluating import Evaluate, try_out
from .hardware import prepared
from .metrics import Metrics
from .pacing import Pace
from .reporting import LogTraining, ShowProgress
from .saving import Save, diverged, method
from .signals import StopRequest
from .state import Origin, assemble, first_origin, saved_origin

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """Where a launch left its run."""

    folder: Path
    settings: Settings
    method: str
    progress: Progress
    results: dict[str, MatchResult]  # of this launch's latest evaluation, by opponent
    metrics: dict[str, float]  # the latest value of each
    stopped_by: int  # a signal's number, or 0


def lead(
    folder: RunFolder, setup: Setup, stop: StopRequest, callbacks: Sequence[Callback]
) -> Outcome:
    settings = setup.settings
    game = make_game(settings.game, settings.board)
    with ExitStack() as stack:
        hardware = stack.enter_context(prepared(settings))
        pool = stack.enter_context(_pool(setup, settings, game))
        yardsticks = stack.enter_context(_players(setup, settings.eval_opponent, game))

        def begin(origin: Origin) -> tuple[Origin, Training]:
            return origin, assemble(settings, game, origin, pool, hardware)

        resumed = folder.read_checkpoint(lambda p: begin(saved_origin(p, settings)), set_aside=True)
        origin, training = resumed or begin(first_origin(setup, game))
        if not resumed:
            stop.unless_asked(lambda: try_out(training, [*pool.members, *yardsticks]))

        stack.enter_context(hardware.team.launched())
        if hardware.team.size > 1:
            arrays = origin.arrays | nest("q", training.agent.q.state())
            hardware.team.broadcast((settings, origin._replace(arrays=arrays)))
        del origin, resumed  # as large as the training itself

        if not (training.progress.games and training.ended):
            folder.write_config(setup.config)
            _announce(setup, game, folder)
        labels = [setup.config.labels.get(name, name) for name in settings.eval_opponent]
        metrics = Metrics(folder, settings, training.progress.games)
        evaluate = Evaluate(metrics, dict(zip(labels, yardsticks, strict=True)), stop)
        save = Save(folder, setup.config, stop)
        _train(training, metrics, evaluate, save, callbacks)
    how = method(settings, setup.config.labels)
    return Outcome(
        folder.path, settings, how, training.progress, evaluate.results, metrics.latest, stop.number
    )


def _train(
    training: Training,
    metrics: Metrics,
    evaluate: Evaluate,
    save: Save,
    callbacks: Sequence[Callback],
) -> None:
    run, log_training = Run(training, metrics), LogTraining(training, metrics)
    users: list[Hook] = [lambda *_, call=callback: call(run) for callback in callbacks]
    with working("Training", total=1) as job:
        show = ShowProgress(job, training, evaluate)
        try:
            evaluate(training, None)
            save(training, None)
            pace = [Pace()] if Pace.suits(training) else []
            training.run([save.mend, log_training, evaluate, *users, save, show, *pace])
        except NotFiniteError:
            raise diverged(training.progress) from None
        log_training.finish(training)
        evaluate.finish(training)


def follow(setup: Setup, stop: StopRequest) -> None:
    if setup.settings.processes == 1:
        raise FlipqError("Several processes were started. Give --devices and --nodes to match.")
    with prepared(setup.settings) as hardware, hardware.team.launched():
        settings, origin = hardware.team.broadcast((setup.settings, Origin({}, Progress(), {})))
        game = make_game(settings.game, settings.board)
        with _pool(setup, settings, game) as pool:
            training = assemble(settings, game, origin, pool, hardware)
            del origin
            save = Save(None, setup.config, stop)
            save(training, None)
            training.run([save])


@contextmanager
def _players(setup: Setup, names: Sequence[str], game: Game) -> Iterator[list[Player]]:
    entrants = setup.entrants(names)
    for entrant in entrants:
        common_game([entrant], game)  # refuses one that was trained on another board
    with opened(entrants, game) as players:
        yield players


@contextmanager
def _pool(setup: Setup, settings: Settings, game: Game) -> Iterator[Pool]:
    with _players(setup, settings.fixed_opponents, game) as players:
        fixed = dict(zip(settings.fixed_opponents, players, strict=True))
        yield Pool([fixed.get(name, name) for name in settings.opponent])


def _announce(setup: Setup, game: Game, folder: RunFolder) -> None:
    settings = setup.settings
    if settings.games or settings.minutes:
        budget = f"{settings.games:,} games" if settings.games else f"{settings.minutes:g} minutes"
        agent = usercode.short(settings.agent)
        log.info(f"Training {agent} on {game} for {budget}, in {folder.path}")
    for note in setup.notes:
        log.warning(note)
