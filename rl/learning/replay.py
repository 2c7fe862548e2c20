"""Experience: one kind of row, and a ring that keeps the latest."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Positions, State
from ..games import Game
from ..games.symmetry import random_symmetries, transform, transform_moves
from ..settings import Settings


class Transitions(NamedTuple):
    """Moves and what came of them, from the mover's view."""

    positions: Positions
    moves: Ints
    rewards: Floats
    signs: Ints
    next_positions: Positions
    returns: Floats

    @classmethod
    def zeros(cls, *shape: int) -> "Transitions":
        return cls(
            positions=np.zeros((*shape, 2), np.uint64),
            moves=np.zeros(shape, np.int64),
            rewards=np.zeros(shape, np.float32),
            signs=np.zeros(shape, np.int8),
            next_positions=np.zeros((*shape, 2), np.uint64),
            returns=np.zeros(shape, np.float32),
        )

    def take(self, rows: Ints) -> "Transitions":
        return Transitions._make(column.take(rows, axis=0) for column in self)

    def mirrored(self, game: Game, rng: np.random.Generator) -> "Transitions":
        """Each row under a random symmetry: both boards and the move together."""
        symmetries = random_symmetries(game, len(self.moves), rng)
        return self._replace(
            positions=transform(game, self.positions, symmetries),
            moves=transform_moves(game, self.moves, symmetries),
            next_positions=transform(game, self.next_positions, symmetries),
        )


class Replay:
    def __init__(self, game: Game, settings: Settings) -> None:
        self.game, self.settings = game, settings
        self.capacity = settings.replay_size
        self.ring = Transitions.zeros(self.capacity)
        self.added = 0
        self.latest = Transitions.zeros(0)

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def add(self, transitions: Transitions) -> None:
        self.latest, count = transitions, len(transitions.moves)
        if self.capacity:
            kept, end = min(count, self.capacity), (self.added + count) % self.capacity
            wrapped = min(kept, end)  # the rows that land at the ring's start
            for column, new in zip(self.ring, transitions, strict=True):
                column[end - wrapped : end] = new[count - wrapped :]
                column[self.capacity - (kept - wrapped) :] = new[count - kept : count - wrapped]
        self.added += count

    def batches(self, rng: np.random.Generator) -> Iterator[Transitions]:
        """The updates that the latest games pay for. With no ring, those games' own moves."""
        size, fresh = self.settings.batch_size, len(self.latest.moves)
        if self.capacity:
            updates = int(np.ceil(fresh * self.settings.replay_ratio / size))
            source, picks = self.ring, list(rng.integers(len(self), size=(updates, size)))
        else:  # last moves first, so that a result travels back within one round
            source, picks = self.latest, np.split(np.arange(fresh)[::-1], range(size, fresh, size))
        for rows in picks if fresh else []:
            batch = source.take(rows)
            yield batch.mirrored(self.game, rng) if self.settings.symmetry else batch

    def state(self) -> State:
        rows = {name: column[: len(self)] for name, column in self.ring._asdict().items()}
        return rows | {"added": np.array([self.added])}

    def restore(self, state: State) -> None:
        self.added = int(state["added"][0])
        for name, column in self.ring._asdict().items():
            column[: len(self)] = state[name]
