"""Checkpoints and snapshots, and the agreement of all ranks on when to save and to stop."""

import logging

from ..arrays import unnest
from ..errors import TrainingError
from ..learning.catalogue import find_agent
from ..learning.loop import Report, Training
from ..learning.schedules import Progress, crossed
from ..settings import Settings
from ..storage import exports, tensorfile
from ..storage.atomic import write_surely
from ..storage.config import Config
from ..storage.folder import RunFolder
from .signals import StopRequest
from .state import arrays_of

log = logging.getLogger(__name__)


class Save:
    """It runs on every rank. Rank 0, which alone has a `folder`, decides and writes."""

    def __init__(self, folder: RunFolder | None, config: Config, stop: StopRequest) -> None:
        self.folder, self.config, self.stop = folder, config, stop
        self.games, self.saved_at = 0, 0.0
        self.lost = False  # the checkpoints have gone with their folder

    def mend(self, training: Training, report: Report) -> None:
        if self.folder and not self.folder.is_intact():
            self.folder.relock()
            self.folder.write_config(self.config)
            self.lost = True
            log.warning(
                f"{self.folder.path} was deleted. The run goes on, and writes all but its "
                "snapshots there again. Ctrl-C stops it."
            )

    def __call__(self, training: Training, report: Report | None) -> None:
        settings, progress = training.settings, training.progress
        before, self.games = self.games, progress.games
        if report is None:
            self.saved_at, due, keep = progress.seconds, progress.games == 0, False
        else:
            due = self.lost or progress.seconds - self.saved_at >= settings.checkpoint_seconds
            keep = crossed(before, progress.games, settings.keep_every)

        signals, stops, dues = training.team.share(self.stop.number, training.stopped, due)
        self.stop.number = self.stop.number or int(max(signals))
        training.stopped = any(signals) or any(stops)
        due = bool(dues[0]) or (report is not None and training.ended)
        if due or keep:
            self._save(training, checkpoint=due, snapshot=keep)

    def _save(self, training: Training, checkpoint: bool, snapshot: bool) -> None:
        arrays, folder, progress = arrays_of(training), self.folder, training.progress
        if folder is None:
            return
        if not tensorfile.all_finite(arrays):
            raise diverged(progress)
        description = tensorfile.Description(
            tensorfile.CHECKPOINT,
            training.agent.q.spec,
            progress,
            training.settings.model_dump(),
            method(training.settings, self.config.labels),
            self.config.command,
        )
        if snapshot:
            content = exports.encoded_export(description, unnest("q", arrays))
            write_surely(folder.snapshot(progress.games), content)
        if checkpoint:
            content = tensorfile.encoded(description, arrays)
            write_surely(folder.checkpoint, content, folder.previous)
            self.saved_at, self.lost = progress.seconds, False


def method(settings: Settings, labels: dict[str, str]) -> str:
    """Where a run's values come from."""
    if find_agent(settings.agent).plans:
        return "planning"
    if not settings.fixed_opponents:
        return "self-play"
    return "play against " + ", ".join(labels.get(name, name) for name in settings.opponent)


def diverged(progress: Progress) -> TrainingError:
    return TrainingError(
        f"The network's values or weights became NaN or infinite after {progress.games:,} games. "
        "The last good checkpoint is kept. Try a lower --lr."
    )
