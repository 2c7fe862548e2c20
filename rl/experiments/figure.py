"""A comparison's learning curves: the mean of each arm, in a band that spans its seeds."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..arrays import Floats
from ..runs.metrics import read_rows
from ..storage.folder import RunFolder
from .compare import YARDSTICK, Comparison

PANELS = {
    "grade/accuracy": "Decisive positions played right",
    f"score/{YARDSTICK}": f"Score against {YARDSTICK}",
    "score/positional:4": "Score against positional:4",
    "table/unseen": "Training positions new to the table",
}


def draw(plan: Comparison) -> Path:
    axis = "seconds" if "minutes" in plan.shared else "games"
    rows = {
        arm: [read_rows(RunFolder(plan.run_path(arm, seed)).metrics) for seed in plan.seeds]
        for arm in plan.arms
    }
    logged = {row.metric for runs in rows.values() for run in runs for row in run}
    metrics = [metric for metric in PANELS if metric in logged][:3] or list(PANELS)[:1]
    figure = Figure(figsize=(4.2 * len(metrics), 3.8), layout="constrained")
    for axes, metric in zip(
        figure.subplots(1, len(metrics), squeeze=False)[0], metrics, strict=True
    ):
        for index, (arm, runs) in enumerate(rows.items()):
            curves = [
                np.array([(getattr(r, axis), r.value) for r in run if r.metric == metric])
                for run in runs
            ]
            if all(map(len, curves)):
                band(axes, curves, arm, f"C{index}")
        axes.set(title=PANELS[metric], xlabel=f"{axis} of training", ylim=(-0.02, 1.02))
        axes.grid(alpha=0.3)
        if axes.lines:
            axes.legend(loc="best")
    size = plan.shared["board"]
    figure.suptitle(
        f"{size}x{size} {plan.shared['game']}, no search: mean and range of {len(plan.seeds)} seeds"
    )
    path = plan.folder / "figure.png"
    figure.savefig(path, dpi=110)
    return path


def band(axes: Axes, curves: list[Floats], label: str, colour: str) -> None:
    """Draw curves of (x, y) points, whose x need not agree."""
    grid = np.unique(np.concatenate([curve[:, 0] for curve in curves]))
    heights = np.array([np.interp(grid, *curve.T) for curve in curves])
    axes.plot(
        grid, heights.mean(axis=0), color=colour, label=label, marker="o" if len(grid) == 1 else ""
    )
    axes.fill_between(
        grid, heights.min(axis=0), heights.max(axis=0), color=colour, alpha=0.2, linewidth=0
    )
