"""The result of checking one class: which checks held, and where the others failed."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from ...games import BLACK, Game
from ...records import colours, diagram
from ...support import Positions
from ...support.hosting import describe_fault


@dataclass(frozen=True)
class Failure:
    check: str = field(default="", kw_only=True)  # `Verdict.run` fills it in
    slip: str  # the likely cause
    board: str = ""  # a diagram, in which X is to move
    move: str | None = None
    expected: float | str | None = None
    actual: float | str | None = None
    story: str = ""  # how the expected value comes about

    def __str__(self) -> str:
        facts = [self.board, self.story or (f"X plays {self.move}." if self.move else "")]
        if self.expected is not None:
            facts.append(f"Expected {_shown(self.expected)}, got {_shown(self.actual)}.")
        facts.append(f"Likely slip: {self.slip}")
        return f"Fails: {self.check}\n" + textwrap.indent("\n".join(filter(None, facts)), "  ")


@dataclass
class Verdict:
    name: str  # as FILE.py:Name
    kind: str | None  # agent, game, network or player; None if the file could not be loaded
    checks: list[str] = field(default_factory=list)  # all that were run
    failures: list[Failure] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not self.failures

    @contextmanager
    def attempting(self, check: str) -> Iterator[None]:
        """A check that fails if the user's code raises within it."""
        self.checks.append(check)
        try:
            yield
        except (Exception, SystemExit) as error:
            self.failures.append(Failure(describe_fault("It", error), check=check))

    def run(self, check: str, failures: Iterator[Failure]) -> bool:
        """Run a check, which is a generator of its failures. Returns whether all so far hold."""
        with self.attempting(check):
            self.failures.extend(replace(each, check=check) for each in failures)
        return self.passed

    def __repr__(self) -> str:
        name = f"{self.name} ({self.kind})" if self.kind else self.name
        checks, failed = dict.fromkeys(self.checks), {each.check for each in self.failures}
        if self.passed:
            return f"{name}: all {len(checks)} checks hold: {', '.join(checks)}."
        details = "\n".join(textwrap.indent(str(each), "  ") for each in self.failures)
        return f"{name}: {len(failed)} of {len(checks)} checks fail.\n{details}"


def drawn(game: Game, position: Positions, move: int | None = None) -> str:
    """One position as a diagram, with the mover as X, and a star on the move."""
    return diagram(game, colours(game, position, BLACK), {} if move is None else {move: "*"})


def _shown(value: float | str | None) -> str:
    return f"{value:+.3f}" if isinstance(value, float) else str(value)
