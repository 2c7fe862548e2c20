"""A run's numbers, written to TensorBoard and to a CSV against games played."""

import csv
import io
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..learning.schedules import Progress
from ..settings import Settings
from ..storage.atomic import write_atomically
from ..storage.folder import RunFolder


class Row(NamedTuple):
    games: int
    seconds: float
    metric: str
    value: float


def read_rows(path: Path) -> list[Row]:
    """The whole rows of a metrics file. A crash may have torn the last."""
    text = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
    rows = []
    for cells in csv.reader(io.StringIO(text[: text.rfind("\n") + 1])):
        with suppress(ValueError):
            games, seconds, metric, value = cells
            rows.append(Row(int(games), float(seconds), metric, float(value)))
    return rows


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


class Metrics:
    """Whatever a crashed launch logged from `first_step` on is dropped, so curves never fork."""

    def __init__(self, folder: RunFolder, settings: Settings, first_step: int) -> None:
        from lightning_fabric.loggers.tensorboard import TensorBoardLogger

        self.path = folder.metrics
        kept = [row for row in read_rows(self.path) if row.games < first_step]
        write_atomically(self.path, csv_bytes([Row._fields, *kept]))
        self.logger = TensorBoardLogger(
            folder.path.resolve(), name="", version="", purge_step=first_step, flush_secs=5
        )
        config = settings.model_dump_json(indent=2).replace("\n", "\n    ")
        self.logger.experiment.add_text("config", f"    {config}", first_step)  # as a code block

    def write(self, progress: Progress, values: dict[str, float]) -> None:
        seconds = round(progress.seconds, 3)
        with self.path.open("ab") as file:
            file.write(csv_bytes(Row(progress.games, seconds, *item) for item in values.items()))
        self.logger.log_metrics(values, progress.games)

    def flush(self) -> None:
        self.logger.experiment.flush()

    def close(self) -> None:
        with suppress(OSError):  # a full disk has been reported already
            self.logger.experiment.close()
