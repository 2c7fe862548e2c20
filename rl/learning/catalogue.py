"""Agents by name. They are listed by path, so that choosing a table imports no torch."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, replace

from ..games import Game
from ..support import usercode
from ..support.errors import FlipqError
from ..values.spec import NETWORK_SHAPE, Kind
from .agent import Agent
from .flags import declared_options, resolved_options
from .recipes import DQN, EPSILON_GREEDY, TABLE, Preset
from .settings import Flags, Settings

NETWORK_ONLY = (*NETWORK_SHAPE, "target_every", "surprise", "huber", "weight_decay", "optimiser")
PLAYING_ONLY = (
    *("games", "minutes", "epsilon", "epsilon_end", "epsilon_step", "temperature", "greed"),
    *("opening_plies", "td_lambda", "n_step", "bootstrap", "parallel_games", "replay_size"),
    *("replay_ratio", "priority", "batch_size", "symmetry", "lr", "lr_decay", "keep_every"),
    *("traps", "greed_share", "greed_plies", "lambda_halving", "batch_growth"),
)


def _check_learner(settings: Settings, game: Game) -> None:
    if not (settings.games or settings.minutes):
        raise FlipqError("Give --games or --minutes.")
    if settings.helpful_opponent:
        raise FlipqError("--helpful-opponent is for --agent sweep.")


def _check_sweep(settings: Settings, game: Game) -> None:
    if settings.opponent or settings.init or settings.game_file:
        raise FlipqError(
            "--agent sweep plays no games: drop --opponent, --init, --starts and --from-games."
        )


@dataclass(frozen=True)
class AgentEntry:
    """An agent, and what training must know about it."""

    name: str
    path: str  # "module:Class"
    values: Kind
    preset: Preset
    unused: tuple[str, ...]  # settings that it ignores
    check: Callable[[Settings, Game], None] = _check_learner  # refuses what it cannot do
    exploration: Preset | None = None  # in place of the game's
    plans: bool = False  # it works from the rules, on a small board, and has no budget
    own_class: type[Agent] | None = None  # a user's subclass of the class at `path`

    @property
    def defaults(self) -> Flags:
        return self.own_class.defaults if self.own_class else {}

    def options(self, given: Flags) -> Flags:
        """Each of its own settings, with the given value or else its default."""
        declared = declared_options(self.own_class) if self.own_class else {}
        return resolved_options(usercode.short(self.name), declared, given)

    def load(self) -> type[Agent]:
        return self.own_class or pkgutil.resolve_name(self.path)


def _path(name: str) -> str:
    return f"{__package__}.{name}"


AGENTS: dict[str, AgentEntry | type[Agent]] = {
    "dqn": AgentEntry("dqn", _path("dqn:DQNAgent"), "network", DQN, ("initial_q", "table_mb")),
    "tabular": AgentEntry(
        "tabular",
        _path("tabular:TabularAgent"),
        "table",
        TABLE,
        NETWORK_ONLY,
        exploration=EPSILON_GREEDY,
    ),
    "sweep": AgentEntry(
        "sweep",
        _path("sweep:SweepAgent"),
        "table",
        TABLE,
        (*NETWORK_ONLY, *PLAYING_ONLY),
        _check_sweep,
        plans=True,
    ),
}


def find_agent(name: str) -> AgentEntry:
    entry = AGENTS.get(name)
    if isinstance(entry, AgentEntry):
        return entry
    if entry is None and not usercode.is_own(name):
        raise FlipqError(
            f"Unknown --agent {name!r}. Choose from {', '.join(AGENTS)}, or name your own class "
            "as FILE.py:Name."
        )
    # A user's class inherits the entry of the agent that it extends.
    kind = entry or usercode.load_class(name, Agent)  # type: ignore[type-abstract]
    listed = {each.path: each for each in AGENTS.values() if isinstance(each, AgentEntry)}
    if not (base := usercode.inherited(kind, listed)):
        raise FlipqError(f"{usercode.short(name)} must extend DQNAgent or TabularAgent.")
    return replace(base, name=name, own_class=kind)
