"""Checking an agent's `targets` and `learn` against one-step Q-learning, on hand-built cases."""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...games import Othello
from ...learning.agent import Agent
from ...learning.guards import described
from ...learning.replay import Transitions
from ...records.notation import square_name
from ...records.transcript import parse_game
from ...runs.configure import configure
from ...support.arrays import Floats, Ints, Positions
from ...support.usercode import Component
from ...values.qfunction import QFunction
from ...values.qnetwork import QNetwork
from ...values.qtable import Table
from ...values.spec import ValuesSpec
from .cases import AS_PLAYED, CASES, ILLEGAL, Case, is_close, likely_slips, target
from .verdict import Failure, Verdict, drawn

GAME = Othello(4)
# These replace the agent's own `defaults`. The rest of those hold.
ONE_STEP = {"td_lambda": 0, "n_step": 1, "bootstrap": "max", "atoms": 0, "dueling": False}
PLAIN = {"margin_weight": 0.5, "weight_decay": 0, "initial_q": ILLEGAL}
GAP = 0.02  # between Q and its target, before an update
# An agent has one discount, so the cases of each discount are a batch of their own.
BATCHES = [[c for c in CASES if c.gamma == gamma] for gamma in sorted({c.gamma for c in CASES})]


def check_agent(kind: Any, verdict: Verdict) -> None:
    with verdict.attempting("calling targets"):
        results = [_agent(kind, cases, offset=0.3).targets(_batch(cases)) for cases in BATCHES]
    if not verdict.passed:
        return
    verdict.run("the shape", _shape(results))
    # A column of targets has the wrong shape, but can still be read.
    for result, cases in zip(results, BATCHES, strict=True):
        if np.shape(result) not in ((len(cases),), (len(cases), 1)):
            return
    numbers = np.concatenate([np.asarray(result, np.float64).ravel() for result in results])
    actual = dict(zip(itertools.chain(*BATCHES), numbers.tolist(), strict=True))
    slips = likely_slips([actual[case] for case in CASES])
    for case, slip in zip(CASES, slips, strict=True):
        verdict.run(case.check, _compare(case, actual[case], slip))
    if verdict.passed:
        verdict.run("the update", _update(kind))


def _shape(results: list[Any]) -> Iterator[Failure]:
    slip = "`targets` must return one number for each row of the batch, as a flat array."
    for result, cases in zip(results, BATCHES, strict=True):
        if np.shape(result) != (len(cases),):
            expected = f"the shape ({len(cases)},)"
            yield Failure(slip, expected=expected, actual=described(result))
            return


def _compare(case: Case, actual: float, slip: str) -> Iterator[Failure]:
    if not is_close(actual, target(case)):
        yield _failure(case, slip, actual if math.isfinite(actual) else str(actual))


def _update(kind: Any) -> Iterator[Failure]:
    """Q must rise from just below its target and fall from just above, which pins that target."""
    for cases in BATCHES:
        for offset in (-GAP, GAP):
            agent, batch = _agent(kind, cases, offset), _batch(cases)
            before = _taken(agent, batch)
            if not np.ndim(errors := agent.learn(batch)):
                slip = "`learn` must return the error of each row of the batch."
                yield Failure(slip, expected="an array", actual=described(errors))
                return
            for case, old, new in zip(cases, before, _taken(agent, batch), strict=True):
                # With afterstates, a game's last move is right already.
                if not (is_close(old, target(case)) or (new - old) * offset < 0):
                    slip = (
                        "`learn` must move Q towards `self.targets(batch)`. If it works out a "
                        f"target of its own, that is wrong for {case.check}."
                    )
                    yield _failure(case, slip, f"a step from {old:+.3f} to {new:+.3f}")
                    return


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


def _agent(kind: Any, cases: Sequence[Case], offset: float) -> Agent:
    """One whose Q for each case's move is this far from its target."""
    flags = {"agent": kind, "game": GAME.name, "board": GAME.size, "gamma": cases[0].gamma}
    setup = configure(flags)
    settings = setup.settings.model_copy(update=ONE_STEP | PLAIN)
    batch = _batch(cases)
    parents, moves, _ = GAME.expand(batch.next_positions)
    values = [target(case) + offset for case in cases] + [v for c in cases for v in c.next_values]
    q = _hand_built(
        settings.values_spec("network" if setup.model else "table"),
        np.vstack([batch.positions, batch.next_positions[parents]]),
        np.concatenate([batch.moves, moves]),
        np.array(values, np.float32),
    )
    agent: Agent = setup.agent.load()(q, settings)
    return agent


def _taken(agent: Agent, batch: Transitions) -> Floats:
    return agent.q.values(batch.positions)[np.arange(len(batch.moves)), batch.moves]


def _failure(case: Case, slip: str, actual: float | str) -> Failure:
    record = parse_game(GAME, case.moves)
    move, story = square_name(GAME, record.moves[-1]), f", which ends the game: {case.reward:+.3f}"
    if case.sign:
        names = [square_name(GAME, each) for each in record.legal()]
        values = ", ".join(f"{n} {v:+g}" for n, v in zip(names, case.next_values, strict=True))
        who = "O must pass, so X moves again" if case.sign > 0 else "O moves next"
        story = f". {who}, with the values {values}"
    story = f"X plays {move}{story}. γ is {case.gamma:g}."
    board = drawn(GAME, record.positions[-2][0], record.moves[-1])
    return Failure(slip, board, move, round(target(case), 6), actual, story)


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
