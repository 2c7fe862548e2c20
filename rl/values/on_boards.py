"""A network with Othello's rules around it, all in torch, so that it can be exported as one graph.

A set of squares is a row of 0s and 1s, with one more column that stands for "off the board".
"""

import itertools
import math

import torch
from torch import Tensor, nn

from .qnetwork import QNetwork

DIRECTIONS = [step for step in itertools.product((-1, 0, 1), repeat=2) if any(step)]


class QOnBoards(nn.Module):
    """`QNetwork.values`, from boards of 1 (the mover's disc), −1 (the opponent's) and 0."""

    ahead: Tensor
    behind: Tensor
    rewards: Tensor

    def __init__(self, q: QNetwork) -> None:
        super().__init__()
        self.network, self.afterstates, self.size = q.network, q.spec.afterstates, q.game.size
        self.squares = q.game.squares
        self.register_buffer("ahead", self._neighbours(+1))
        self.register_buffer("behind", self._neighbours(-1))
        margins = torch.arange(-self.squares, self.squares + 1).numpy()
        self.register_buffer("rewards", torch.from_numpy(q.rewards(margins)))

    def forward(self, board: Tensor) -> Tensor:
        """(batch, size, size) to (batch, squares), with -inf for illegal moves."""
        cells = nn.functional.pad(board.flatten(1), (0, 1))
        mover, opponent = (cells > 0).float(), (cells < 0).float()
        runs = self._runs(mover, opponent)
        legal = self._legal(mover, opponent, runs)
        if self.afterstates:
            q = self._after_each_move(mover, opponent, runs, legal)
        else:
            q = self._outputs(mover, opponent, legal, self._legal(opponent, mover))
        return torch.where(legal[:, :-1] > 0, q, -math.inf)

    def _after_each_move(
        self, mover: Tensor, opponent: Tensor, runs: Tensor, legal: Tensor
    ) -> Tensor:
        # The first board's first two squares are always tried, so the network's batch is never
        # empty. The caller masks them if they are illegal.
        tried = torch.cat([legal.new_ones(2), legal.flatten()[2:]])
        indices = tried.nonzero()[:, 0]
        torch._check(indices.shape[0] >= 2)  # type: ignore[no-untyped-call]
        parents, moves = indices // legal.shape[1], indices % legal.shape[1]

        placed = (moves[:, None] == torch.arange(legal.shape[1])).float()
        gained = torch.maximum(placed, self._flips(placed, runs[parents]))
        own, other = torch.maximum(mover[parents], gained), opponent[parents] * (1 - gained)
        replies, again = self._legal(other, own), self._legal(own, other)
        can_reply, can_go_on = replies.amax(1) > 0, again.amax(1) > 0

        # If the opponent must pass, the next position is seen by the mover again.
        views = [(other, own), (own, other), (replies, again), (again, replies)]
        value = self._outputs(*(torch.where(can_reply[:, None], *each) for each in views))[:, 0]
        lead, empties = (own - other).sum(1), self.squares - (own + other).sum(1)
        reward = self.rewards[(lead + lead.sign() * empties).long() + self.squares]
        values = torch.where(can_reply, -value, torch.where(can_go_on, value, reward))
        return torch.zeros_like(tried).scatter(0, indices, values).view_as(legal)[:, :-1]

    def _outputs(self, *sets: Tensor) -> Tensor:
        planes = torch.stack(sets, dim=1)[:, :, :-1].reshape(-1, len(sets), self.size, self.size)
        outputs: Tensor = self.network(planes)
        return outputs[:, None] if outputs.ndim == 1 else outputs

    def _runs(self, mover: Tensor, opponent: Tensor) -> Tensor:
        """(batch, direction, square): the opponent's discs in a line that ends at the mover's."""
        ends, discs = self._each_way(mover), self._each_way(opponent)
        runs = torch.zeros_like(discs)
        for _ in range(self.size - 2):
            runs = discs * self._shifted(ends + runs, self.ahead)
        return runs

    def _legal(self, mover: Tensor, opponent: Tensor, runs: Tensor | None = None) -> Tensor:
        runs = self._runs(mover, opponent) if runs is None else runs
        return (1 - mover - opponent) * self._shifted(runs, self.ahead).amax(1)

    def _flips(self, placed: Tensor, runs: Tensor) -> Tensor:
        starts = self._each_way(placed)
        flipped = torch.zeros_like(runs)
        for _ in range(self.size - 2):
            flipped = runs * self._shifted(torch.maximum(starts, flipped), self.behind)
        return flipped.amax(1)

    def _each_way(self, squares: Tensor) -> Tensor:
        return squares[:, None].expand(-1, len(DIRECTIONS), -1)

    def _shifted(self, sets: Tensor, neighbours: Tensor) -> Tensor:
        """For each direction and square, what that square's neighbour holds."""
        return sets.flatten(1).index_select(1, neighbours).view_as(sets)

    def _neighbours(self, way: int) -> Tensor:
        size, off = self.size, self.squares
        table = torch.full((len(DIRECTIONS), off + 1), off)
        for (index, (down, right)), square in itertools.product(enumerate(DIRECTIONS), range(off)):
            row, column = square // size + way * down, square % size + way * right
            if 0 <= row < size and 0 <= column < size:
                table[index, square] = row * size + column
        return (table + (off + 1) * torch.arange(len(DIRECTIONS))[:, None]).flatten()
