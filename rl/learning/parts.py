"""What courses teach, for the table and the network alike. Each overrides one piece of `Agent`."""

import numpy as np

from ..arrays import Floats, Ints, State
from ..settings import Settings
from ..values.qfunction import QFunction
from . import exploration, targets
from .agent import Agent
from .replay import Replay, Transitions


class Sarsa(Agent):
    """A position is worth the move that was played in it, exploration included."""

    def position_value(self, q: Floats, judge: Floats, moves: Ints) -> Floats:
        return targets.value_of(judge, moves)


class ExpectedSarsa(Agent):
    """A position is worth the mean of its moves, by the chance that exploration gives each."""

    def position_value(self, q: Floats, judge: Floats, moves: Ints) -> Floats:
        chances = exploration.chances(q, self.epsilon, self.settings.temperature)
        means: Floats = (chances * np.where(chances > 0, judge, 0)).sum(axis=1)
        return means


class NStep(Agent):
    """A stored move leads to the position `n_step` moves later, or to the end of its game."""

    def __init__(self, q: QFunction, settings: Settings) -> None:
        super().__init__(q, settings)
        self.discount = settings.gamma**settings.n_step

    def remember(self, played: Transitions, following: Ints) -> Transitions:
        rows = super().remember(played, following)
        rewards, signs, last = rows.rewards.copy(), rows.signs.copy(), np.arange(len(following))
        for step in range(1, self.settings.n_step):
            last = np.where(signs != 0, following[last], last)
            rewards += self.settings.gamma**step * signs * rows.rewards[last]
            signs *= rows.signs[last]
        after, next_moves = rows.next_positions[last], rows.next_moves[last]
        return rows._replace(
            rewards=rewards, signs=signs, next_positions=after, next_moves=next_moves
        )


class PrioritisedReplay(Agent):
    """Moves are drawn as often as |error| ** `priority` (Schaul and others, 2016)."""

    CORRECTION = 0.5  # β: how much of the bias that this brings is weighted away
    FLOOR = 0.01  # added to each error, so that no move is left out for good

    def __init__(self, q: QFunction, settings: Settings) -> None:
        super().__init__(q, settings)
        self.priorities = np.zeros(settings.replay_size, np.float32)
        self.rated = 0  # how many of the moves added so far have a priority
        self.drawn: Ints = np.zeros(0, np.int64)  # the rows of the latest batch

    def sample(self, replay: Replay, count: int, rng: np.random.Generator) -> Transitions:
        if self.rated < replay.added:  # a new move is as urgent as any
            new = np.arange(self.rated, replay.added) % replay.capacity
            self.priorities[new], self.rated = self.priorities.max() or 1, replay.added
        totals = self.priorities[: len(replay)].cumsum(dtype=np.float64)
        self.drawn = totals.searchsorted(totals[-1] * rng.random(count))
        weights = self.priorities[self.drawn] ** -self.CORRECTION
        return replay.take(self.drawn)._replace(weights=weights / weights.max())

    def learn(self, batch: Transitions) -> Floats:
        errors = super().learn(batch)  # type: ignore[safe-super]
        self.priorities[self.drawn] = (np.abs(errors) + self.FLOOR) ** self.settings.priority
        return errors

    def state(self) -> State:
        return super().state() | {"priorities": self.priorities, "rated": np.array([self.rated])}

    def restore(self, state: State) -> None:
        super().restore(state)
        self.priorities[:], self.rated = state["priorities"], int(state["rated"][0])
