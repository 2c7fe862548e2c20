"""Ideas for a stronger learner, one at a time: 8x8, equal games, one thread.

Each run plays the baseline's run of the same seed, with no search. The baseline is the default with
traps. An idea pays if it gains more than its time would in more games.
"""

import argparse
import os
import statistics
import tempfile
from pathlib import Path
from unittest.mock import patch

os.environ["OMP_NUM_THREADS"] = "1"  # before torch loads

import numpy as np
import torch

from flipq.models.lines import DISCS, shapes
from flipq.models.pattern import PatternNetwork
from flipq.rl import DQNAgent, load_player, match, train
from flipq.rl.games.boards import Boards

SEEDS, GAMES = (51, 52, 53), 2000


def looked_ahead(q, positions, moves, deeper=False):
    """Q(s, a) by the best reply, or if `deeper`, by the best answer to each reply."""
    step = q.game.step(positions, moves)
    going, values = step.signs != 0, q.rewards(step.margins)
    after = step.positions[going]
    if deeper:
        parents, replies, _ = q.game.expand(after)
        reply_values = looked_ahead(q, after[parents], replies)
        table = q.game.by_move(len(after), parents, replies, reply_values)
    else:
        table = q.values(after)
    values[going] = step.signs[going] * table.max(axis=1)
    return values


class MoreLines(PatternNetwork):
    """Also reads the block from b2 to d4."""

    def __init__(self, size, outputs, width, depth, **architecture):
        block = np.arange(size * size).reshape(size, size)[1:4, 1:4].ravel().tolist()
        architecture.setdefault("lines", [*shapes(size), (block, DISCS)])
        super().__init__(size, outputs, width, depth, **architecture)


class ShallowSearch(DQNAgent):
    """Every 16th target is the mean of its return and a search of two more plies."""

    def remember(self, played, following):
        rows = slice(None, None, 16)
        searched = looked_ahead(self.q, played.positions[rows].copy(), played.moves[rows], True)
        played.returns[rows] = (played.returns[rows] + searched) / 2
        return played


class ExactEnding(DQNAgent):
    """The last ten moves get exact values, and λ passes the correction back."""

    def __init__(self, q, settings):
        super().__init__(q, settings)
        self.solver = load_player("perfect", board=q.game.size)

    def remember(self, played, following):
        empties, going = self.q.game.empties(played.positions), played.signs != 0
        late, change = going & (empties <= 10), np.zeros_like(played.returns)
        margins = played.signs[late] * self.solver.scores(played.next_positions[late])
        change[late] = self.q.rewards(margins) - played.returns[late]
        for stage in range(11, 30):
            rows = going & (empties == stage)
            change[rows] = self.settings.td_lambda * played.signs[rows] * change[following[rows]]
        return played._replace(returns=(played.returns + change).clip(-1, 1))


class MoveOrder(DQNAgent):
    """An eighth of each batch also learns its move's lead over the best other, a ply deeper."""

    def predict(self, batch):
        count = len(batch.moves) // 8 + 1
        positions, moves = batch.positions[:count], batch.moves[:count]
        others = self.q.values(positions)
        others[np.arange(count), moves] = -2
        rivals = others.argmax(axis=1)
        leads = looked_ahead(self.q, positions, moves) - looked_ahead(self.q, positions, rivals)
        both = self.q.taken(np.vstack([batch.positions, positions]), np.r_[batch.moves, rivals])
        self.order_loss = (both[:count] - both[-count:] - self.q.tensor(leads)).square().mean()
        return both[:-count]

    def loss(self, predictions, targets):
        return super().loss(predictions, targets) + self.order_loss


class Restarts(DQNAgent):
    """A tenth of the games start where the last round's values were furthest off."""

    starts = np.zeros((0, 2), np.uint64)

    def remember(self, played, following):
        with torch.no_grad():
            errors = self.q.taken(played.positions, played.moves).numpy() - played.returns
        worst = np.argsort(-np.abs(errors))[: (played.signs == 0).sum() // 10]
        Restarts.starts = played.positions[worst]
        return played

    @classmethod
    def boards(cls, game, count):
        boards, starts = Boards(game, count), cls.starts[: count // 10]
        boards.positions[: len(starts)] = starts
        boards.plies[: len(starts)] = game.empties(game.start(1)) - game.empties(starts)
        cls.starts = cls.starts[:0]
        return boards


class Averaged:
    """A callback that plays on with the mean weights of the run's last fifth."""

    def __init__(self):
        self.mean = None

    def __call__(self, run):
        network = run.player.q.network
        if run.spent > 0.8:
            self.mean = self.mean or torch.optim.swa_utils.AveragedModel(network)
            self.mean.update_parameters(network)
        if run.ended:
            network.load_state_dict(self.mean.module.state_dict())


IDEAS = {
    "the baseline": dict,
    "a quarter more games": lambda: {"more": 1.25},
    "width 64": lambda: {"width": 64},
    "more lines": lambda: {"model": MoreLines},
    "a shallow search in the targets": lambda: {"agent": ShallowSearch},
    "an exact ending in the targets": lambda: {"agent": ExactEnding},
    "a loss on the order of moves": lambda: {"agent": MoveOrder},
    "averaged weights": lambda: {"callbacks": [Averaged()]},
    "restarts from surprises": lambda: {"agent": Restarts},
    "games against earlier selves": lambda: {"opponent": ["self", "past"]},
    "no traps": lambda: {"traps": False},
}


def trained(seed, games, more=1, traps=True, **flags):
    """The player as training left it, and its seconds."""
    runs, quiet = [], {"eval_every": 0, "eval_opponent": ["random"], "eval_games": 2}
    flags |= {"traps": traps, "callbacks": [*flags.get("callbacks", []), runs.append]}
    with (
        tempfile.TemporaryDirectory() as folder,
        patch("flipq.rl.learning.collector.Boards", Restarts.boards),
    ):
        train(Path(folder), games=int(more * games), preset="brief", seed=seed, **quiet, **flags)
    Restarts.starts = Restarts.starts[:0]
    return runs[-1].player, runs[-1].seconds


def spread(scores):
    return f"{statistics.mean(scores):.3f} ({min(scores):.3f} to {max(scores):.3f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=6000, help="for each run")
    games, defaults = parser.parse_args().games, {}
    print("| idea | seconds | against the baseline | against `minimax:2` |\n|---|---|---|---|")
    for name, flags in IDEAS.items():
        times, duels, yardstick = [], [], []
        for seed in SEEDS:
            player, seconds = trained(seed, games, **flags())
            times.append(seconds)
            duels.append(match(player, defaults.setdefault(seed, player), games=GAMES).score)
            yardstick.append(match(player, "minimax:2", games=GAMES).score)
        cells = name, f"{statistics.mean(times):.1f}", spread(duels), spread(yardstick)
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
