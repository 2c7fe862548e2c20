"""A run's progress in a Jupyter notebook."""

import sys
import time
from html import escape

from ..runs.callbacks import Callback, Run

SECONDS_BETWEEN_UPDATES = 0.25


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
