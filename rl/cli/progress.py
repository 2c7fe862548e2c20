"""A run's progress: a bar on a terminal, and plain lines in a log."""

import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Self

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

if TYPE_CHECKING:
    from ..runs.ranks import Status

SECONDS_BETWEEN_LINES = 10


class ProgressDisplay:
    def __init__(self) -> None:
        self.live = Live(console=Console(stderr=True), auto_refresh=False, transient=True)
        self.on_terminal = sys.stderr.isatty()
        self.first: tuple[float, float] | None = None  # seconds and budget spent before this launch
        self.shown_at = 0.0

    def __enter__(self) -> Self:
        if self.on_terminal:
            self.live.start()
            self.live.update(
                "Starting. The first run compiles for about half a minute.", refresh=True
            )
        return self

    def __exit__(self, *exception: object) -> None:
        self.live.stop()

    def __call__(self, status: "Status") -> None:
        progress, settings = status.progress, status.settings
        if self.first is None:
            self.first, self.shown_at = (progress.seconds, status.spent), time.monotonic()
            if status.spent < 1:
                budget = (
                    f"{settings.games:,} games"
                    if settings.games
                    else f"{settings.minutes:g} minutes"
                )
                where = f"{settings.board}x{settings.board} {settings.game}"
                self._say(f"Training {settings.agent} on {where} for {budget}, in {status.folder}")
        seconds, spent = progress.seconds - self.first[0], status.spent - self.first[1]
        pause = 0.2 if self.on_terminal else SECONDS_BETWEEN_LINES
        if not (seconds and spent) or time.monotonic() - self.shown_at < pause:
            return
        self.shown_at = time.monotonic()
        left = round(seconds / spent * (1 - status.spent))
        pace = (
            f"{status.spent:4.0%}  {progress.games:,} games  "
            f"{progress.games / progress.seconds:,.0f} games/s  {left // 60}:{left % 60:02} left"
        )
        rates = "  ".join(f"{r.players[1]} {r.wins / r.games:.0%}" for r in status.results)
        rates = f"wins: {rates}" if rates else ""
        if self.on_terminal:
            bar = ProgressBar(total=1, completed=status.spent, width=60)
            self.live.update(Group(bar, Text(f"\n{pace}\n{rates}")), refresh=True)
        else:
            self._say(f"{pace}  {rates}")

    def _say(self, line: str) -> None:
        with suppress(BrokenPipeError):  # a reader that has left must not cost the run
            print(line, file=sys.stderr, flush=True)
