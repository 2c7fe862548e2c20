"""A run's `config.json`: every setting, with the presets and the command that produced them."""

import json
from pathlib import Path, PureWindowsPath

from pydantic import BaseModel, ConfigDict

from ..settings import Settings, flag
from ..settings.parsing import command_line
from ..support.errors import FlipqError
from .damage import as_damage
from .migrations import FORMAT_VERSION, migrations_from

SELF_PLAY, PLANNING = "self-play", "planning"


class Config(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    settings: Settings
    presets: list[str] = []  # the presets that the run began with; for information only
    labels: dict[str, str] = {}  # how the user wrote each opponent whose stored name is longer
    unrepeatable: str = ""  # why no single command repeats this run, or "" if one does

    @property
    def command(self) -> str:
        if self.unrepeatable:
            return f"No one command repeats this run: {self.unrepeatable}."
        return command_line(self.settings)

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

    def encoded(self) -> bytes:
        fields = {"format_version": FORMAT_VERSION, "command": self.command, **self.model_dump()}
        return json.dumps(fields, indent=2).encode()

    @classmethod
    def read(cls, path: Path) -> "Config":
        with as_damage(path):
            fields = json.loads(path.read_bytes())
            for step in migrations_from(int(fields["format_version"]), path):
                fields = step.config(fields)
            if unknown := dict(fields["settings"]).keys() - Settings.model_fields.keys():
                raise FlipqError(
                    f"{path} has {flag(min(unknown))}, from a newer flipq. Upgrade it."
                )
            return cls.model_validate(fields)
