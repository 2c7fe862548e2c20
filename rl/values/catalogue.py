"""Networks by name: those in `MODELS`, and users' own. Only the latter need torch here."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...models import MODELS, Model
from ..games import Game, Symmetry
from ..support import usercode
from ..support.errors import FlipqError

NetworkClass = Callable[..., Any]  # builds a torch.nn.Module


@dataclass(frozen=True, kw_only=True)
class OwnModel(Model):
    """A user's network. Its `path` is the name that the user gave."""

    network_class: NetworkClass


def find_model(name: str) -> Model:
    if name in MODELS:
        return _listed(name)
    if not usercode.is_own(name):
        raise FlipqError(
            f"Unknown --model {name!r}. Choose from {', '.join(MODELS)}, or name your own class "
            "as FILE.py:Name."
        )
    # A subclass of a listed network inherits its entry. Its own `defaults` override all of that.
    kind = _own_class(name)
    base = usercode.inherited(kind, {m.path: m for m in map(_listed, MODELS)}) or Model(name)
    own = getattr(kind, "defaults", {})
    changes: dict[str, Any] = {"path": name, "defaults": base.defaults | own}
    for preset in ("auto", "brief", "medium"):
        changes[preset] = {key: v for key, v in getattr(base, preset).items() if key not in own}
    return OwnModel(**vars(base) | changes, network_class=kind)


def network_class(model: Model) -> NetworkClass:
    """For a listed network, this imports torch."""
    return model.network_class if isinstance(model, OwnModel) else pkgutil.resolve_name(model.path)


def usual_model(game: Game) -> str:
    """The game's choice. A variant may have inherited one that does not fit its board."""
    fits = game.usual_model not in MODELS or _fits(_listed(game.usual_model), game)
    return game.usual_model if fits else Game.usual_model


def require_fit(name: str, model: Model, game: Game) -> None:
    """Refuse a game that this network cannot learn."""
    if not _fits(model, game):
        symmetry = " and all eight symmetries, as Othello has" if model.symmetric else ""
        raise FlipqError(
            f"--model {name} does not fit {game}: it needs {model.smallest_side} or more squares "
            f"a side{symmetry}."
        )


def _fits(model: Model, game: Game) -> bool:
    lacks_symmetry = model.symmetric and {*game.symmetries, Symmetry.NONE} != set(Symmetry)
    return not lacks_symmetry and min(game.rows, game.columns) >= model.smallest_side


def _listed(name: str) -> Model:
    model = MODELS[name]
    return Model(model) if isinstance(model, str) else model


def _own_class(name: str) -> NetworkClass:
    from torch import nn

    kind: NetworkClass = usercode.load(name, nn.Module)
    if isinstance(kind, nn.Module) or not callable(kind):
        raise FlipqError(
            f"Give the network's class, not an instance such as {usercode.short(name)}: "
            "flipq builds it, as Network(size, outputs)."
        )
    return kind
