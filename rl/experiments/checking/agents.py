"""Checking an agent's `targets` and `learn` against a one-step rule, on hand-built cases."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...games import Othello
from ...learning.agent import Agent
from ...learning.guards import described, overridden_in
from ...learning.replay import Transitions
from ...learning.targets import value_of
from ...records import square_name
from ...records.transcript import parse_game
from ...runs.checks import AGENT_METHODS
from ...runs.configure import Setup, configure
from ...support import Floats, Ints, Positions
from ...support.usercode import Component, misspellings
from ...values.qfunction import QFunction
from ...values.qnetwork import QNetwork
from ...values.qtable import Table
from ...values.spec import ValuesSpec
from .cases import ALPHA, AS_PLAYED, BEFORE, CASES, EPSILON, GAMMA, ILLEGAL, Case, Rule, is_close
from .verdict import Failure, Verdict, drawn

GAME = Othello(4)
# These replace the agent's own `defaults`. The rest of those hold.
ONE_STEP = {"td_lambda": 0, "n_step": 1, "atoms": 0, "dueling": False}
PLAIN = {"margin_weight": 0.5, "weight_decay": 0, "initial_q": ILLEGAL}
RATES = {"lr": ALPHA, "epsilon": EPSILON}
TARGET_METHODS = ("targets", "one_step_targets", "position_value")
CHECKED_METHODS = (*TARGET_METHODS, "learn", "predict", "loss")
GAP = 0.04  # between Q and its target, before an update


def check_agent(kind: Any, verdict: Verdict, target: str | None, options: Any) -> None:
    """`target` is one of `RULES`. Without it, both Q-learning and Double DQN are right."""
    if not verdict.run("an override", _overrides(kind)):
        return
    setup = configure({"agent": kind, "game": GAME.name, "board": GAME.size, "options": options})
    rules = _right_rules(setup, target)
    cases = [case for case in CASES if setup.model or not case.target_values]
    # An agent has one discount, so the cases of each discount are a batch of their own.
    batches = [[case for case in cases if case.gamma == gamma] for gamma in (GAMMA, 1)]
    # An agent with only its own `learn` may work out its target there.
    if overridden_in(kind, "learn") and not any(overridden_in(kind, m) for m in TARGET_METHODS):
        verdict.run("the update", _update(setup, batches, rules))
        return

    with verdict.attempting("calling targets"):
        results = [_agent(setup, each, rules[0]).targets(_batch(each)) for each in batches]
    if not verdict.passed:
        return
    verdict.run("the shape", _shape(results, batches))
    # A column of targets has the wrong shape, but can still be read.
    for result, each in zip(results, batches, strict=True):
        if np.shape(result) not in ((len(each),), (len(each), 1)):
            return
    numbers = np.concatenate([np.asarray(result, np.float64).ravel() for result in results])
    actual = dict(zip(itertools.chain(*batches), numbers.tolist(), strict=True))
    nearest = max(rules, key=lambda rule: sum(map(rule.fits, actual, actual.values())))
    for case in cases:
        verdict.run(case.check, _compare(case, actual, nearest))
    if verdict.passed:
        verdict.run("the update", _update(setup, batches, [nearest]))


def _overrides(kind: type) -> Iterator[Failure]:
    yield from map(Failure, misspellings(kind, AGENT_METHODS))
    is_own = not kind.__module__.startswith("flipq.")
    if is_own and not any(overridden_in(kind, method) for method in CHECKED_METHODS):
        yield Failure(f"it overrides none of what is checked: {', '.join(CHECKED_METHODS)}.")


def _right_rules(setup: Setup, target: str | None) -> list[Rule]:
    """A rule may have several right forms. They differ only in the use of a target network."""
    own_temperature = setup.sources["temperature"].startswith("class")
    temperature = setup.settings.temperature if own_temperature else 0.0
    needs_none = not setup.settings.target_every and target != "double"
    either = target is None or (target == "q-learning" and needs_none)
    names = ["q-learning", "double"] if either else [str(target)]
    forms: list[tuple[str, ...]] = [()]
    forms += [("target picks",)] * (target == "expected-sarsa") + [("no target",)] * needs_none
    return [Rule(name, form, temperature) for form in forms for name in names]


def _shape(results: list[Any], batches: list[list[Case]]) -> Iterator[Failure]:
    slip = "`targets` must return one number for each row of the batch, as a flat array."
    for result, cases in zip(results, batches, strict=True):
        if np.shape(result) != (len(cases),):
            expected = f"the shape ({len(cases)},)"
            yield Failure(slip, expected=expected, actual=described(result))
            return


def _compare(case: Case, actual: dict[Case, float], rule: Rule) -> Iterator[Failure]:
    if not rule.fits(case, value := actual[case]):
        shown = value if math.isfinite(value) else str(value)
        yield _failure(case, rule.likely_slip(case, actual), rule.target(case), shown)


def _update(setup: Setup, batches: list[list[Case]], rules: list[Rule]) -> Iterator[Failure]:
    """Q must rise from just below its target and fall from just above, which pins that target."""
    trials = list(itertools.product(batches, (-GAP, GAP)))
    faults = [[f for trial in trials for f in _step(setup, rule, *trial)] for rule in rules]
    yield from min(faults, key=len)[:1]


def _step(setup: Setup, rule: Rule, cases: list[Case], offset: float) -> Iterator[Failure]:
    agent, batch = _agent(setup, cases, rule, offset), _batch(cases)
    before = value_of(agent.q.values(batch.positions), batch.moves)
    if not np.ndim(errors := agent.learn(batch)):
        slip = "`learn` must return the error of each row of the batch."
        yield Failure(slip, expected="an array", actual=described(errors))
    after = value_of(agent.q.values(batch.positions), batch.moves)
    for case, old, new in zip(cases, before, after, strict=True):
        # A table's step is α times the gap. The first step of a network's optimiser is α itself.
        size, target = abs(new - old) / (1 if setup.model else GAP), rule.target(case)
        if is_close(old, target):  # with afterstates, a game's last move is right already
            continue
        if not (new - old) * offset < 0:
            slip = (
                "`learn` must move Q towards `self.targets(batch)`. If it works out a "
                f"target of its own, that is wrong for {case.check}."
            )
        elif is_close(size, ALPHA**2):
            slip = f"α, which is {ALPHA} here, is applied twice."
        elif not (setup.model or is_close(size, ALPHA)):
            slip = f"the step must be α · (target − Q). α is `self.lr`, which is {ALPHA} here."
        else:
            continue
        yield _failure(case, slip, target, f"a step from {old:+.3f} to {new:+.3f}")


def _batch(cases: Sequence[Case]) -> Transitions:
    """The next move that was played is the first legal one, which is never the best."""
    records = [parse_game(GAME, case.moves) for case in cases]
    after = np.vstack([record.positions[-1] for record in records])
    batch = Transitions.of(
        np.vstack([record.positions[-2] for record in records]),
        np.array([record.moves[-1] for record in records]),
        np.array([case.reward for case in cases], np.float32),
        np.array([case.sign for case in cases], np.int8),
        after,
    )
    returns = np.full(len(cases), AS_PLAYED, np.float32)
    return batch._replace(next_moves=GAME.legal(after).argmax(axis=1), returns=returns)


def _agent(setup: Setup, cases: list[Case], rule: Rule, offset: float | None = None) -> Agent:
    """One whose Q for each case's move is `offset` from its target, or else `BEFORE`."""
    own = {"gamma": cases[0].gamma, "temperature": rule.temperature}
    own["target_every"] = (setup.settings.target_every or 1000) if setup.model else 0
    settings = setup.settings.model_copy(update=ONE_STEP | PLAIN | RATES | own)
    batch, spec = _batch(cases), settings.values_spec("network" if setup.model else "table")
    boards = np.vstack([batch.positions, batch.next_positions])
    parents, moves, _ = GAME.expand(boards)
    before = np.full(np.count_nonzero(parents < len(cases)), BEFORE)
    if offset:
        taken = moves[: len(before)] == batch.moves[parents[: len(before)]]
        before[taken] = [rule.target(case) + offset for case in cases]

    def with_values(later: Iterable[Sequence[float]]) -> QFunction:
        values = np.array([*before, *itertools.chain(*later)], np.float32)
        return _hand_built(spec, boards[parents], moves, values)

    # Any copy that the agent makes as it is built then holds the target network's values.
    frozen = with_values(case.target_values or case.next_values for case in cases)
    agent: Agent = setup.agent.load()(frozen, settings)
    agent.q.restore(with_values(case.next_values for case in cases).state())
    return agent


