"""Starting or resuming a run. Its config is on disk before anything slow is imported."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import FlipqError
from ..recipes import GPU, Flags, override, resolve
from ..settings import CHANGEABLE_ON_RESUME, CUSTOM_MODEL, Settings, flag
from ..storage import exports
from ..storage import tensorfile as storage
from ..storage.folder import RunFolder, new_folder
from . import launcher
from .signals import StopRequest

if TYPE_CHECKING:
    from ..values.qnetwork import NetworkClass
    from .ranks import Status, Watcher

SHAPE = ("game", "board", "model", "width", "depth", "afterstates")  # what --init must keep
NETWORK_ONLY = (*SHAPE[2:], "target_every", "surprise", "weight_decay")
log = logging.getLogger(__name__)


def start(
    flags: Flags,
    out: Path | None,
    resume: bool = False,
    network: "NetworkClass | None" = None,
    watcher: "Watcher | None" = None,
) -> "Status | None":
    """Train until the budget is spent or a signal comes. Only rank 0 returns a status."""
    flags = launcher.layout() | _with_absolute_paths(flags)
    if network:
        flags |= {"model": CUSTOM_MODEL}
    if resume and out is None:
        raise FlipqError("--resume needs --out DIR, the folder of the run.")

    with StopRequest() as stop:
        settings = _resumed(RunFolder(out), flags) if resume and out else _new(flags)
        if launcher.rank() > 0:
            from .ranks import follow

            follow(settings, stop, network)
            return None

        if settings.agent != "dqn" and (
            idle := [flag(name) for name in NETWORK_ONLY if name in flags]
        ):
            log.warning(f"A table has no use for {', '.join(idle)}.")
        label = f"{settings.agent}-{settings.board}x{settings.board}"
        folder = RunFolder(out or new_folder(label))
        with folder.locked():
            if not resume and folder.holds_run():
                raise FlipqError(
                    f"{folder.path} already holds a run. Pass --resume, or another --out."
                )
            try:
                if not resume:
                    folder.write_settings(settings)
                from .cluster import accelerator
                from .ranks import lead

                if not resume and accelerator(settings) == "cuda":
                    settings = _new(GPU | flags)
                return lead(folder, settings, stop, network, watcher)
            except FlipqError:
                if not resume and not folder.metrics.exists():
                    folder.discard()
                raise


def _with_absolute_paths(flags: Flags) -> Flags:
    """So that a run resumes from any folder."""
    flags = dict(flags)
    for key in flags.keys() & {"init", "opponent"}:
        name = flags[key]
        if isinstance(name, Path) or (name and name != exports.PRETRAINED and Path(name).exists()):
            flags[key] = str(Path(name).resolve())
    return flags


def _new(flags: Flags) -> Settings:
    if not flags.get("init"):
        return resolve(flags)
    wanted = resolve(flags)
    path = exports.locate(str(wanted.init), wanted.game, wanted.board)
    source = exports.read(path, storage.describe).settings
    inherited = {name: getattr(source, name) for name in SHAPE}
    inherited["agent"] = "dqn" if source.agent == "dqn" else "tabular"
    _refuse_changes(flags, inherited, f"{path} was trained")
    return resolve(inherited | flags)


def _resumed(folder: RunFolder, flags: Flags) -> Settings:
    stored = folder.read_settings().model_dump()
    fixed = {name: value for name, value in stored.items() if name not in CHANGEABLE_ON_RESUME}
    _refuse_changes(flags, fixed, f"{folder.path} was started")
    return override(stored, flags)


def _refuse_changes(flags: Flags, fixed: Flags, source: str) -> None:
    for name, value in fixed.items():
        if flags.get(name, value) != value:
            raise FlipqError(
                f"{flag(name)} {flags[name]} does not fit: {source} with "
                f"{flag(name)} {value}. Leave the flag out."
            )
