"""Starting or resuming a run. Its config is on disk before anything slow is imported."""

from collections.abc import Sequence
from pathlib import Path

from ..settings import Flags
from ..storage.folder import RunFolder, new_folder
from ..support import usercode
from ..support.errors import FlipqError
from . import launcher
from .callbacks import Callback
from .configure import Setup, configure, reconfigure
from .roles import Outcome, follow, lead
from .signals import StopRequest


def set_up(flags: Flags, out: Path | None, resume: bool) -> Setup:
    flags = launcher.layout() | flags
    if not resume:
        return configure(flags)
    if out is None:
        raise FlipqError("--resume needs --out DIR, the folder of the run.")
    return reconfigure(RunFolder(out), flags)


def start(
    flags: Flags, out: Path | None, resume: bool = False, callbacks: Sequence[Callback] = ()
) -> Outcome | None:
    """Train until the budget is spent or something asks to stop. Only rank 0 returns an outcome."""
    with StopRequest(quiet=launcher.rank() > 0) as stop:
        setup = set_up(flags, out, resume)
        if launcher.rank() > 0:
            follow(setup, stop)
            return None

        folder = RunFolder(out or new_folder(_label(setup)))
        with folder.locked():
            if not resume and folder.holds_run():
                raise FlipqError(
                    f"{folder.path} already holds a run. Pass --resume, or another --out."
                )
            try:
                if not resume:
                    folder.write_config(setup.config)
                return lead(folder, setup, stop, callbacks)
            except Exception:
                if not resume and not folder.metrics.exists():
                    folder.discard()
                raise


def _label(setup: Setup) -> str:
    agent = usercode.short(setup.settings.agent).rpartition(":")[2].removesuffix(".py")
    return f"{agent}-{setup.game.columns}x{setup.game.rows}"
