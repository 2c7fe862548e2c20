"""The Python API for training a player, and for loading one."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..players.base import Player
from ..roster.lookup import common_game, make_player
from ..runs.signals import leave
from ..runs.start import start

if TYPE_CHECKING:
    from ..values.qnetwork import NetworkClass


def train(
    out: str | Path | None = None,
    *,
    resume: bool = False,
    network: "NetworkClass | None" = None,
    **settings: Any,
) -> Path:
    """Train into a folder, and return it. Settings are the flags of `flipq train`.

    `network` is your own `torch.nn.Module`, built as `network(size, outputs)`.
    Ctrl-C saves the run and then raises `KeyboardInterrupt`.
    """
    status = start(settings, None if out is None else Path(out), resume, network)
    if status is None:
        raise SystemExit(0)  # another rank: the rest of the caller's script is for rank 0
    if status.stopped_by:
        leave(status.stopped_by)
    return status.folder


def load_player(
    name: str | Path,
    *,
    game: str | None = None,
    board: int | None = None,
    network: "NetworkClass | None" = None,
) -> Player:
    """The player with this name, or from this run or export."""
    return make_player(name, common_game([name], game, board), network)
