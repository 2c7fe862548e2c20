"""Finding flags that a user's agent would leave without effect.

A flag such as `--huber` acts inside one of the agent's methods. A subclass that overrides that
method keeps the flag's effect if it calls `super()`, or reads the setting itself. We tell which
from the names that its code uses.
"""

import inspect
from collections.abc import Iterable, Iterator
from types import CodeType

from ..settings import Settings, flag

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
