"""A torch network as a Q-function."""

import pkgutil
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from ...models import MODELS
from ...models.pattern import PatternNetwork
from ..arrays import Floats, Ints, Positions, State
from ..errors import FlipqError
from ..games import Game, require_othello
from ..settings import CUSTOM_MODEL, Settings
from .pattern_kernels import CompiledPattern
from .qfunction import QFunction

NetworkClass = Callable[[int, int], nn.Module]  # called with the board's size and the outputs

PLANES_AT_ONCE = {"cpu": 1024, "cuda": 65_536}  # bounds the memory that acting takes
MAX_WEIGHTS = 200_000_000


def build_network(game: Game, settings: Settings, custom: NetworkClass | None = None) -> nn.Module:
    outputs = 1 if settings.afterstates else game.squares
    if settings.model == CUSTOM_MODEL:
        if custom is None:
            raise FlipqError("A custom network needs its class: pass network=YourClass in Python.")
        return custom(game.size, outputs)
    if settings.model == "pattern":
        require_othello(game, "--model pattern")
    network: nn.Module = pkgutil.resolve_name(MODELS[settings.model])(
        game.size, outputs, settings.width, settings.depth
    )
    return network


def weight_shapes(game: Game, settings: Settings) -> dict[str, tuple[int, ...]]:
    """The shapes of a built-in network's weights, found without allocating them."""
    with torch.device("meta"):
        weights = build_network(game, settings).state_dict()
    if (total := sum(weight.numel() for weight in weights.values())) > MAX_WEIGHTS:
        raise FlipqError(
            f"--width and --depth give {total:,} weights; the limit is {MAX_WEIGHTS:,}."
        )
    return {name: tuple(weight.shape) for name, weight in weights.items()}


class QNetwork(QFunction):
    """With afterstates, Q(s, a) = sign · V(the position after a), or the reward if a ends the game.

    Without them, the network has one output for each square.
    """

    def __init__(
        self, game: Game, settings: Settings, network: nn.Module, device: str = "cpu"
    ) -> None:
        super().__init__(game, settings)
        self.device = torch.device(device)
        self.network = network.to(self.device).eval()
        self.compiled = None
        if isinstance(network, PatternNetwork) and CompiledPattern.fits(network):
            self.compiled = CompiledPattern(require_othello(game, "--model pattern"), network)

    def values(self, positions: Positions) -> Floats:
        if not self.settings.afterstates:
            return np.where(self.game.legal(positions), self._outputs(positions), -np.inf)
        parents, moves, step = self.game.expand(positions)
        q = step.signs * self._outputs(step.positions)[:, 0]
        if not step.signs.all():
            q = np.where(step.signs, q, self.rewards(step.margins))
        return self.game.by_move(len(positions), parents, moves, q)

    def taken(self, positions: Positions, moves: Ints) -> Tensor:
        """(batch,) Q(s, a), with gradients."""
        if not self.settings.afterstates:
            return self._forward(positions).gather(1, self.tensor(moves)[:, None])[:, 0]
        step = self.game.step(positions, moves)
        rewards, signs = self.tensor(self.rewards(step.margins)), self.tensor(step.signs)
        return rewards + signs * self._forward(step.positions)[:, 0]

    def tensor(self, array: Floats | Ints) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def _forward(self, positions: Positions) -> Tensor:
        if self.compiled:
            return self.compiled.forward(positions)
        outputs: Tensor = self.network(self.tensor(self.game.planes(positions)))
        wanted = len(positions), 1 if self.settings.afterstates else self.game.squares
        if outputs.shape != wanted:
            raise FlipqError(
                f"The network must return the shape {wanted}, not {tuple(outputs.shape)}."
            )
        return outputs

    def _outputs(self, positions: Positions) -> Floats:
        if self.compiled:
            return self.compiled.values(positions)
        limit = PLANES_AT_ONCE[self.device.type]
        parts = np.split(positions, range(limit, len(positions), limit))
        with torch.no_grad():
            return torch.cat([self._forward(part) for part in parts]).cpu().numpy()

    def state(self) -> State:
        return {name: weight.cpu().numpy() for name, weight in self.network.state_dict().items()}

    def restore(self, state: State) -> None:
        weights = self.network.state_dict()
        if {n: w.shape for n, w in weights.items()} != {n: a.shape for n, a in state.items()}:
            raise ValueError(f"its weights do not fit {type(self.network).__name__}")
        self.network.load_state_dict({name: torch.tensor(array) for name, array in state.items()})
