"""Hand-built moves of 4x4 Othello, and their targets: the right one, and each usual slip's.

The targets here are worked out one number at a time, and share no code with the learners'.
"""

import itertools
import math
import operator
from typing import NamedTuple

GAMMA = 0.8  # in the cases that test the discount; the others have none
ILLEGAL = 0.95  # a network's raw output for an illegal move, and a table's for an unknown one
AS_PLAYED = -0.123  # the return that is stored with each move
BEFORE = 0.35  # the value of each move in the position that a case starts from
ALPHA, EPSILON = 0.5, 0.3
RULES = {
    "q-learning": "Q-learning, in which one network both picks the next move and values it",
    "double": "Double DQN, in which the live network picks the next move",
    "sarsa": "SARSA, which takes the value of the next move that was played",
    "expected-sarsa": "expected SARSA, which takes the mean value under exploration",
}


class Case(NamedTuple):
    check: str
    moves: str  # the last is the one whose target is asked for
    sign: int
    reward: float  # with a margin weight of 0.5
    next_values: tuple[float, ...]  # of the next position's legal moves, in reading order
    gamma: float
    rule: str  # what the case tests, for a target that fits none of `SLIPS`
    target_values: tuple[float, ...] = ()  # the target network's, where they differ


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
    Case(
        "the target network",
        "d3 b4 a2",
        -1,
        0.0,
        (0.1, 0.6, 0.3),
        1.0,
        "the next value must come from `self.target`.",
        (-0.2, 0.25, 0.45),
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
    "positions": "it values `batch.positions`, in place of `batch.next_positions`.",
    "no target": "it ignores the target network. Take the next value from `self.target`.",
    "swapped": "the networks are swapped. `self.q` picks the move, and `self.target` values it.",
    "target picks": "the target network picks the next move, in place of `self.q`.",
    "alpha": "the target is moved by α already, and `learn` applies α again.",
    "no discount": "there is no discount. Multiply the next value by `self.discount`.",
    "discounted reward": "the reward is discounted too. Only the next value is.",
    "no reward": "the reward, `batch.rewards`, is left out.",
    "past the end": "it bootstraps past the end of the game. Where `batch.signs` is 0, leave out "
    "the next value with `np.where`: no move is legal there, and 0 × -inf is NaN.",
    "returns": "it uses the stored `batch.returns`, which is not a one-step target.",
}
MOST_SLIPS = 3  # at once


class Rule(NamedTuple):
    """A way to work out a target: one of `RULES`, with any of `SLIPS`."""

    name: str
    slips: tuple[str, ...] = ()
    temperature: float = 0.0  # of exploration, for expected SARSA

    def target(self, case: Case) -> float:
        """reward + γ · sign · V(s′)."""
        slips = self.slips
        if "returns" in slips:
            return AS_PLAYED
        result = 0 if "no reward" in slips else case.reward
        result *= case.gamma if "discounted reward" in slips else 1
        if case.sign or "past the end" in slips:
            sign = 1 if "no sign" in slips else -1 if "passes" in slips else case.sign or -1
            sign *= -1 if "wrong sign" in slips else 1
            result += (1 if "no discount" in slips else case.gamma) * sign * self._next_value(case)
        return BEFORE + ALPHA * (result - BEFORE) if "alpha" in slips else result

    def _next_value(self, case: Case) -> float:
        slips, live, frozen = self.slips, case.next_values, case.target_values or case.next_values
        if "positions" in slips:
            live = frozen = (BEFORE,)
        live, frozen = (
            frozen if "target picks" in slips or "swapped" in slips else live,
            live if "no target" in slips or "swapped" in slips else frozen,
        )
        unmasked = [ILLEGAL] * ("no mask" in slips or not live) + [0] * ("zero mask" in slips)
        picks, values = [*live, *unmasked], [*frozen, *unmasked]
        best = min if "minimum" in slips else max
        weights = [math.exp((q - max(picks)) / (self.temperature or 1e-9)) for q in picks]
        chances = [EPSILON / len(picks) + (1 - EPSILON) * w / sum(weights) for w in weights]
        return {
            "q-learning": best(values),
            "double": values[picks.index(best(picks))],
            "sarsa": values[0],
            "expected-sarsa": sum(map(operator.mul, chances, values)),
        }[self.name]

    def fits(self, case: Case, actual: float) -> bool:
        if not (math.isfinite(actual) or case.sign):
            return "past the end" in self.slips
        return is_close(actual, self.target(case))

    def likely_slip(self, case: Case, actual: dict[Case, float]) -> str:
        """Why this case's target is wrong: the fewest slips that give all of the numbers."""
        lists = (c for size in range(MOST_SLIPS + 1) for c in itertools.combinations(SLIPS, size))
        rules = [self._replace(name=name, slips=slips) for slips in lists for name in RULES]
        fitting = [rule for rule in rules if all(map(rule.fits, actual, actual.values()))]
        if not fitting:
            return f"none of the usual ones. Note that {case.rule}"
        rule = min(fitting, key=lambda rule: len(rule.slips) + (rule.name != self.name))
        mended = {
            text: rule._replace(slips=tuple(other for other in rule.slips if other != slip))
            for slip, text in SLIPS.items()
        }
        other_rule = f"it is {RULES[rule.name]}. If that is meant, pass --target {rule.name}."
        mended[other_rule] = rule._replace(name=self.name)
        needed = [text for text, without in mended.items() if not without.fits(case, actual[case])]
        return " Also, ".join(needed or [SLIPS[slip] for slip in rule.slips])


def is_close(actual: float, expected: float) -> bool:
    return math.isclose(actual, expected, abs_tol=1e-3)
