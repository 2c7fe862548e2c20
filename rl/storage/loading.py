"""Finding learned values in a run, an export or the package, and building their Q-function."""

import logging
from collections.abc import Callable
from importlib import resources
from pathlib import Path
from typing import TypeVar

from ...models import MODELS, Model
from ..games import GAMES, Game, make_game
from ..support import usercode
from ..support.arrays import State, unnest
from ..support.errors import DamagedFileError, FlipqError, MisfitError, as_damage
from ..values.catalogue import find_model
from ..values.qfunction import QFunction
from ..values.qtable import Table
from ..values.spec import ValuesSpec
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


log = logging.getLogger(__name__)


def load_values(path: Path, game: Game, network: object = None) -> QFunction:
    """The Q-function in a run or export. `network` is the class of a custom one."""
    description, arrays = read_stored(path, tensorfile.load)
    spec = description.spec
    require_same_game(str(path), stored_game(spec.game, spec.board, path), game)
    if spec.kind == "network":
        spec = spec.replaced(model=_model(spec.model, path, network))
    return values_from(path, game, spec, unnest("q", arrays))


def values_from(
    path: Path,
    game: Game,
    spec: ValuesSpec,
    values: State,
    capacity: int = 0,
    model: Model | None = None,
    **options: object,
) -> QFunction:
    """Build a Q-function from stored arrays. `options` are passed to `QNetwork`.

    If `spec` does not fit the arrays, this raises before it allocates the network.
    """
    if spec.kind == "table":
        with as_damage(path):
            table = Table(game, spec, capacity or len(values["values"]))
            table.restore(values)
        return table

    from ..values.building import require_shapes, weight_shapes
    from ..values.qnetwork import QNetwork

    model = model or find_model(spec.model)
    try:
        if not usercode.is_own(spec.model):
            with as_damage(path):
                shapes = weight_shapes(game, spec, model)
            require_shapes(shapes, {name: values[name] for name in shapes if name in values})
        return QNetwork(game, spec, values, model=model, **options)  # type: ignore[arg-type]
    except MisfitError as misfit:
        if not usercode.is_own(spec.model):
            why = f"its weights lack the shapes that the {spec.model} model has now ({misfit})"
            raise DamagedFileError(path, why) from None
        raise FlipqError(
            f"The weights in {path} do not fit {usercode.short(spec.model)} ({misfit}). "
            "Give the network as it was when they were trained."
        ) from None


def _model(stored: str, path: Path, network: object) -> str:
    """The name under which this process can build a stored network."""
    if network is None:
        if stored not in MODELS and not usercode.is_own(stored):
            raise FlipqError(
                f"{path} holds the unknown model {stored!r}. Upgrade flipq, or supply the file "
                "that adds it to MODELS with --code FILE.py."
            )
        return usercode.supplied(stored, path)
    if stored in MODELS:
        log.warning(f"{path} holds the {stored} model, so network= is not used.")
        return stored
    given, own = usercode.name_class(network), usercode.short(stored).rpartition(":")[2]
    if isinstance(network, type) and usercode.short(given) != own:
        log.warning(f"{path} was trained as {own}, and is loaded as {usercode.short(given)}.")
    return given


def stored_game(name: str, board: int, path: Path) -> Game:
    if name not in GAMES and not usercode.is_own(name):
        raise FlipqError(
            f"{path} plays the unknown game {name!r}. Upgrade flipq, or supply the file that adds "
            "it to GAMES with --code FILE.py."
        )
    return make_game(usercode.supplied(name, path), board)


def require_same_game(name: str, own: Game, wanted: Game) -> None:
    if own != wanted:
        remedy = f"--board {own.size}" if own.name == wanted.name else f"--game {own.name}"
        raise FlipqError(f"{name} was trained on {own}; this is {wanted}. Pass {remedy}.")


def pretrained_values(game: Game) -> QFunction:
    """The shipped player's values for this board."""
    return load_values(locate(PRETRAINED, game), game)
