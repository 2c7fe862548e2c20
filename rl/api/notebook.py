"""Display in a Jupyter notebook: a position with a player's values, and a run's progress."""

import sys
import time
from dataclasses import dataclass
from html import escape

from ..games import GameName
from ..players.base import ValuePlayer
from ..records.notation import diagram, value_labels
from ..records.record import Record
from ..records.transcript import parse_game
from ..roster.lookup import Entrant, common_game, opened
from ..runs.callbacks import Callback, Run
from ..support.errors import FlipqError

SECONDS_BETWEEN_UPDATES = 0.25


@dataclass(frozen=True)
class Picture:
    """A drawing in a notebook, and a diagram in plain text elsewhere."""

    record: Record
    labels: dict[int, str]
    note: str

    def _repr_html_(self) -> str:
        return self.record.html(self.labels, self.note)

    def __repr__(self) -> str:
        last = self.record.moves[-1] if self.record.moves else None
        return diagram(self.record.game, self.record.cells(), self.labels, last)


def show(
    moves: str = "",
    player: Entrant | None = None,
    *,
    game: GameName | None = None,
    board: int | None = None,
) -> Picture:
    """The position after these moves, such as "c2 b4", with the player's value for each reply."""
    entrants = [] if player is None else [player]
    record = parse_game(common_game(entrants, game, board), moves)
    if not (entrants and record.turn):
        return Picture(record, {}, "")
    with opened(entrants, record.game) as (valuer,):
        if not isinstance(valuer, ValuePlayer):
            raise FlipqError(f"{valuer.name} has no values to show. Leave the player out.")
        labels = value_labels(valuer.values(record.positions[-1])[0])
        return Picture(record, labels, f"Values of {valuer.name}, from the mover's view.")


def progress() -> list[Callback]:
    """The callbacks that show a run in a notebook. There are none elsewhere."""
    ipython = sys.modules.get("IPython")  # a notebook has imported it already
    return [ProgressBar()] if ipython and hasattr(ipython.get_ipython(), "kernel") else []


class ProgressBar:
    """A bar under the cell, with the latest scores."""

    def __init__(self) -> None:
        self.output = sys.modules["IPython.display"].DisplayHandle()
        self.shown_at: float | None = None

    def __call__(self, run: Run) -> None:
        now = time.monotonic()
        if self.shown_at is None:
            self.output.display(self._content(run), raw=True)
        elif run.ended or now - self.shown_at >= SECONDS_BETWEEN_UPDATES:
            self.output.update(self._content(run), raw=True)
        else:
            return
        self.shown_at = now

    def _content(self, run: Run) -> dict[str, str]:
        scores = [
            f"{value:.2f} against {name.removeprefix('score/')}"
            for name, value in run.metrics.items()
            if name.startswith("score/")
        ]
        text = ", ".join([f"{run.games:,} games in {run.seconds:.0f} s", *scores])
        bar = f'<progress value="{run.spent:.3f}"></progress>'
        return {"text/plain": text, "text/html": f"{bar} {escape(text)}"}
