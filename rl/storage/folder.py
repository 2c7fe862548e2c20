"""A run's folder: its names, its lock, its config and its two checkpoints."""

import itertools
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import filelock

from ..settings import Settings
from ..support.atomic import latest, write_with_fallback
from ..support.errors import FlipqError
from .config import Config
from .damage import DamagedFileError

T = TypeVar("T")
log = logging.getLogger(__name__)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.json"
        self.checkpoint = path / "checkpoint.safetensors"
        self.previous = path / "checkpoint-previous.safetensors"
        self.metrics = path / "metrics.csv"
        self.lock_file = path / "run.lock"
        self._locked_file = 0

    @cached_property
    def _lock(self) -> filelock.BaseFileLock:
        return filelock.FileLock(self.lock_file, timeout=0)

    def snapshot(self, games: int) -> Path:
        return self.path / "snapshots" / f"games-{games:09d}.safetensors"

    def holds_run(self) -> bool:
        return any(
            file.exists() for file in (self.config, self.checkpoint, self.previous, self.metrics)
        )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes out. The system drops the lock if this one dies."""
        self.relock()
        try:
            yield
        finally:
            self._lock.release()

    def relock(self) -> None:
        self._lock.release()
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
            self._locked_file = self.lock_file.stat().st_ino
        except filelock.Timeout:
            raise FlipqError(f"{self.path} is in use by another training process.") from None
        except OSError as error:
            raise FlipqError(f"Cannot write to {self.path}: {error.strerror}.") from None

    def is_intact(self) -> bool:
        """Whether this is still the folder that was locked, and not deleted or made anew."""
        with suppress(FileNotFoundError):
            return self.lock_file.stat().st_ino == self._locked_file and self.config.exists()
        return False

    def write_config(self, config: Config) -> None:
        write_with_fallback(self.config, config.encoded())

    def read_config(self) -> Config:
        if not self.config.is_file():
            raise FlipqError(f"There is no run in {self.path}: it has no {self.config.name}.")
        return Config.read(latest(self.config))

    def read_settings(self) -> Settings:
        return self.read_config().settings

    def read_checkpoint(self, read: Callable[[Path], T], set_aside: bool = False) -> T | None:
        """Call `read` on the newest undamaged checkpoint. Returns None if none was ever saved."""
        newest = latest(self.checkpoint)
        if not newest.exists():  # a crash can come between the two renames of a save
            return read(self.previous) if self.previous.exists() else None
        try:
            return read(newest)
        except DamagedFileError as error:
            if not self.previous.exists():
                raise
            found = read(self.previous)
            log.warning(f"{error} Using the checkpoint before it.")
            if set_aside:  # or the next save would move the damaged file over the good one
                newest.replace(self.checkpoint.with_suffix(".damaged"))
            return found

    def discard(self) -> None:
        """Undo the start of a run that was refused before it saved anything."""
        with suppress(OSError):
            self.config.unlink(missing_ok=True)
            self.lock_file.unlink(missing_ok=True)
            self.path.rmdir()


def new_folder(label: str) -> Path:
    """Create a new folder under checkpoints/."""
    name = f"{label}-{time.strftime('%Y%m%d-%H%M%S')}"
    for attempt in itertools.count(1):
        path = Path("checkpoints", name if attempt == 1 else f"{name}-{attempt}")
        if not path.exists():
            break
    path.mkdir(parents=True)
    return path
