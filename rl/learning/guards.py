"""Naming the method, when one of an agent's returns something that training cannot use.

Without this, the error would come from NumPy several calls later, or broadcasting would hide it.
"""

from collections.abc import Callable
from types import MethodType
from typing import Any

import numpy as np

from ..support import FlipqError, Floats, Positions, TrainingError
from ..support.errors import NotFiniteError
from .agent import Agent
from .replay import Replay, Transitions
from .variants.priority import PrioritisedReplay

Guard = Callable[..., None]  # given a method's name, what it returned, and its arguments


def guard(agent: Agent) -> None:
    """Check what this agent's own methods return, and `targets` and `learn` whoever wrote them."""
    kind = type(agent)
    # An agent that predicts or learns in its own way may have targets of any shape.
    own_shapes = any(overridden_in(kind, method) for method in ("predict", "errors", "learn"))
    for method, check in GUARDS.items():
        if method == "targets" and (own_shapes or agent.settings.atoms):
            continue
        if method == "loss" and not agent.settings.atoms:
            continue
        if method in ("targets", "learn") or overridden_in(kind, method):
            setattr(agent, method, MethodType(_guarded(method, check), agent))


def _guarded(method: str, check: Guard) -> Callable[..., Any]:
    def call(agent: Agent, *arguments: Any, **keywords: Any) -> Any:
        result = getattr(type(agent), method)(agent, *arguments, **keywords)
        if not keywords:  # flipq's own calls have none
            check(f"{type(agent).__name__}.{method}()", result, *arguments)
        return result

    call.__name__ = method
    return call


def described(result: object) -> str:
    """What a method returned in place of an array of the right shape."""
    if hasattr(result, "shape") or isinstance(result, list):
        return f"the shape {tuple(np.shape(result))}"
    return "None" if result is None else f"a {type(result).__name__}"


def _one_each(name: str, result: Any, rows: int, what: str) -> None:
    if result is None or np.shape(result) not in ((rows,), ()):
        raise FlipqError(
            f"{name} must return one {what} for each row: the shape ({rows},), "
            f"not {described(result)}."
        )


def _targets(name: str, targets: Any, batch: Transitions) -> None:
    _one_each(name, targets, len(batch.moves), "target")
    numbers = np.broadcast_to(np.asarray(targets, np.float64), batch.signs.shape)
    if not (wrong := ~np.isfinite(numbers)).any():
        return
    if name.startswith(("DQNAgent.", "TabularAgent.")):  # then the values were not finite already
        raise NotFiniteError(f"{name} returned {numbers[wrong][0]}.")
    hint = "Illegal moves are worth -inf, so a mean or a sum must leave them out"
    if not batch.signs[wrong].any():
        hint = "Each of them ends a game, and then no move is legal, so every next Q is -inf"
    raise TrainingError(
        f"{name} returned {numbers[wrong][0]} for {wrong.sum():,} of {len(wrong):,} moves. {hint}. "
        "`flipq check` on the agent's file shows an example."
    )


def _errors(name: str, errors: Any, batch: Transitions) -> None:
    rows = len(batch.moves)
    if not np.ndim(errors) or (rows > 1 and np.shape(errors) == (rows, rows)):
        raise FlipqError(
            f"{name} must return one error for each row: the shape ({rows},), not "
            f"{described(errors)}. Predictions and targets must have the same shape."
        )


def _moves(name: str, moves: Any, positions: Positions, q: Floats, *_: object) -> None:
    _one_each(name, moves, len(q), "move")
    chosen = np.asarray(moves)[..., None] == np.arange(q.shape[1])
    if not (chosen & (q != -np.inf)).any(axis=1).all():
        raise FlipqError(f"{name} chose an illegal move. A move is legal where q > -inf.")


def _rows(name: str, rows: Any, *_: object) -> None:
    if not hasattr(rows, "_asdict"):
        raise FlipqError(f"{name} must return the rows, as Transitions, not {described(rows)}.")


def _batch(name: str, rows: Any, replay: Replay, *_: object) -> None:
    _rows(name, rows)
    if isinstance(replay, PrioritisedReplay) and not replay.has_just_drawn(rows):
        raise FlipqError(
            f"--priority needs {name} to return the rows of super().sample(), in their order."
        )


GUARDS: dict[str, Guard] = {
    "explore": _moves,
    "position_value": lambda name, values, q, *_: _one_each(name, values, len(q), "value"),
    "remember": _rows,
    "sample": _batch,
    "loss": lambda name, losses, outputs, *_: _one_each(name, losses, len(outputs), "loss"),
    "targets": _targets,
    "learn": _errors,
}


def overridden_in(kind: type, method: str) -> str | None:
    """The name of the user's class that overrides this method, if one does."""
    owner = next((base for base in kind.__mro__ if method in vars(base)), Agent)
    return None if owner.__module__.startswith("flipq.") else owner.__name__
