"""Defaults that depend on the agent, board, recipe and budget. A flag overrides any of them."""

import shlex
from typing import Any

from .settings import RECIPE_AGENTS, Budget, Settings, checked, flag

Flags = dict[str, Any]

EPSILON_GREEDY: Flags = {"epsilon": 0.2, "epsilon_end": 0.05}
ONE_STEP: Flags = {
    **EPSILON_GREEDY,
    "td_lambda": 0.0,
    "temperature": 0.0,
    "opening_plies": 0,
    "greed": 0.0,
}
# A small game wants coverage, not greed: most of its positions never come up in good play.
SMALL_EXPLORATION: Flags = {"epsilon": 1.0, "epsilon_end": None, "greed": 0.0, "opening_plies": 0}

ON_PLANES: Flags = {
    "symmetry": True,
    "batch_size": 512,
    "parallel_games": 256,
    "replay_ratio": 1.0,
    "weight_decay": 0.01,
}
BY_MODEL: dict[str, Flags] = {
    "pattern": {},
    "mlp": ON_PLANES | {"width": 128},
    "conv": ON_PLANES | {"width": 16, "batch_size": 256, "parallel_games": 64},
}
# A run of seconds needs many small steps on fresh games, and results that travel back fast.
BRIEF: Flags = {
    "parallel_games": 256,
    "replay_size": 20_000,
    "replay_ratio": 1.0,
    "batch_size": 2048,
    "td_lambda": 0.85,
    "lr": 4e-3,
    "surprise": 4.0,
}
SMALL_DQN: Flags = {
    "games": 300_000,
    "td_lambda": 0.3,
    "lr": 5e-3,
    "batch_size": 1024,
    "parallel_games": 1024,
}
TEXTBOOK: Flags = {
    **ONE_STEP,
    "afterstates": False,
    "target_every": 100,
    "symmetry": False,
    "surprise": 0.0,
    "lr": 1e-3,
}
SMALL_TEXTBOOK: Flags = {"games": 400_000, "width": 256, "lr": 3e-3}
TABLE: Flags = {
    **ONE_STEP,
    "replay_ratio": 1.0,
    "lr": 0.5,
    "lr_decay": 1.0,
    "replay_size": 0,
    "batch_size": 2048,
}
SMALL_TABLE: Flags = {"games": 3_000_000, "lr": 1.0, "table_mb": 16, "parallel_games": 8192}
CLASSIC: Flags = {
    "games": 10_000,
    "minutes": None,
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


def choosers(flags: Flags) -> Flags:
    """The five settings that pick the other defaults."""
    game, recipe = flags.get("game", "othello"), flags.get("recipe", "default")
    agent = flags.get("agent", RECIPE_AGENTS.get(recipe, "dqn"))
    if game != "othello":
        board, model = 3, "mlp"
    else:
        board = 4 if agent == "sweep" or recipe == "classic" else 8
        model = "mlp" if recipe == "textbook" else "pattern"
    usual = {"agent": agent, "game": game, "board": board, "recipe": recipe, "model": model}
    return {name: flags.get(name, value) for name, value in usual.items()}


def defaults(flags: Flags) -> Flags:
    """Each layer that applies overrides those above it."""
    chosen = choosers(flags)
    dqn, small = chosen["agent"] == "dqn", chosen["board"] in (3, 4)
    textbook, fixed_opponent = chosen["recipe"] == "textbook", bool(flags.get("opponent"))
    brief = _at_most(flags.get("minutes"), 0.5) or _at_most(flags.get("games"), 40_000)
    layers: list[tuple[bool, Flags]] = [
        (not small, {"minutes": 3.0}),
        (dqn and small, SMALL_DQN),
        (dqn and chosen["board"] == 6, {"temperature": 0.07, "opening_plies": 12}),
        (dqn, BY_MODEL.get(chosen["model"], ON_PLANES)),
        (dqn and brief and not small and chosen["model"] == "pattern", BRIEF),
        (textbook, TEXTBOOK),
        (textbook and small, SMALL_TEXTBOOK),
        (not dqn, TABLE),
        (not dqn and small, SMALL_TABLE),
        (small, SMALL_EXPLORATION),
        # What beats a given player is found by playing well against it.
        (fixed_opponent, {"greed": 0.0}),
        (fixed_opponent and small, EPSILON_GREEDY),
        (chosen["game"] != "othello", {"eval_opponent": ("random", "minimax:3")}),
        (chosen["game"] == "tictactoe", {"games": 200_000}),
        (chosen["recipe"] == "classic", CLASSIC),
        (chosen["agent"] == "sweep", {"games": None, "minutes": None}),
    ]
    for applies, layer in layers:
        chosen |= layer if applies else {}
    return chosen


def _at_most(budget: object, limit: float) -> bool:
    return isinstance(budget, int | float) and budget <= limit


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
    chosen = choosers(values)
    usual = resolve(chosen | {name: values[name] for name in ("opponent", *Budget.model_fields)})
    always = {"agent", "board", "seed", "opponent", *Budget.model_fields}
    always |= {name for name in ("game", "recipe") if chosen[name] != choosers({})[name]}
    always |= {"model"} if settings.agent == "dqn" else set()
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
