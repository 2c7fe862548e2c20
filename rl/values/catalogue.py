"""Networks by name: those in `MODELS`, and users' own. Only the latter need torch here."""

from dataclasses import replace

from ...models import MODELS, Model
from .. import usercode
from ..errors import FlipqError
from ..games import Game, Symmetry


def find_model(name: str) -> Model:
    if name in MODELS:
        model = MODELS[name]
        return Model(model) if isinstance(model, str) else model
    if not usercode.is_own(name):
        raise FlipqError(
            f"Unknown --model {name!r}. Choose from {', '.join(MODELS)}, or name your own class "
            "as FILE.py:Name."
        )
    # A subclass of a listed network inherits its entry, and may add `defaults` of its own.
    kind = own_network(name)
    listed = {model.path: model for model in map(find_model, MODELS)}
    base = usercode.inherited(kind, listed) or Model(name)
    return replace(base, path=name, defaults=base.defaults | getattr(kind, "defaults", {}))


def own_network(name: str) -> type:
    from torch import nn

    kind: type = usercode.load(name, nn.Module)
    if isinstance(kind, nn.Module) or not callable(kind):
        raise FlipqError(
            f"Give the network's class, not an instance such as {usercode.short(name)}: "
            "flipq builds it, as Network(size, outputs)."
        )
    return kind


def require_fit(name: str, game: Game) -> None:
    """Refuse a game that this network cannot learn."""
    model = find_model(name)
    lacks_symmetry = model.symmetric and {*game.symmetries, Symmetry.NONE} != set(Symmetry)
    if lacks_symmetry or min(game.rows, game.columns) < model.smallest_side:
        symmetry = " and all eight symmetries, as Othello has" if model.symmetric else ""
        raise FlipqError(
            f"--model {name} does not fit {game}: it needs {model.smallest_side} or more squares "
            f"a side{symmetry}."
        )