def _failure(case: Case, slip: str, expected: float, actual: float | str) -> Failure:
    record = parse_game(GAME, case.moves)
    move, story = square_name(GAME, record.moves[-1]), f", which ends the game: {case.reward:+.3f}"
    if case.sign:
        names = [square_name(GAME, each) for each in record.legal()]
        values = ", ".join(f"{n} {v:+g}" for n, v in zip(names, case.next_values, strict=True))
        who = "O must pass, so X moves again" if case.sign > 0 else "O moves next"
        story = f". {who}, with the values {values}"
    if case.target_values:
        story += f", and in the target network {', '.join(f'{v:+g}' for v in case.target_values)}"
    story = f"X plays {move}{story}. γ is {case.gamma:g}."
    board = drawn(GAME, record.positions[-2][0], record.moves[-1])
    return Failure(slip, board, move, round(expected, 6), actual, story)


class LookUp(nn.Module):
    """A network whose weights are its outputs: a row for each known board, and one for the rest."""

    def __init__(self, known: Sequence[bytes], size: int, outputs: int) -> None:
        super().__init__()
        self.rows = {planes: row for row, planes in enumerate(known)}
        self.outputs = nn.Parameter(torch.full((len(known) + 1, outputs), ILLEGAL))

    def forward(self, planes: Tensor) -> Tensor:
        rows = [self.rows.get(board.numpy().tobytes(), -1) for board in planes]
        return self.outputs[torch.tensor(rows, dtype=torch.int64)]


def _hand_built(spec: ValuesSpec, positions: Positions, moves: Ints, values: Floats) -> QFunction:
    """A Q-function with these values. With afterstates, a game's last move keeps its reward."""
    if spec.kind == "table":
        table = Table(GAME, spec, capacity=1000)
        table.restore({"positions": positions, "moves": moves, "values": values})
        return table

    if spec.afterstates:
        positions, signs, _ = GAME.step(positions, moves)
        moves, values = np.zeros_like(moves), np.where(signs, signs * values, ILLEGAL)
    boards = [planes.tobytes() for planes in GAME.planes(positions)]
    model = Component("<hand-built>", partial(LookUp, boards))
    q = QNetwork(GAME, spec, model=model)
    assert isinstance(q.network, LookUp)
    for board, move, value in zip(boards, moves, values, strict=True):
        q.network.outputs.data[q.network.rows[board], move] = float(value)
    return q
