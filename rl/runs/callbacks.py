"""What a user's callback sees of a run."""

from collections.abc import Callable
from pathlib import Path

from ..learning.loop import Training
from ..players.learned import Learned
from ..support.errors import FlipqError
from .evaluating import Evaluate
from .metrics import Metrics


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
