"""Saving checkpoints and snapshots. All ranks agree here on when to save and when to stop."""

import logging

from ..learning.loop import Report, Training
from ..learning.schedules import crossed
from ..storage import exports, tensorfile
from ..storage.run_folder import RunFolder
from ..support.atomic import write_with_fallback
from ..support.errors import TrainingError
from .configure import Setup
from .signals import StopRequest
from .state import arrays_of

log = logging.getLogger(__name__)


class Save:
    """It runs on every rank. Rank 0, which alone has a `folder`, decides and writes."""

    def __init__(self, folder: RunFolder | None, setup: Setup, stop: StopRequest) -> None:
        self.folder, self.config, self.stop = folder, setup.config, stop
        self.games, self.saved_at = 0, 0.0
        self.lost = False  # the checkpoints have gone with their folder

    def restore_folder(self, training: Training, report: Report) -> None:
        """Make the folder again if it has been deleted."""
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

        signals, stops, dues = training.processes.share(self.stop.number, training.stopped, due)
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
            raise diverged(training)
        description = tensorfile.Description(
            tensorfile.CHECKPOINT,
            training.agent.q.spec,
            progress,
            training.settings.model_dump(),
            self.config.method,
            self.config.command,
        )
        if snapshot:
            content = exports.encoded_export(description, arrays)
            write_with_fallback(folder.snapshot(progress.games), content)
        if checkpoint:
            content = tensorfile.encoded(description, arrays)
            write_with_fallback(folder.checkpoint, content, folder.previous)
            self.saved_at, self.lost = progress.seconds, False


def diverged(training: Training) -> TrainingError:
    what, advice = "network's values or weights", "Try a lower --lr."
    if training.agent.q.spec.kind == "table":  # whose own update cannot diverge, at any --lr
        what, advice = "table's values", "`flipq check` on the agent's file may show why."
    return TrainingError(
        f"The {what} became NaN or infinite after {training.progress.games:,} games. "
        f"The last good checkpoint is kept. {advice}"
    )
