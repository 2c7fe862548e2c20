"""The replay buffer, and the transitions that it holds."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..games import Game
from ..games.symmetry import random_symmetries, transform, transform_moves
from ..support import Floats, Ints, Positions, State, nest, unnest


class Transitions(NamedTuple):
    """Moves and what came of them, from the mover's view. Each field has a row for each move."""

    positions: Positions
    moves: Ints
    rewards: Floats
    signs: Ints  # -1 if the opponent moves next, +1 if the same player does, 0 at the end
    next_positions: Positions
    next_moves: Ints  # what was played there, unless the game had ended
    returns: Floats  # the λ-returns, from the values that the learner had as it played
    weights: Floats  # how much each row counts in an update

    @classmethod
    def of(
        cls, positions: Positions, moves: Ints, rewards: Floats, signs: Ints, after: Positions
    ) -> "Transitions":
        """Moves of unfinished games, whose next moves and returns are not known yet."""
        unknown, ones = np.zeros_like(moves), np.ones_like(rewards)
        return cls(positions, moves, rewards, signs, after, unknown, rewards.copy(), ones)

    @classmethod
    def zeros(cls, count: int) -> "Transitions":
        before, after = np.zeros((2, count, 2), np.uint64)
        moves, rewards = np.zeros(count, np.int64), np.zeros(count, np.float32)
        return cls.of(before, moves, rewards, np.zeros(count, np.int8), after)

    @classmethod
    def joined(cls, parts: Sequence["Transitions"]) -> "Transitions":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Ints) -> "Transitions":
        return Transitions._make(column.take(rows, axis=0) for column in self)

    def mirrored(self, game: Game, rng: np.random.Generator) -> "Transitions":
        """Each row under one of the game's symmetries: its boards and its moves together."""
        symmetries = random_symmetries(game, len(self.moves), rng)
        return self._replace(
            positions=transform(game, self.positions, symmetries),
            moves=transform_moves(game, self.moves, symmetries),
            next_positions=transform(game, self.next_positions, symmetries),
            next_moves=transform_moves(game, self.next_moves, symmetries),
        )


Sampler = Callable[["Replay", int, np.random.Generator], Transitions]


class Replay:
    """A ring buffer of the latest moves. For each move that is added, `ratio` moves are drawn."""

    def __init__(
        self, capacity: int, batch_size: int, ratio: float, mirrored: Game | None = None
    ) -> None:
        self.capacity, self.batch_size, self.ratio = capacity, batch_size, ratio
        self.mirrored = mirrored  # if given, each batch is rotated and reflected by its symmetries
        self.ring = Transitions.zeros(capacity)
        self.latest = Transitions.zeros(0)
        self.added = self.drawn = 0

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def take(self, rows: Ints) -> Transitions:
        return self.ring.take(rows)

    def sample(self, count: int, rng: np.random.Generator) -> Transitions:
        return self.take(rng.integers(len(self), size=count))

    def update_priorities(self, errors: Floats) -> None:
        """Told the errors of the latest batch. Only prioritised replay uses them."""

    def add(self, transitions: Transitions) -> None:
        """Write these moves over the oldest.

        They go in shuffled, so that an opening stays in the buffer as long as an ending does.
        """
        self.latest, count = transitions, len(transitions.moves)
        if self.capacity:
            kept = np.random.default_rng(self.added).permutation(count)[: self.capacity]
            rows = np.arange(self.added, self.added + len(kept)) % self.capacity
            for column, new in zip(self.ring, transitions.take(kept), strict=True):
                column[rows] = new
        self.added += count

    def batches(
        self, sample: Sampler, rng: np.random.Generator, flush: bool = False
    ) -> Iterator[Transitions]:
        """The batches that are due. With a capacity of 0, they are the latest games' own moves."""
        for batch in self._sampled(sample, rng, flush) if self.capacity else self._backwards():
            self.drawn += len(batch.moves)
            yield batch.mirrored(self.mirrored, rng) if self.mirrored else batch

    def _sampled(
        self, sample: Sampler, rng: np.random.Generator, flush: bool
    ) -> Iterator[Transitions]:
        """A partial batch waits for the next round. With `flush`, all shrink to leave none over."""
        due = max(int(self.added * self.ratio) - self.drawn, 0)
        updates = math.ceil(due / self.batch_size) if flush else due // self.batch_size
        for update in range(updates):
            yield sample(self, (due + update) // updates if flush else self.batch_size, rng)

    def _backwards(self) -> Iterator[Transitions]:
        """Last moves first, so that a result travels back within one round."""
        rows = np.arange(len(self.latest.moves))[::-1]
        for first in range(0, len(rows), self.batch_size):
            yield self.latest.take(rows[first : first + self.batch_size])

    def state(self) -> State:
        rows = {name: column[: len(self)] for name, column in self.ring._asdict().items()}
        counts = {"added": np.array([self.added]), "drawn": np.array([self.drawn])}
        return nest("replay", rows | counts)

    def restore(self, state: State) -> None:
        state = unnest("replay", state)
        self.added, self.drawn = int(state["added"][0]), int(state["drawn"][0])
        for name, column in self.ring._asdict().items():
            column[: len(self)] = state[name]
