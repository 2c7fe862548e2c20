"""Putting a run together on each process. Rank 0 leads: it alone reads, evaluates and writes."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from ..errors import FlipqError
from ..evaluation.match import MatchResult, play_match
from ..games import make_game
from ..learning.schedules import Progress
from ..learning.sweep import sweep
from ..players.learned import Learned
from ..roster.lookup import opened
from ..settings import CHANGEABLE_ON_RESUME, Settings
from ..storage import exports
from ..storage import tensorfile as storage
from ..storage.folder import RunFolder
from ..storage.loading import load_values
from ..values.qnetwork import NetworkClass
from ..values.qtable import Table
from .agents import new_agent
from .cluster import Cluster
from .hooks import Evaluate, LogTraining, Save
from .loop import Hook, RoundStats, Training
from .metrics import Metrics
from .signals import StopRequest


@dataclass(frozen=True)
class Status:
    """Where a run stands."""

    folder: Path
    settings: Settings
    progress: Progress
    spent: float
    results: list[MatchResult]  # of this launch's latest evaluation
    measures: dict[str, float]  # of this launch's latest round
    stopped_by: int  # a signal's number, or 0


Watcher = Callable[[Status], None]


def lead(
    folder: RunFolder,
    settings: Settings,
    stop: StopRequest,
    network: NetworkClass | None,
    watcher: Watcher | None,
) -> Status:
    cluster = Cluster(settings)
    with _training(settings, cluster, network) as training, ExitStack() as stack:
        q = training.agent.q
        yardsticks = stack.enter_context(opened(settings.eval_opponent, q.game))
        resumed = folder.read_checkpoint(lambda path: _restore(training, path), set_aside=True)
        if not resumed:
            _first_values(training, network)
            for opponent in filter(None, [training.opponent, *yardsticks]):
                play_match(
                    q.game, Learned(q), opponent, games=1
                )  # refuse now what would fail later
        if not (resumed and training.ended):
            folder.write_settings(settings)

        cluster.launch()
        if cluster.size > 1:
            state = storage.load(resumed)[1] if resumed else None
            cluster.broadcast((settings, training.progress, q.state(), state))

        first_step = training.progress.games + 1 if training.progress.games else 0
        metrics = stack.enter_context(closing(Metrics(folder, settings, first_step)))
        evaluate = Evaluate(metrics, yardsticks)
        measures: dict[str, float] = {}

        def status() -> Status:
            where = training.progress, training.spent, evaluate.results, measures
            return Status(folder.path, settings, *where, training.stopped_by)

        def watch(training: Training, stats: RoundStats | None) -> None:
            measures.update(stats.measures if stats else {})
            if watcher:
                watcher(status())

        save = Save(folder, metrics, getattr(network, "__name__", ""))
        hooks: list[Hook] = [LogTraining(metrics), evaluate, save, watch]
        training.run(hooks, stop)
        return status()


def follow(hardware: Settings, stop: StopRequest, network: NetworkClass | None) -> None:
    cluster = Cluster(hardware)
    if cluster.size == 1:
        raise FlipqError("Several processes were started. Give --devices and --nodes to match.")
    cluster.launch()
    nothing: Any = None
    settings, progress, values, state = cluster.broadcast(nothing)
    with _training(settings, cluster, network) as training:
        training.agent.q.restore(values)
        if state:
            training.restore(progress, state)
        elif training.agent.target:
            training.agent.target.restore(values)
        training.run([Save(RunFolder(Path()), metrics=None)], stop)


@contextmanager
def _training(
    settings: Settings, cluster: Cluster, network: NetworkClass | None
) -> Iterator[Training]:
    """Leaves torch's thread count and generator as the caller had them."""
    game = make_game(settings.game, settings.board)
    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        stack.enter_context(torch.random.fork_rng(devices=[]))
        torch.set_num_threads(cluster.threads)
        opponents = stack.enter_context(
            opened([settings.opponent] if settings.opponent else [], game)
        )
        agent = new_agent(settings, cluster.device, network)
        yield Training(agent, opponents[0] if opponents else None, cluster)


def _restore(training: Training, path: Path) -> Path:
    description, state = storage.load(path)
    with storage.blaming(path):
        own, saved = (
            s.model_dump(exclude=CHANGEABLE_ON_RESUME)
            for s in (training.settings, description.settings)
        )
        if own != saved:
            raise ValueError("its settings are not those in the run's config")
        training.restore(description.progress, state)
    return path


def _first_values(training: Training, network: NetworkClass | None) -> None:
    settings, agent = training.settings, training.agent
    if settings.agent == "sweep" and isinstance(agent.q, Table):
        sweep(agent.q)
    if settings.init:
        path = exports.locate(settings.init, settings.game, settings.board)
        values = load_values(path, agent.q.game, network).state()
        for q in filter(None, [agent.q, agent.target]):
            q.restore(values)
