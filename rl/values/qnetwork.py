"""Q-values from a torch network. Read `../../models/pattern.py` next.

By default the network values *afterstates*: it gives one number for the position that a move leads
to, from the view of whoever moves next. The rules say what a move flips, so the network need not
learn that, and it is called once for each legal move:

    Q(s, a) = sign · network(the position after a),  or the reward if a ends the game

So a game's last move has nothing to learn. Its reward is learned through earlier moves' targets.

With `--no-afterstates` it is a textbook DQN: it sees s, and has an output for each square.
"""

import copy
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import numpy as np
import torch
from torch import Tensor

from ...models.pattern import PatternNetwork
from ..games import Game
from ..kernels.agreement import compile_checked
from ..kernels.compiled_pattern import FEWEST_TO_COPY
from ..support import Component, Floats, Ints, Positions, State
from ..support.errors import NotFiniteError
from .building import architecture_of, build_network, load_weights
from .noise import exploring_mode, is_noisy, reset_noise
from .qfunction import QFunction
from .spec import ValuesSpec, find_network

PLANES_AT_ONCE = {"cpu": 512, "cuda": 65_536}  # on a CPU, more would not stay in its cache
NOISE_DRAWS = 8  # for each ply of a round; games that shared all their noise would be one game


class QNetwork(QFunction):
    def _values(self, positions: Positions) -> Floats:
        """For acting: (batch, squares) Q-values without gradients, and -inf for illegal moves."""
        if not self.spec.afterstates:
            return np.where(self.game.legal(positions), self._outputs(positions), -np.inf)
        parents, moves, step = self.game.expand(positions)  # play every legal move
        q = step.signs * self._outputs(step.positions)[:, 0]
        if not step.signs.all():
            q = np.where(step.signs, q, self.rewards(step.margins))
        return self.game.by_move(len(positions), parents, moves, q)

    def taken(self, positions: Positions, moves: Ints) -> Tensor:
        """For learning: (batch,) Q(s, a) of the moves that were taken, with gradients."""
        if not self.spec.afterstates:
            return self._forward(positions).gather(1, self.tensor(moves)[:, None])[:, 0]
        step = self.game.step(positions, moves)
        rewards, signs = self.rewards(step.margins), step.signs.astype(np.float32)
        return self.tensor(rewards) + self.tensor(signs) * self._forward(step.positions).squeeze(1)

    def _forward(self, positions: Positions) -> Tensor:
        """The network's outputs. `compiled` gives the same numbers faster, and is checked to."""
        if self.compiled:
            return self.compiled.forward(positions)
        outputs: Tensor = self.network(self.planes(positions))
        return outputs.reshape(len(positions), -1)

    # The rest is bookkeeping.

    def __init__(
        self,
        game: Game,
        spec: ValuesSpec,
        weights: State | None = None,
        device: str = "cpu",
        *,
        model: Component | None = None,
        seed: int = 0,
        learning: bool = False,
        plain: bool = False,
    ) -> None:
        """`model` is what `spec.model` names. Fresh weights come from `seed`.

        With `plain`, it does not look for a compiled path.
        """
        self.model = model or find_network(spec.model)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            network = build_network(game, spec, self.model)
            self.noisy = bool(learning and self.model.own_class) and is_noisy(
                build_network(game, spec, self.model), torch.from_numpy(game.planes(game.start(2)))
            )
        super().__init__(game, spec.replaced(architecture=architecture_of(network)))
        if weights is not None:
            load_weights(network, weights)
        self.device = torch.device(device)
        self.network = network.to(self.device).eval()
        self.compiled = None
        if isinstance(network, PatternNetwork) and self.device.type == "cpu" and not plain:
            self.compiled = compile_checked(game, network, learning)

    def with_noise(self, positions: Positions, q: Floats, rng: np.random.Generator) -> Floats:
        if not self.noisy:
            return q
        noisy_q = np.empty_like(q)
        with exploring_mode(self.network):
            for rows in np.array_split(rng.permutation(len(q)), min(len(q), NOISE_DRAWS)):
                reset_noise(self.network)
                noisy_q[rows] = self.values(positions[rows])
        return noisy_q

    def frozen(self, games: int) -> AbstractContextManager[None]:
        return self.compiled.frozen(games) if self.compiled else super().frozen(games)

    def snapshot(self) -> "QNetwork":
        """A quick copy, to play by while this one learns."""
        if not self.compiled:
            return self.rebuilt(self.state())
        snapshot = copy.copy(self)
        with self.compiled.frozen(FEWEST_TO_COPY):
            snapshot.compiled = copy.copy(self.compiled)  # which stays frozen
        return snapshot

    @contextmanager
    def training_mode(self, rows: int) -> Iterator[None]:
        """For layers such as dropout. A compiled network was checked to have none."""
        needed = rows > 1 and not self.compiled  # BatchNorm cannot train on a single row
        if needed:
            reset_noise(self.network.train())
        yield
        if needed:
            self.network.eval()

    def tensor(self, array: Floats | Ints) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def planes(self, positions: Positions) -> Tensor:
        return self.tensor(self.game.planes(positions))

    def _outputs(self, positions: Positions) -> Floats:
        """`_forward` without gradients, as an array."""
        if not len(positions):  # many layers refuse an empty batch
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
        """A copy that is built again from its class, as not every layer can be deep-copied."""
        device, plain = str(self.device), not self.compiled
        return QNetwork(self.game, self.spec, state, device, model=self.model, plain=plain)
