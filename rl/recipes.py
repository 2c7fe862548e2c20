"""Defaults that depend on the agent, the board and the recipe. A flag overrides any of them."""

import shlex
from typing import Any

from .settings import Budget, Settings, checked, flag

Flags = dict[str, Any]

CHOOSERS = ("agent", "game", "board", "recipe", "model")  # the flags that pick the other defaults

ONE_STEP: Flags = {"td_lambda": 0.0, "temperature": 0.0, "opening_plies": 0, "greed": 0.0}
TABLE_EXPLORATION: Flags = {"epsilon": 0.2, "epsilon_end": 0.05}
# A small game wants coverage, not greed: most of its positions never come up in good play.
SMALL_EXPLORATION: Flags = {"epsilon": 1.0, "epsilon_end": None, "greed": 0.0, "opening_plies": 0}

ON_PLANES: Flags = {"symmetry": True, "batch_size": 512, "parallel_games": 256}
BY_MODEL: dict[str, Flags] = {
    "pattern": {},
    "mlp": ON_PLANES | {"width": 128},
    "conv": ON_PLANES | {"width": 16, "batch_size": 256, "parallel_games": 64},
}
SMALL_DQN: Flags = {
    "games": 300_000,
    "td_lambda": 0.3,
    "lr": 5e-3,
    "batch_size": 1024,
    "parallel_games": 1024,
}
TEXTBOOK: Flags = (
    ONE_STEP
    | TABLE_EXPLORATION
    | {
        "afterstates": False,
        "target_every": 100,
        "symmetry": False,
        "surprise": 0.0,
        "lr": 1e-3,
    }
)
SMALL_TEXTBOOK: Flags = {"games": 400_000, "width": 256, "lr": 3e-3}
TABLE: Flags = (
    ONE_STEP
    | TABLE_EXPLORATION
    | {
        "lr": 0.5,
        "lr_decay": 1.0,
        "replay_size": 0,
        "batch_size": 2048,
    }
)
SMALL_TABLE: Flags = {"games": 3_000_000, "lr": 1.0, "table_mb": 16, "parallel_games": 8192}
CLASSIC: Flags = {
    "games": 10_000,
    "parallel_games": 1,
    "lr": 0.3,
    "gamma": 0.9,
    "initial_q": 1.0,
    "epsilon": 0.2,
    "epsilon_end": None,
    "epsilon_step": 10_000,
    "margin_weight": 0.0,
}
GPU: Flags = {"parallel_games": 4096, "batch_size": 8192, "replay_size": 600_000}


def defaults(flags: Flags) -> Flags:
    """The defaults for the agent, game, board, recipe and model among these flags."""
    recipe, othello = flags.get("recipe", "default"), flags.get("game", "othello") == "othello"
    agent = flags.get("agent", "tabular" if recipe == "classic" else "dqn")
    board = flags.get(
        "board", 3 if not othello else 4 if agent == "sweep" or recipe == "classic" else 8
    )
    model = flags.get("model", "pattern" if othello and recipe != "textbook" else "mlp")
    small = board in (3, 4)

    chosen: Flags = {"agent": agent, "board": board, "model": model}
    if agent == "dqn":
        chosen |= (SMALL_DQN if small else {}) | BY_MODEL.get(model, ON_PLANES)
        if recipe == "textbook":
            chosen |= TEXTBOOK | (SMALL_TEXTBOOK if small else {})
        chosen |= GPU if flags.get("accelerator") == "cuda" else {}
    else:
        chosen |= TABLE | (SMALL_TABLE if small else {})
    chosen |= SMALL_EXPLORATION if small else {}
    if flags.get("opponent"):  # what beats a given player is found by playing well against it
        chosen |= TABLE_EXPLORATION | {"greed": 0.0} if small else {"greed": 0.0}
    chosen |= CLASSIC if recipe == "classic" else {}
    if not othello:
        chosen |= {"eval_opponent": ("random", "minimax:3", "perfect"), "games": 200_000}
    if "games" not in chosen:
        chosen["minutes"] = 3.0
    return chosen


def resolve(flags: Flags) -> Settings:
    """The settings of a new run."""
    return override(defaults(flags), flags)


def override(values: Flags, flags: Flags) -> Settings:
    """Flags on top of other values. A budget of either kind replaces the one before."""
    if flags.keys() & Budget.model_fields.keys():
        values = values | dict.fromkeys(Budget.model_fields)
    return checked(values | flags)


def command_line(settings: Settings) -> str:
    """A command that trains with these settings."""
    values = settings.model_dump()
    usual = resolve({name: values[name] for name in (*CHOOSERS, "opponent", "accelerator")})
    always = {"agent", "board", "seed", "opponent", *Budget.model_fields}
    always |= {
        n for n in (*CHOOSERS, "accelerator") if values[n] != Settings.model_fields[n].default
    }
    words = ["flipq", "train"]
    for name, value in values.items():
        if value is None or (value == getattr(usual, name) and name not in always):
            continue
        if isinstance(value, bool):
            words.append(flag(name if value else f"no_{name}"))
        else:
            for item in value if isinstance(value, tuple) else [value]:
                words += [flag(name), str(item)]
    return shlex.join(words)
