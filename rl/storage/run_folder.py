"""A run's folder: its names, its lock, its `config.json` and its two checkpoints."""

import itertools
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import TypeVar

import filelock
from pydantic import BaseModel, ConfigDict

from ..learning.flags import as_text
from ..learning.settings import Settings, flag
from ..support.atomic import latest, write_with_fallback
from ..support.errors import DamagedFileError, FlipqError, as_damage, log
from .migrations import FORMAT_VERSION, completed, migrations_from

SELF_PLAY, PLANNING = "self-play", "planning"
T = TypeVar("T")


class Config(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    settings: Settings
    labels: dict[str, str] = {}  # how the user wrote each opponent whose stored name is longer
    unrepeatable: str = ""  # why no single command repeats this run, or "" if one does

    @property
    def command(self) -> str:
        if self.unrepeatable:
            return f"No one command repeats this run: {self.unrepeatable}."
        return f"flipq train {as_text(self.settings.model_dump())}"

    @property
    def method(self) -> str:
        """Where the run's values come from."""
        settings, file = self.settings, PureWindowsPath(self.settings.game_file).name
        if not (settings.games or settings.minutes):
            return PLANNING
        if settings.from_games:
            return f"recorded games in {file}"
        opponents = ", ".join(self.labels.get(name, name) for name in settings.opponent)
        play = f"play against {opponents}" if settings.fixed_opponents else SELF_PLAY
        return f"{play} from the starts in {file}" if settings.starts else play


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
        fields = {"format_version": FORMAT_VERSION, "command": config.command} | config.model_dump()
        write_with_fallback(self.config, json.dumps(fields, indent=2).encode())

    def read_config(self) -> Config:
        if not self.config.is_file():
            raise FlipqError(f"There is no run in {self.path}: it has no {self.config.name}.")
        with as_damage(path := latest(self.config)):
            fields = json.loads(path.read_bytes())
            for step in migrations_from(int(fields["format_version"]), path):
                fields = step.config(fields)
            if unknown := dict(fields["settings"]).keys() - Settings.model_fields.keys():
                raise FlipqError(
                    f"{path} has {flag(min(unknown))}, from a newer flipq. Upgrade it."
                )
            return Config.model_validate(fields | {"settings": completed(fields["settings"])})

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
    paths = (Path("checkpoints", name + f"-{n}" * (n > 1)) for n in itertools.count(1))
    path = next(path for path in paths if not path.exists())
    path.mkdir(parents=True)
    return path


def stored_files(path: Path) -> list[Path]:
    """An export, or a run's own files."""
    if not (folder := RunFolder(path)).holds_run():
        return [path]
    own = [folder.config, folder.checkpoint, folder.previous, folder.metrics]
    return [*own, *map(latest, own), *path.glob("snapshots/*"), *path.glob("events.out.*")]
