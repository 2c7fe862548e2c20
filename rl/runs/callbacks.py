"""What a user's callback sees of a run, and the callback that shows a run in a notebook."""

import sys
import time
from collections.abc import Callable
from html import escape
from pathlib import Path

from ..learning.loop import Training
from ..players.learned import Learned
from ..support.errors import FlipqError
from .metrics import Metrics
from .watching import Evaluate

SECONDS_BETWEEN_UPDATES = 0.25  # of a notebook's progress bar


class Run:
    """A run in progress. Each callback is given it after every round."""

    def __init__(self, training: Training, metrics: Metrics, evaluate: Evaluate) -> None:
        self._training, self._metrics, self._evaluate = training, metrics, evaluate
        self.settings = training.settings  # such as `settings.lr`; they cannot be changed
        self.folder: Path = metrics.folder.path
        # This player uses the current values, so it changes as training goes on.
        self.player = Learned(training.agent.q)
        self.player.name = str(self.folder)

    @property
    def games(self) -> int:
        return self._training.progress.games

    @property
    def seconds(self) -> float:
        """The seconds spent training, not counting evaluations, saving and callbacks."""
        return self._training.progress.seconds

    @property
    def spent(self) -> float:
        """The share of the budget that has been used, from 0 to 1."""
        return self._training.spent

    @property
    def ended(self) -> bool:
        """Whether this is the last call."""
        return self._training.ended

    @property
    def metrics(self) -> dict[str, float]:
        """The latest logged value of each metric."""
        return dict(self._metrics.latest)

    @property
    def evaluated(self) -> bool:
        """Whether this round ended in an evaluation. If not, `metrics` repeats older scores."""
        return self._evaluate.is_fresh(self._training)

    def log(self, name: str, value: float) -> None:
        """Add a point to a curve of your own, in TensorBoard and in `metrics.csv`."""
        # A spreadsheet would take some other first characters for a formula.
        if not (isinstance(name, str) and name[:1].isalnum() and name.isprintable()):
            raise FlipqError(f"A metric's name must start with a letter or a digit, not {name!r}.")
        try:
            number = float(value)
        except (TypeError, ValueError):
            raise FlipqError(f"The metric {name} must be one number.") from None
        self._metrics.write(self._training.progress, {name: number})

    def stop(self) -> None:
        """End the run after this round. It is saved and evaluated, and can be resumed."""
        self._training.stopped = True


Callback = Callable[[Run], object]


def notebook_progress() -> list[Callback]:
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
