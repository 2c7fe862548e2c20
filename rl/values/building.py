"""Building the torch module that a `ValuesSpec` describes."""

import torch
from torch import nn

from ...models.heads import Distributional, Dueling
from ..games import Game
from ..support import Component, State, usercode
from ..support.errors import FlipqError, MisfitError
from .spec import ValuesSpec

MAX_WEIGHTS = 200_000_000
Shapes = dict[str, tuple[int, ...]]


def build_network(game: Game, spec: ValuesSpec, model: Component) -> nn.Module:
    """A network with fresh weights, drawn from torch's generator."""
    if not model.own_class:
        weight_shapes(game, spec, model)  # refuses one past the limit before it takes any memory
    body = _body(game, spec, model)
    with torch.no_grad():  # which also gives lazy layers their shapes
        outputs = body.eval()(torch.from_numpy(game.planes(game.start(2))))
    wanted = 2, _outputs(game, spec)
    shape = tuple(getattr(outputs, "shape", ()))
    if shape != wanted and (*shape, 1) != wanted:
        raise FlipqError(f"The network must return the shape {wanted}, not {shape}, for 2 boards.")
    return _with_heads(body, spec)


def architecture_of(network: nn.Module) -> dict[str, object]:
    """The keyword arguments that its class needs to build it again."""
    while isinstance(network, Dueling | Distributional):
        network = network.body
    arguments = getattr(network, "architecture", None)
    return dict(arguments) if isinstance(arguments, dict) else {}


def weight_shapes(game: Game, spec: ValuesSpec, model: Component) -> Shapes:
    """The shapes of a built-in network's weights, found without allocating them."""
    with torch.device("meta"):
        weights = _with_heads(_body(game, spec, model), spec).state_dict()
    known = {name: w for name, w in weights.items() if not nn.parameter.is_lazy(w)}
    if (total := sum(weight.numel() for weight in known.values())) > MAX_WEIGHTS:
        raise FlipqError(
            f"--width and --depth give {total:,} weights; the limit is {MAX_WEIGHTS:,}."
        )
    return {name: tuple(weight.shape) for name, weight in known.items()}


def load_weights(network: nn.Module, state: State) -> None:
    require_shapes({name: tuple(w.shape) for name, w in network.state_dict().items()}, state)
    for name, weight in network.state_dict().items():
        if weight.is_floating_point() and state[name].dtype.kind != "f":
            raise MisfitError(f"{name} is floating-point in the code and not in the file")
    network.load_state_dict({name: torch.tensor(array) for name, array in state.items()})


def require_shapes(own: Shapes, state: State) -> None:
    stored = {name: array.shape for name, array in state.items()}
    for name in own | stored:
        if own.get(name) != stored.get(name):
            here, there = (shapes.get(name, "absent") for shapes in (own, stored))
            raise MisfitError(f"{name} is {here} in the code and {there} in the file")


def _outputs(game: Game, spec: ValuesSpec) -> int:
    return 1 if spec.afterstates else (game.squares + spec.dueling) * max(spec.atoms, 1)


def _body(game: Game, spec: ValuesSpec, model: Component) -> nn.Module:
    size = game.size if game.rows == game.columns else (game.rows, game.columns)
    needed, offered = [size, _outputs(game, spec)], [spec.width, spec.depth]
    if not usercode.is_own(model.name):  # a network in `MODELS` always takes all four
        needed, offered = [*needed, *offered], []
    body = usercode.call(model.load(), needed, offered, spec.architecture)
    if not isinstance(body, nn.Module):
        raise FlipqError(f"{usercode.short(spec.model)} must build a torch.nn.Module.")
    return body


def _with_heads(network: nn.Module, spec: ValuesSpec) -> nn.Module:
    if spec.dueling:
        network = Dueling(network)
    return Distributional(network, spec.atoms) if spec.atoms else network
