"""Keeping released programs working when an argument gets a better name."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def formerly(**new_names: str) -> Callable[[F], F]:
    """`@formerly(old="new")` lets callers pass the argument `new` as `old=` too."""

    def decorate(function: F) -> F:
        @wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Any:
            return function(*arguments, **{new_names.get(k, k): v for k, v in keywords.items()})

        return cast(F, call)

    return decorate
