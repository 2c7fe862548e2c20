"""Whom the learner plays: itself, its earlier selves, fixed players, or a pool of those."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from ..arrays import Ints, State, nest, unnest
from ..players.base import Player
from ..players.learned import Learned
from ..settings import PAST, SELF
from ..values.qfunction import QFunction
from .agent import Agent
from .collector import Round, collect
from .replay import Transitions

EARLIER_SELVES = 4


class Pool:
    """Each member is a player, SELF or PAST, and gets an even share of the games and colours."""

    def __init__(self, members: Sequence[Player | str] = ()) -> None:
        self.members = members or [SELF]
        self.past: deque[QFunction] = deque(maxlen=EARLIER_SELVES)
        self.next_due = 0  # games

    def play(self, agent: Agent, numbers: Ints, rng: np.random.Generator) -> Round:
        shares = numbers // 2 % len(self.members)
        rounds = [
            collect(agent, self._player(member, rng), numbers[shares == index], rng)
            for index, member in enumerate(self.members)
        ]
        if len(rounds) == 1:
            return rounds[0]
        transitions, seats, margins = zip(*rounds, strict=True)
        return Round(Transitions.joined(transitions), np.hstack(seats), np.hstack(margins))

    def _player(self, member: Player | str, rng: np.random.Generator) -> Player | None:
        if isinstance(member, Player):
            return member
        return Learned(self.past[rng.integers(len(self.past))]) if member == PAST else None

    def keep(self, q: QFunction, games: int) -> None:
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
