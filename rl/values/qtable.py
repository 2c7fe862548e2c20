"""A Q-table in flat arrays: one entry for each (position, move) that has been tried."""

import math
from typing import NamedTuple

import numpy as np

from ..games import Game
from ..games.bitboard import scramble
from ..support import FlipqError, Floats, Ints, Mask, Positions, State
from ..support.compiled import kernel
from .qfunction import QFunction
from .spec import ValuesSpec

ENTRY_BYTES = 16 + 1 + 4 + 4 + 4  # one of each array below


class Entries(NamedTuple):
    """A hash table with chaining. Entries are stored in the order in which they were inserted."""

    positions: Positions
    moves: Ints
    values: Floats
    heads: Ints  # by hash: 1 + the newest entry of the chain, or 0
    links: Ints  # by entry: 1 + the next older entry of its chain, or 0


class Table(QFunction):
    def __init__(self, game: Game, spec: ValuesSpec, capacity: int) -> None:
        super().__init__(game, spec)
        self.capacity = max(1, capacity)
        self.size = 0
        self.entries = Entries(
            positions=np.zeros((self.capacity, 2), np.uint64),
            moves=np.zeros(self.capacity, np.int8),
            values=np.zeros(self.capacity, np.float32),
            heads=np.zeros(self.capacity, np.int32),
            links=np.zeros(self.capacity, np.int32),
        )

    def _values(self, positions: Positions) -> Floats:
        initial = np.float32(self.spec.initial_q)
        q = np.where(self.game.legal(positions), initial, np.float32(-np.inf))
        _fill_known(self.entries, positions, q)
        return q

    def tried(self, positions: Positions) -> Mask:
        """(batch, squares): true where a move has an entry."""
        q = np.full((len(positions), self.game.squares), np.inf, np.float32)
        _fill_known(self.entries, positions, q)
        return np.asarray(q != np.inf)

    def find_or_insert(self, positions: Positions, moves: Ints) -> Ints:
        """The entry of each pair, or -1 for a new pair once the table is full."""
        before = self.size
        found, self.size = _find_or_insert(self.entries, self.size, positions, moves)
        self.entries.values[before : self.size] = self.spec.initial_q
        return found

    def state(self) -> State:
        return {name: getattr(self.entries, name)[: self.size] for name in Entries._fields[:3]}

    def restore(self, state: State) -> None:
        positions, moves, values = state["positions"], state["moves"], state["values"]
        if positions.shape != (len(moves), 2) or not moves.shape == values.shape == (len(moves),):
            raise ValueError("the table's arrays differ in length")
        if positions.dtype != np.uint64 or ((moves < 0) | (moves >= self.game.squares)).any():
            raise ValueError("the table's entries do not fit the board")
        self.require_room(len(moves))
        self.entries.values[self.find_or_insert(positions, moves.astype(np.int64))] = values

    def require_room(self, entries: int) -> None:
        if (needed := self.size + entries) > self.capacity:
            raise FlipqError(
                f"The table is too small for these {needed:,} entries. "
                f"Pass --table-mb {math.ceil(needed * ENTRY_BYTES / 10**6)} or more."
            )

    def rebuilt(self, state: State) -> "Table":
        table = Table(self.game, self.spec, len(state["values"]))
        table.restore(state)
        return table


@kernel()
def _chain(entries: Entries, positions: Positions, index: int) -> int:
    mixed = scramble(positions[index, 0], positions[index, 1])
    return int(((mixed >> 32) * np.uint64(len(entries.heads))) >> 32)


@kernel()
def _holds(entries: Entries, entry: int, positions: Positions, index: int) -> bool:
    held = entries.positions
    return bool(held[entry, 0] == positions[index, 0] and held[entry, 1] == positions[index, 1])


@kernel()
def _fill_known(entries: Entries, positions: Positions, q: Floats) -> None:
    """Overwrite the legal moves of `q` that have an entry."""
    for index in range(len(positions)):
        entry = entries.heads[_chain(entries, positions, index)] - 1
        while entry >= 0:
            move = entries.moves[entry]
            if _holds(entries, entry, positions, index) and q[index, move] > -np.inf:
                q[index, move] = entries.values[entry]
            entry = entries.links[entry] - 1


@kernel()
def _find_or_insert(
    entries: Entries, size: int, positions: Positions, moves: Ints
) -> tuple[Ints, int]:
    found = np.empty(len(moves), np.int64)
    for index, move in enumerate(moves):
        chain = _chain(entries, positions, index)
        entry = entries.heads[chain] - 1
        while entry >= 0 and not (
            entries.moves[entry] == move and _holds(entries, entry, positions, index)
        ):
            entry = entries.links[entry] - 1
        if entry < 0 and size < len(entries.moves):
            entry, size = size, size + 1
            for side in range(2):
                entries.positions[entry, side] = positions[index, side]
            entries.moves[entry] = move
            entries.links[entry], entries.heads[chain] = entries.heads[chain], size
        found[index] = entry
    return found, size
