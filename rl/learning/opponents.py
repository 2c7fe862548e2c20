"""Whom the learner plays: itself, its earlier selves, fixed players, or a pool of those.

A Q-function cannot tell which opponent a position came from, so a run must learn one set of values.

- Against fixed players only, it learns the best response to them. They are part of the environment:
  a step is the learner's move and their replies.
- With `self` or `past` in the pool, it learns the values of best play by both sides. An opponent
  then only chooses some of the moves, as exploration does, and both sides' moves are learned from.

Mixing the two would count on a weak opponent's mistakes in some games, and on none in the others.
"""

from collections import deque
from collections.abc import Sequence

import numpy as np

from ..games import BLACK, RESIGN, WHITE, Boards
from ..players.base import Player, Turn, ask
from ..players.learned import Learned
from ..support import Ints, Mask, State, nest, unnest
from ..values.qfunction import QFunction
from .settings import PAST, SELF

EARLIER_SELVES = 4


class Seating:
    """The opponents in one round's games, each with a mask of its games. Self-play has none."""

    def __init__(
        self,
        boards: Boards,
        seats: Ints,
        opponents: Sequence[tuple[Player, Mask]],
        in_environment: bool,
        rng: np.random.Generator,
    ) -> None:
        self.boards, self.seats, self.rng = boards, seats, rng  # `seats` are the learner's colours
        self.replying = opponents if in_environment else []
        self.choosing = [] if in_environment else opponents
        self.reply()

    def reply(self) -> None:
        """Opponents that are part of the environment move until it is the learner's turn."""
        for player, own_games in self.replying:
            while len(games := np.flatnonzero(own_games & (self.boards.turns == -self.seats))):
                self.boards.play(games, self._ask(player, games))

    def replace(self, games: Ints, moves: Ints) -> Ints:
        """The learner's moves in these games, but another opponent's where it is to move."""
        for player, own_games in self.choosing:
            due = own_games[games] & (self.boards.turns[games] == -self.seats[games])
            if due.any():
                moves, theirs = np.array(moves), self._ask(player, games[due])
                moves[due] = np.where(theirs == RESIGN, moves[due], theirs)  # the game goes on
        return moves

    def _ask(self, player: Player, games: Ints) -> Ints:
        boards = self.boards
        history = boards.history[games] if boards.has_history else None
        return ask(player, Turn(boards.game, boards.positions[games], self.rng, history))


class OpponentPool:
    """Each member is a player, SELF or PAST, and gets an even share of the games and colours."""

    def __init__(self, members: Sequence[Player | str] = ()) -> None:
        self.members = members or [SELF]
        self.past: deque[QFunction] = deque(maxlen=EARLIER_SELVES)
        self.next_due = 0  # the number of games at which the learner is next copied

    def seat(self, boards: Boards, numbers: Ints, rng: np.random.Generator) -> Seating:
        """Give each game its opponent. The learner is Black in those with even numbers."""
        shares = numbers // 2 % len(self.members)
        opponents = [
            (member if isinstance(member, Player) else self._earlier_self(rng), shares == index)
            for index, member in enumerate(self.members)
            if member != SELF
        ]
        all_fixed = all(isinstance(member, Player) for member in self.members)
        return Seating(boards, np.where(numbers % 2 == 0, BLACK, WHITE), opponents, all_fixed, rng)

    def _earlier_self(self, rng: np.random.Generator) -> Player:
        return Learned(self.past[rng.integers(len(self.past))])

    def keep_copy(self, q: QFunction, games: int) -> None:
        """Copy the learner whenever its games have doubled, so a few copies reach far back."""
        if PAST in self.members and games >= self.next_due:
            self.past.append(q.rebuilt(q.state()))
            self.next_due = max(2 * games, 1)

    def state(self) -> State:
        state: State = {"next_due": np.array([self.next_due])} if self.past else {}
        for index, earlier in enumerate(self.past):
            state |= nest(str(index), earlier.state())
        return state

    def restore(self, state: State, q: QFunction) -> None:
        if state:
            self.next_due = int(state["next_due"][0])
            saved = (unnest(str(index), state) for index in range(EARLIER_SELVES))
            self.past.extend(q.rebuilt(values) for values in saved if values)
