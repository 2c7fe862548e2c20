"""Named sets of defaults. Games and networks bring their own. See `train --show-config`."""

from dataclasses import dataclass, field

from .settings import Flags


@dataclass(frozen=True)
class Preset:
    name: str
    values: Flags
    small: Flags = field(default_factory=dict)  # more values, for a game as small as 4x4


@dataclass(frozen=True)
class Recipe:
    """What `--recipe` stands for."""

    agent: str | None = None  # the only one that it suits
    model: str | None = None  # in place of the game's choice
    smallest_board: bool = False
    before_game: tuple[Preset, ...] = ()  # presets that the game's own may override
    exploration: Preset | None = None  # in place of the agent's
    last: tuple[Preset, ...] = ()


DQN = Preset(
    "dqn",
    {"minutes": 3.0},
    small={
        "games": 300_000,
        "td_lambda": 0.3,
        "lr": 5e-3,
        "batch_size": 1024,
        "parallel_games": 1024,
    },
)
TABLE = Preset(
    "table",
    {
        "minutes": 3.0,
        "td_lambda": 0.0,
        "replay_size": 0,
        "replay_ratio": 1.0,
        "batch_size": 2048,
        "lr": 0.5,
        "lr_decay": 1.0,
    },
    small={"games": 3_000_000, "lr": 1.0, "table_mb": 16, "parallel_games": 8192},
)
TEXTBOOK = Preset(
    "textbook",
    {
        "td_lambda": 0.0,
        "afterstates": False,
        "target_every": 100,
        "symmetry": False,
        "surprise": 0.0,
        "lr": 1e-3,
    },
    small={"games": 400_000, "width": 256, "lr": 3e-3},
)
EPSILON_GREEDY = Preset(
    "epsilon-greedy",
    {"epsilon": 0.2, "epsilon_end": 0.05, "temperature": 0.0, "opening_plies": 0, "greed": 0.0},
)
# Most positions of a small game never come up in good play.
COVERAGE = Preset(
    "coverage", {}, small={"epsilon": 1.0, "epsilon_end": None, "greed": 0.0, "opening_plies": 0}
)
# The best response to a fixed player is found by playing well against it, so explore less.
FIXED_OPPONENT = Preset(
    "fixed-opponent", {"greed": 0.0, "traps": False}, small={"epsilon": 0.2, "epsilon_end": 0.05}
)
CLASSIC = Preset(
    "classic",
    {
        "games": 10_000,
        "parallel_games": 1,
        "lr": 0.3,
        "gamma": 0.9,
        "initial_q": 1.0,
        "epsilon": 0.2,
        "epsilon_end": None,
        "epsilon_step": 10_000,
        "margin_weight": 0.0,
    },
)

RECIPES = {
    "default": Recipe(),
    "textbook": Recipe("dqn", "mlp", before_game=(TEXTBOOK,), exploration=EPSILON_GREEDY),
    "classic": Recipe("tabular", smallest_board=True, last=(CLASSIC,)),
}
# What `--preset` can put in place of a network's `auto` settings. `long` adds nothing to `DQN`.
FIXED_PRESETS = ("brief", "medium")
