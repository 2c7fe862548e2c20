"""Naming the method, when one of an agent's returns something that training cannot use.

Without this, the error would come from NumPy several calls later, or broadcasting would hide it.

A flag such as `--huber` acts inside one of the agent's methods. A subclass that overrides that
method keeps the flag's effect if it calls `super()`, or reads the setting itself. We tell which
from the names that its code uses.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator
from types import CodeType, MethodType
from typing import Any

import numpy as np

from ..support.arrays import Floats, Positions
from ..support.errors import FlipqError, NotFiniteError, TrainingError
from .agent import Agent
from .replay import Transitions
from .settings import Settings, flag

Guard = Callable[..., None]  # given a method's name, what it returned, and its arguments


def guard(agent: Agent) -> None:
    """Check what this agent's own methods return, and `targets` and `learn` whoever wrote them."""
    kind = type(agent)
    # An agent that predicts or learns in its own way may have targets of any shape.
    own_shapes = any(overridden_in(kind, method) for method in ("predict", "errors", "learn"))
    for method, check in GUARDS.items():
        if method == "targets" and (own_shapes or agent.settings.atoms):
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


def _values(name: str, values: Any, q: Floats, *_: object) -> None:
    _one_each(name, values, len(q), "value")


def _rows(name: str, rows: Any, *_: object) -> None:
    if not hasattr(rows, "_asdict"):
        raise FlipqError(f"{name} must return the rows, as Transitions, not {described(rows)}.")


GUARDS: dict[str, Guard] = {
    "explore": _moves,
    "position_value": _values,
    "remember": _rows,
    "sample": _rows,
    "targets": _targets,
    "learn": _errors,
}


# Settings that switch an algorithm on, and the methods in which that happens.
SWITCHES = {
    "huber": ("loss",),
    "bootstrap": ("position_value",),
    "atoms": ("targets", "predict", "loss", "errors"),
}
# These replace a method altogether, so not even `super()` lets an override of it work.
REPLACEMENTS = {"priority": "sample", "atoms": "position_value"}
# Settings that an override may or may not leave with an effect.
TUNING = {
    "explore": ("epsilon", "epsilon_end", "epsilon_step", "temperature"),
    "targets": ("td_lambda", "lambda_halving", "n_step", "bootstrap", "target_every"),
    "loss": ("surprise",),
    "learn": ("surprise", "huber", "atoms"),
}


def conflicts(kind: type, settings: Settings) -> Iterator[str]:
    """A message for each flag that cannot work together with one of this agent's overrides."""
    for name, methods in SWITCHES.items():
        for method in methods:
            if _is_on(settings, name) and (where := _bypassed(kind, method, name)):
                yield (
                    f"{flag(name)} acts in {method}(), which {where} overrides. "
                    f"Call super().{method}() there, or leave out {flag(name)}."
                )
    for name, method in REPLACEMENTS.items():
        if _is_on(settings, name) and (where := overridden_in(kind, method)):
            yield f"{flag(name)} replaces {method}(), and so does {where}. Leave out one of them."
    if not settings.replay_size and (where := overridden_in(kind, "sample")):
        yield f"{where} samples from the replay, so it needs a --replay-size."


def doubts(kind: type, given: Iterable[str]) -> Iterator[str]:
    """A message for each override that may ignore some of the flags that were given."""
    for method, names in TUNING.items():
        bypassed = {name: _bypassed(kind, method, name) for name in given if name in names}
        if flags := [flag(name) for name, where in bypassed.items() if where]:
            where = next(filter(None, bypassed.values()))
            yield f"{where} has its own {method}(), so {', '.join(flags)} may have no effect."


def overridden_in(kind: type, method: str) -> str | None:
    """The name of the user's class that overrides this method, if one does."""
    return next((where for where, _ in _overrides(kind, method)), None)


def _is_on(settings: Settings, name: str) -> bool:
    return bool(getattr(settings, name) != Settings.model_fields[name].default)


def _bypassed(kind: type, method: str, setting: str) -> str | None:
    """The class whose override of this method neither calls the inherited one nor reads it."""
    for where, names in _overrides(kind, method):
        if setting in names:
            return None
        if not (method in names and names & {"super", *(base.__name__ for base in kind.__mro__)}):
            return where
    return None


def _overrides(kind: type, method: str) -> Iterator[tuple[str, set[str]]]:
    """Each of the user's classes that defines this method, and the names that its code uses."""
    for base in kind.__mro__:
        if method in vars(base):
            if base.__module__.startswith(f"{__package__}."):
                return
            code = getattr(inspect.unwrap(getattr(base, method)), "__code__", None)
            yield base.__name__, _names(code) if code else set()


def _names(code: CodeType) -> set[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*map(_names, inner))
