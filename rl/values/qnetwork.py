"""A torch network as a Q-function."""

import numpy as np
import torch
from torch import Tensor

from ...models.pattern import PatternNetwork
from ..arrays import Floats, Ints, Positions, State
from ..errors import NotFiniteError
from ..games import Game
from .building import architecture_of, build_network, load_weights
from .pattern_check import compile_checked
from .qfunction import QFunction
from .spec import ValuesSpec

PLANES_AT_ONCE = {"cpu": 1024, "cuda": 65_536}  # bounds the memory that acting takes


class QNetwork(QFunction):
    """With afterstates, Q(s, a) = sign · V(the position after a), or the reward if a ends the game.

    Without them, the network has one output for each square.
    """

    def __init__(
        self,
        game: Game,
        spec: ValuesSpec,
        weights: State | None = None,
        device: str = "cpu",
        *,
        seed: int = 0,
        learning: bool = False,
        plain: bool = False,
    ) -> None:
        """Fresh weights come from `seed`. With `plain`, it does not look for a compiled path."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            network = build_network(game, spec)
        super().__init__(game, spec.replaced(architecture=architecture_of(network)))
        if weights is not None:
            load_weights(network, weights)
        self.device = torch.device(device)
        self.network = network.to(self.device).eval()
        self.compiled = None
        if isinstance(network, PatternNetwork) and self.device.type == "cpu" and not plain:
            self.compiled = compile_checked(game, network, learning)

    def _values(self, positions: Positions) -> Floats:
        if not self.spec.afterstates:
            return np.where(self.game.legal(positions), self._outputs(positions), -np.inf)
        parents, moves, step = self.game.expand(positions)
        q = step.signs * self._outputs(step.positions)[:, 0]
        if not step.signs.all():
            q = np.where(step.signs, q, self.rewards(step.margins))
        return self.game.by_move(len(positions), parents, moves, q)

    def taken(self, positions: Positions, moves: Ints) -> Tensor:
        """(batch,) Q(s, a), with gradients."""
        if not self.spec.afterstates:
            return self._forward(positions).gather(1, self.tensor(moves)[:, None])[:, 0]
        step = self.game.step(positions, moves)
        rewards, signs = self.tensor(self.rewards(step.margins)), self.tensor(step.signs)
        return rewards + signs * self._forward(step.positions)[:, 0]

    def tensor(self, array: Floats | Ints) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def planes(self, positions: Positions) -> Tensor:
        return self.tensor(self.game.planes(positions))

    def _forward(self, positions: Positions) -> Tensor:
        if self.compiled:
            return self.compiled.forward(positions)
        outputs: Tensor = self.network(self.planes(positions))
        return outputs.reshape(len(positions), -1)

    def _outputs(self, positions: Positions) -> Floats:
        if not len(positions):  # which many layers refuse
            return np.zeros((0, 1), np.float32)
        if self.compiled:
            outputs = self.compiled.values(positions)
        else:
            limit = PLANES_AT_ONCE[self.device.type]
            parts = np.split(positions, range(limit, len(positions), limit))
            with torch.no_grad():
                outputs = torch.cat([self._forward(part) for part in parts]).cpu().numpy()
        if not np.isfinite(outputs).all():
            raise NotFiniteError(
                f"The network {type(self.network).__name__} returns NaN or infinity, "
                "so it cannot choose a move."
            )
        return outputs

    def state(self) -> State:
        return {name: weight.cpu().numpy() for name, weight in self.network.state_dict().items()}

    def restore(self, state: State) -> None:
        load_weights(self.network, state)

    def rebuilt(self, state: State) -> "QNetwork":
        """Built anew from its class, as not every layer can be deep-copied."""
        return QNetwork(self.game, self.spec, state, str(self.device), plain=not self.compiled)
