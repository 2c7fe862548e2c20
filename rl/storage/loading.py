"""Finding learned values in a run, an export or the package, and building their Q-function."""

from collections.abc import Callable
from importlib import resources
from pathlib import Path
from typing import Any, TypeVar

from ...models import MODELS
from ..games import GAMES, Game, make_game
from ..support import Component, State, unnest, usercode
from ..support.errors import DamagedFileError, FlipqError, MisfitError, as_damage, log
from ..values.qfunction import QFunction
from ..values.qtable import Table
from ..values.spec import ValuesSpec, find_network
from . import tensorfile
from .run_folder import RunFolder

T = TypeVar("T")
PRETRAINED = "pretrained"


def locate(name: str, game: Game) -> Path:
    """The path that a name stands for. `pretrained` has a file for each board."""
    if name != PRETRAINED:
        return Path(name).expanduser()
    file = f"{game.name}-{game.columns}x{game.rows}.safetensors"
    path = Path(str(resources.files("flipq.models") / PRETRAINED / file))
    if not path.is_file():
        raise FlipqError(f"There is no pretrained player for {game}.")
    return path


def read_stored(path: Path, reader: Callable[[Path], T]) -> T:
    """Call `reader` on an export, or on a run's newest undamaged checkpoint."""
    if not path.exists():
        raise FlipqError(f"There is no run or export at {path}.")
    found = RunFolder(path).read_checkpoint(reader) if path.is_dir() else reader(path)
    if found is None:
        raise FlipqError(f"{path} holds no checkpoint.")
    return found


def load_values(path: Path, game: Game, network: object = None) -> QFunction:
    """The Q-function in a run or export. `network` is the class of a custom one."""
    description, arrays = read_stored(path, tensorfile.load)
    spec = description.spec
    require_same_game(str(path), stored_game(spec.game, spec.board, path), game)
    model = _stored_network(spec.model, path, network) if spec.kind == "network" else None
    q = values_from(path, game, spec, unnest("q", arrays), model)
    q.games_learned = description.progress.all_games
    return q


def values_from(
    path: Path,
    game: Game,
    spec: ValuesSpec,
    values: State,
    model: Component | None,
    capacity: int = 0,
    **options: Any,
) -> QFunction:
    """A Q-function from stored arrays: a table if there is no `model`. `options` go to `QNetwork`.

    If `spec` does not fit the arrays, this raises before it allocates the network.
    """
    if model is None:
        with as_damage(path):
            table = Table(game, spec, capacity or len(values["values"]))
            table.restore(values)
        return table

    from ..values.building import require_shapes, weight_shapes
    from ..values.qnetwork import QNetwork

    try:
        if not model.own_class:
            with as_damage(path):
                shapes = weight_shapes(game, spec, model)
            require_shapes(shapes, {name: values[name] for name in shapes if name in values})
        return QNetwork(game, spec.replaced(model=model.name), values, model=model, **options)
    except MisfitError as misfit:
        if not model.own_class:
            why = f"its weights lack the shapes that the {spec.model} model has now ({misfit})"
            raise DamagedFileError(path, why) from None
        raise FlipqError(
            f"The weights in {path} do not fit {usercode.short(model.name)} ({misfit}). "
            "Give the network as it was when they were trained."
        ) from None


def _stored_network(stored: str, path: Path, given: object) -> Component:
    if given is not None and stored in MODELS and not usercode.is_own(stored):
        log.warning(f"{path} holds the {stored} model, so network= is not used.")
    elif given is not None:
        model, trained = find_network(given), usercode.short(stored).rpartition(":")[2]
        if isinstance(given, type) and given.__name__ != trained:
            log.warning(f"{path} was trained as {trained}, and is loaded as {given.__name__}.")
        return model
    return find_network(_known(stored, MODELS, "model", path))


def stored_game(name: str, board: int, path: Path) -> Game:
    return make_game(_known(name, GAMES, "game", path), board)


def _known(name: str, registry: usercode.Registry, what: str, path: Path) -> str:
    if name not in registry and not usercode.is_own(name):
        raise FlipqError(
            f"{path} needs the unknown {what} {name!r}. Upgrade flipq, or supply the file that "
            f"adds it to {what.upper()}S with --code FILE.py."
        )
    return usercode.supplied(name, registry, path)


def require_same_game(name: str, own: Game, wanted: Game) -> None:
    if own != wanted:
        remedy = f"--board {own.size}" if own.name == wanted.name else f"--game {own.name}"
        raise FlipqError(f"{name} was trained on {own}; this is {wanted}. Pass {remedy}.")


def pretrained_values(game: Game) -> QFunction:
    """The shipped player's values for this board."""
    return load_values(locate(PRETRAINED, game), game)
