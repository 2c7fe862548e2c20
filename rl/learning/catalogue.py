"""Agents by name. They are listed by path, so that choosing a table imports no torch."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, replace

from .. import usercode
from ..errors import FlipqError
from ..games import Game
from ..settings import Flags, Settings, presets
from ..settings.presets import Preset
from ..values.qfunction import QFunction
from ..values.spec import NETWORK_SHAPE, Kind
from .agent import Agent

NETWORK_ONLY = (*NETWORK_SHAPE, "target_every", "surprise", "huber", "weight_decay", "optimiser")
PLAYING_ONLY = (
    *("games", "minutes", "epsilon", "epsilon_end", "epsilon_step", "temperature", "greed"),
    *("opening_plies", "td_lambda", "n_step", "bootstrap", "parallel_games", "replay_size"),
    *("replay_ratio", "priority", "batch_size", "symmetry", "lr", "lr_decay", "keep_every"),
    "traps",
)


def _check_learner(settings: Settings, game: Game) -> None:
    if not (settings.games or settings.minutes):
        raise FlipqError("Give --games or --minutes.")
    if settings.helpful_opponent:
        raise FlipqError("--helpful-opponent is for --agent sweep.")


def _check_sweep(settings: Settings, game: Game) -> None:
    if settings.opponent or settings.init:
        raise FlipqError("--agent sweep plays no games: drop --opponent and --init.")


@dataclass(frozen=True)
class AgentEntry:
    """An agent, and what training must know about it."""

    path: str  # "module:Class", or the name of a user's own
    values: Kind
    preset: Preset
    unused: tuple[str, ...]  # settings that it ignores
    check: Callable[[Settings, Game], None] = _check_learner  # refuses what it cannot do
    exploration: Preset | None = None  # in place of the game's
    plans: bool = False  # it works from the rules, on a small board, and has no budget
    defaults: Flags | None = None  # a subclass's own, which go on top of every preset

    def load(self) -> type[Agent]:
        if usercode.is_own(self.path):
            return usercode.load_class(self.path, Agent)  # type: ignore[type-abstract]
        kind: type[Agent] = pkgutil.resolve_name(self.path)
        return kind


def _path(name: str) -> str:
    return f"{__package__}.{name}"


AGENTS: dict[str, AgentEntry | type[Agent]] = {  # a class inherits the entry of its base
    "dqn": AgentEntry(_path("dqn:DQNAgent"), "network", presets.DQN, ("initial_q", "table_mb")),
    "tabular": AgentEntry(
        _path("tabular:TabularAgent"),
        "table",
        presets.TABLE,
        NETWORK_ONLY,
        exploration=presets.EPSILON_GREEDY,
    ),
    "sweep": AgentEntry(
        _path("sweep:SweepAgent"),
        "table",
        presets.TABLE,
        (*NETWORK_ONLY, *PLAYING_ONLY),
        _check_sweep,
        plans=True,
    ),
}

# The parts that settings switch on, outermost first: (when, which, whether it needs a network).
PARTS: list[tuple[Callable[[Settings], object], str, bool]] = [
    (lambda settings: settings.traps, "traps:Traps", False),
    (lambda settings: settings.priority, "parts:PrioritisedReplay", False),
    (lambda settings: settings.n_step > 1, "parts:NStep", False),
    (lambda settings: settings.bootstrap == "sarsa", "parts:Sarsa", False),
    (lambda settings: settings.bootstrap == "expected-sarsa", "parts:ExpectedSarsa", False),
    (lambda settings: settings.huber, "losses:Huber", True),
    (lambda settings: settings.atoms, "losses:Categorical", True),
]


def find_agent(name: str) -> AgentEntry:
    entry = AGENTS.get(name)
    if isinstance(entry, AgentEntry):
        return entry
    if entry is None and not usercode.is_own(name):
        raise FlipqError(
            f"Unknown --agent {name!r}. Choose from {', '.join(AGENTS)}, or name your own class "
            "as FILE.py:Name."
        )
    path = usercode.name_class(entry) if entry else name
    kind = usercode.load_class(path, Agent)  # type: ignore[type-abstract]
    listed = {entry.path: entry for entry in AGENTS.values() if isinstance(entry, AgentEntry)}
    if not (base := usercode.inherited(kind, listed)):
        raise FlipqError(f"{usercode.short(path)} must extend DQNAgent or TabularAgent.")
    return replace(base, path=path, defaults=kind.defaults)


def build_agent(q: QFunction, settings: Settings) -> Agent:
    """The agent that the settings name, with the parts that they switch on."""
    kind = find_agent(settings.agent).load()
    parts = [
        pkgutil.resolve_name(_path(part))
        for wanted, part, needs_network in PARTS
        if wanted(settings) and (q.spec.kind == "network" or not needs_network)
    ]
    if parts := [part for part in parts if not issubclass(kind, part)]:
        kind = type(kind.__name__, (*parts, kind), {})
    if kind.sample is not Agent.sample and not settings.replay_size:
        raise FlipqError(f"{kind.__name__} samples from the replay, so it needs a --replay-size.")
    return kind(q, settings)
