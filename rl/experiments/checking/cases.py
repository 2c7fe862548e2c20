"""Hand-built moves of 4x4 Othello, and their targets: the right one, and each usual slip's.

The targets here are worked out one number at a time, and share no code with the learners'.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

GAMMA = 0.8  # in the cases that test the discount; the others have none
ILLEGAL = 0.95  # a network's raw output for an illegal move, and a table's for an unknown one
AS_PLAYED = -0.123  # the return that is stored with each move


class Case(NamedTuple):
    check: str
    moves: str  # the last is the one whose target is asked for
    sign: int
    reward: float  # with a margin weight of 0.5
    next_values: tuple[float, ...]  # of the next position's legal moves, in reading order
    gamma: float
    rule: str  # what the case tests, for a target that fits none of `SLIPS`


ENDING = "a move that ends the game has no next position, so its target is the reward alone."
CASES = [
    Case("the end of the game", "a2 a3 b4 c1 b1 a4 d1 c4 d2 a1", 0, 0.6875, (), 1.0, ENDING),
    Case("the end of the game", "b1 c1 d4 a4 d1 d3 c4 d2 a3 a2", 0, -0.8125, (), GAMMA, ENDING),
    Case("the end of the game", "a2 a3 d4 d1 d2 d3 a4 c1 a1 b1", 0, 0.0, (), 1.0, ENDING),
    Case(
        "the sign",
        "c4 d2 a1",
        -1,
        0.0,
        (0.2, 0.6, -0.3),
        1.0,
        "the opponent moves next, so the target is minus the opponent's best value.",
    ),
    Case(
        "a forced pass",
        "b1 c1 d2 a3 a4 b4 d1",
        +1,
        0.0,
        (0.1, 0.7),
        1.0,
        "after a pass the same player moves again, so the next value keeps its sign.",
    ),
    Case(
        "the legal-move mask",
        "c4 b4 a2 d4 b1",
        -1,
        0.0,
        (-0.9, -0.4, -0.55),
        1.0,
        "the maximum must be over the legal moves alone, even if all of them are bad.",
    ),
    Case(
        "the discount",
        "d3 d2 c1 b4 d1 a3 b1",
        -1,
        0.0,
        (0.25, -0.1, 0.5),
        GAMMA,
        "the next value must be multiplied by `self.discount`, once.",
    ),
]

SLIPS = {
    "wrong sign": "the sign is the wrong way round. `batch.signs` is -1 if the opponent is next.",
    "no sign": "the sign is left out, so the opponent's gain counts as the mover's. "
    "Multiply the next value by `batch.signs`.",
    "passes": "passes are ignored: the next value is negated even if the same player moves again. "
    "Multiply it by `batch.signs`, not by -1.",
    "no mask": "there is no legal-move mask, so an illegal move's value was the maximum. "
    "`self.q.values` gives -inf for illegal moves.",
    "zero mask": "the legal-move mask makes illegal moves 0, which beats every bad legal move. "
    "They must be -inf.",
    "minimum": "it takes the next position's lowest value, in place of the highest.",
    "sarsa": "it takes the value of the next move that was played (SARSA), in place of the best.",
    "no discount": "there is no discount. Multiply the next value by `self.discount`.",
    "discounted reward": "the reward is discounted too. Only the next value is.",
    "no reward": "the reward, `batch.rewards`, is left out.",
    "past the end": "it bootstraps past the end of the game. Where `batch.signs` is 0, leave out "
    "the next value with `np.where`: no move is legal there, and 0 × -inf is NaN.",
    "returns": "it uses the stored `batch.returns`, which is not one-step Q-learning.",
}
MOST_SLIPS = 3  # at once


def target(case: Case, slips: Sequence[str] = ()) -> float:
    """reward + γ · sign · max Q(s′, a′), as an update with these slips would work it out."""
    if "returns" in slips:
        return AS_PLAYED
    reward = 0 if "no reward" in slips else case.reward
    reward *= case.gamma if "discounted reward" in slips else 1
    if not case.sign and "past the end" not in slips:
        return reward

    values = [*case.next_values, *[ILLEGAL] * ("no mask" in slips), *[0] * ("zero mask" in slips)]
    best = min if "minimum" in slips else max
    value = best(values[:1] if "sarsa" in slips else values, default=ILLEGAL)
    sign = 1 if "no sign" in slips else -1 if "passes" in slips else case.sign or -1
    sign *= -1 if "wrong sign" in slips else 1
    return reward + (1 if "no discount" in slips else case.gamma) * sign * value


def is_close(actual: float, expected: float) -> bool:
    return math.isclose(actual, expected, abs_tol=1e-3)


def likely_slips(actual: Sequence[float]) -> Iterator[str]:
    """For each case, why its target is this one: the fewest slips that explain the most cases."""

    def fits(case: Case, value: float, slips: Sequence[str]) -> bool:
        if not (math.isfinite(value) or case.sign):
            return "past the end" in slips
        return is_close(value, target(case, slips))

    def explained(slips: Sequence[str]) -> int:
        return sum(map(fits, CASES, actual, itertools.repeat(slips)))

    sizes = range(MOST_SLIPS + 1)
    best = max((c for size in sizes for c in itertools.combinations(SLIPS, size)), key=explained)
    for case, value in zip(CASES, actual, strict=True):
        needed = [slip for slip in best if not fits(case, value, [s for s in best if s != slip])]
        known = fits(case, value, best) and needed
        yield (
            " Also, ".join(SLIPS[slip] for slip in needed)
            if known
            else f"none of the usual ones. Note that {case.rule}"
        )
