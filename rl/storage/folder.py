"""A run's folder: its names, its lock, its config and its two checkpoints."""

import itertools
import json
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import filelock

from ..errors import FlipqError
from ..settings import Settings
from .atomic import write_atomically
from .tensorfile import FORMAT_VERSION, DamagedFileError, blaming, require_known_version

T = TypeVar("T")
log = logging.getLogger(__name__)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.json"
        self.checkpoint = path / "checkpoint.safetensors"
        self.previous = path / "checkpoint-previous.safetensors"
        self.metrics = path / "metrics.csv"

    def snapshot(self, games: int) -> Path:
        return self.path / "snapshots" / f"games-{games:09d}.safetensors"

    def holds_run(self) -> bool:
        return any(
            file.exists() for file in (self.config, self.checkpoint, self.previous, self.metrics)
        )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes out. The system drops the lock if this one dies."""
        lock = filelock.FileLock(self.path / "run.lock", timeout=0)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except filelock.Timeout:
            raise FlipqError(f"{self.path} is in use by another training process.") from None
        except OSError as error:
            raise FlipqError(f"Cannot write to {self.path}: {error.strerror}.") from None
        try:
            yield
        finally:
            lock.release()

    def write_settings(self, settings: Settings) -> None:
        config = {"format_version": FORMAT_VERSION, "settings": settings.model_dump()}
        write_atomically(self.config, json.dumps(config, indent=2).encode())

    def read_settings(self) -> Settings:
        if not self.config.is_file():
            raise FlipqError(f"There is no run in {self.path}: it has no {self.config.name}.")
        with blaming(self.config):
            config = json.loads(self.config.read_bytes())
            require_known_version(self.config, int(config["format_version"]))
            return Settings.model_validate(config["settings"])

    def read_checkpoint(self, read: Callable[[Path], T], set_aside: bool = False) -> T | None:
        """`read` of the newest sound checkpoint, or None if none was ever saved."""
        if not self.checkpoint.exists():  # a crash can come between the two renames of a save
            return read(self.previous) if self.previous.exists() else None
        try:
            return read(self.checkpoint)
        except DamagedFileError as error:
            if not self.previous.exists():
                raise
            found = read(self.previous)
            log.warning(f"{error} Using the checkpoint before it.")
            if set_aside:  # or the next save would rotate it over the sound one
                self.checkpoint.replace(self.checkpoint.with_suffix(".damaged"))
            return found

    def discard(self) -> None:
        """Undo the start of a run that was refused before it saved anything."""
        with suppress(OSError):
            self.config.unlink(missing_ok=True)
            (self.path / "run.lock").unlink(missing_ok=True)
            self.path.rmdir()


def new_folder(label: str) -> Path:
    """Claim a fresh folder under checkpoints/."""
    name = f"{label}-{time.strftime('%Y%m%d-%H%M%S')}"
    for attempt in itertools.count(1):
        path = Path("checkpoints", name if attempt == 1 else f"{name}-{attempt}")
        if not path.exists():
            break
    path.mkdir(parents=True)
    return path
