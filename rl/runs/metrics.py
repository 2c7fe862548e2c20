"""A run's numbers, written to TensorBoard and to a CSV against games played."""

import csv
import io
import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.text.summary_v2 import text_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from ..learning.schedules import Progress
from ..learning.settings import Settings
from ..storage.run_folder import RunFolder
from ..support.atomic import latest, write_with_fallback, writing


class Row(NamedTuple):
    games: int
    seconds: float
    metric: str
    value: float


def read_rows(path: Path) -> list[Row]:
    """The complete rows of a metrics file. A crash may have left the last row incomplete."""
    path = latest(path)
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
    """Writes a run's metrics.

    Rows that a crashed launch logged after its last checkpoint are dropped, so that a curve never
    has two values for the same games.
    """

    def __init__(self, folder: RunFolder, settings: Settings, games: int) -> None:
        self.folder, self.settings = folder, settings
        self.events: Path  # TensorBoard's file for this launch
        first_step = games + 1 if games else 0
        self.rows = [row for row in read_rows(folder.metrics) if row.games < first_step]
        self.latest = {row.metric: row.value for row in self.rows}
        self._rewrite()
        self._begin_events(first_step)

    def write(self, progress: Progress, values: dict[str, float]) -> None:
        rows = [Row(progress.games, round(progress.seconds, 3), *item) for item in values.items()]
        self.rows += rows
        self.latest |= values
        if not self._append_rows(rows):
            self._rewrite()
        if not self.events.exists():  # the folder was deleted, so write every row again
            self._begin_events(0)
            rows = self.rows
        with writing(self.events), suppress(FileNotFoundError):
            for games, group in groupby(rows, lambda row: row.games):
                values = {row.metric: row.value for row in group}
                scalars = [Summary.Value(tag=tag, simple_value=v) for tag, v in values.items()]
                self._append_events(Event(step=games, summary=Summary(value=scalars)))

    def _append_rows(self, rows: list[Row]) -> bool:
        """Returns False if the file was deleted, or is open in a spreadsheet."""
        path = self.folder.metrics
        if latest(path) == path:
            with (
                writing(path),
                suppress(PermissionError, FileNotFoundError),
                path.open("r+b") as file,
            ):
                file.seek(0, io.SEEK_END)
                file.write(csv_bytes(rows))
                return True
        return False

    def _rewrite(self) -> None:
        write_with_fallback(self.folder.metrics, csv_bytes([Row._fields, *self.rows]))

    def _begin_events(self, first_step: int) -> None:
        """A new file. TensorBoard drops what earlier files logged from `first_step` on."""
        seconds, fraction = divmod(time.time_ns(), 10**9)  # files are read in order of name
        self.events = self.folder.path / f"events.out.tfevents.{seconds}.flipq.{fraction:09d}"
        code_block = "    " + self.settings.model_dump_json(indent=2).replace("\n", "\n    ")
        with writing(self.folder.path):
            self._append_events(
                Event(file_version="brain.Event:2"),
                Event(step=first_step, session_log=SessionLog(status=SessionLog.START)),
                Event(step=first_step, summary=text_pb("config/text_summary", code_block)),
            )

    def _append_events(self, *events: Event) -> None:
        with self.events.open("ab") as file:
            for event in events:
                event.wall_time = time.time()
                RecordWriter(file).write(event.SerializeToString())
