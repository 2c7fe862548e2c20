"""Q-functions from stored values."""

from pathlib import Path
from typing import TYPE_CHECKING

from ..arrays import unnest
from ..errors import FlipqError
from ..games import Game, make_game
from ..settings import CUSTOM_MODEL
from ..values.qfunction import QFunction
from ..values.qtable import Table
from . import exports
from . import tensorfile as storage

if TYPE_CHECKING:
    from ..values.qnetwork import NetworkClass


def load_values(path: Path, game: Game, network: "NetworkClass | None" = None) -> QFunction:
    """The Q-function in a run or export. Its arrays, not its metadata, size what is allocated."""
    description, arrays = exports.read(path, storage.load)
    settings, values = description.settings, unnest("q", arrays)
    require_same_game(str(path), make_game(settings.game, settings.board), game)
    q: QFunction
    with storage.blaming(path):
        if settings.agent != "dqn":
            q = Table(game, settings, capacity=len(values["values"]))
        else:
            from ..values.qnetwork import QNetwork, build_network, weight_shapes

            if settings.model != CUSTOM_MODEL:
                if weight_shapes(game, settings) != {n: a.shape for n, a in values.items()}:
                    raise ValueError(
                        f"its weights do not have the shapes of its {settings.model} model"
                    )
            elif network is None:
                raise FlipqError(
                    f"{path} holds the custom network {description.network!r}. Load it from "
                    "Python, and pass its class: load_player(path, network=YourClass)."
                )
            q = QNetwork(game, settings, build_network(game, settings, network))
        q.restore(values)
    return q


def require_same_game(name: str, own: Game, wanted: Game) -> None:
    if own != wanted:
        remedy = f"--board {own.size}" if own.name == wanted.name else f"--game {own.name}"
        raise FlipqError(f"{name} was trained on {own}; this is {wanted}. Pass {remedy}.")


def pretrained_values(game: Game) -> QFunction:
    """The shipped player's values for this board."""
    return load_values(exports.locate(exports.PRETRAINED, game.name, game.size), game)
