"""TensorBoard's event files, written with TensorBoard's own classes and without torch."""

import time
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.text.summary_v2 import text_pb
from tensorboard.summary.writer.record_writer import RecordWriter


class EventFile:
    """One launch's file. TensorBoard drops what earlier launches logged from `first_step` on."""

    def __init__(self, folder: Path, first_step: int, config: str) -> None:
        seconds, fraction = divmod(time.time_ns(), 10**9)  # files are read in order of name
        self.path = folder / f"events.out.tfevents.{seconds}.flipq.{fraction:09d}"
        code_block = "    " + config.replace("\n", "\n    ")
        self._append(
            Event(file_version="brain.Event:2"),
            Event(step=first_step, session_log=SessionLog(status=SessionLog.START)),
            Event(step=first_step, summary=text_pb("config/text_summary", code_block)),
        )

    def write(self, step: int, values: dict[str, float]) -> None:
        scalars = [Summary.Value(tag=tag, simple_value=value) for tag, value in values.items()]
        self._append(Event(step=step, summary=Summary(value=scalars)))

    def _append(self, *events: Event) -> None:
        with self.path.open("ab") as file:
            for event in events:
                event.wall_time = time.time()
                RecordWriter(file).write(event.SerializeToString())
