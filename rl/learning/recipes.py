"""The default of every setting, for every learner. `settings.py` says what each one means.

A run takes its learner's column. The game's `defaults()` then override that, your class's
`defaults` override the game's, and your flags override them all. `flipq train --show-config` names
the source of each value.
"""

from typing import Any, NamedTuple

from .settings import Flags, Settings

# The first two are the DQN: with the pattern network, and with any other, such as your own.
LEARNERS = ("pattern", "plain", "textbook", "table", "classic", "sweep")
NETWORK = ...  # this value depends on the network, as follows
NETWORKS: dict[str, Flags] = {
    "own": {"width": 32, "depth": 2, "symmetry": True, "optimiser": "adam"},
    "mlp": {"width": 128},
    "conv": {"width": 12, "depth": 0},
    "symmetric": {"width": 24, "symmetry": False},
    "pattern": {"optimiser": "rmsprop"},
}
NETWORKS_ON_SMALL_BOARDS = NETWORKS | {"conv": {"width": 24, "depth": 0}}

# fmt: off
RECIPES: dict[str, tuple[Any, ...]] = {
    #                  pattern    plain    textbook table   classic sweep
    "minutes":        (3.0,       3.0,     3.0,     3.0,    None,   None),
    "games":          (None,      None,    None,    None,   10_000, None),
    # The network or table
    "width":          (32,        NETWORK, NETWORK, 32,     32,     32),
    "depth":          (2,         NETWORK, NETWORK, 2,      2,      2),
    "afterstates":    (True,      True,    False,   True,   True,   True),
    "initial_q":      (0.0,       0.0,     0.0,     0.0,    1.0,    0.0),
    "table_mb":       (256,       256,     256,     256,    256,    256),
    # Exploration
    "epsilon":        (0.01,      0.02,    0.2,     0.2,    0.2,    0.01),
    "epsilon_end":    (None,      None,    0.05,    0.05,   None,   None),
    "epsilon_step":   (0,         0,       0,       0,      10_000, 0),
    "temperature":    (0.025,     0.025,   0.0,     0.0,    0.0,    0.04),
    "opening_plies":  (8,         6,       0,       0,      0,      8),
    "greed_share":    (0.1,       0.2,     0.5,     0.5,    0.5,    0.5),
    "greed_plies":    (36,        36,      0,       0,      0,      0),
    # Targets
    "gamma":          (1.0,       1.0,     1.0,     1.0,    0.9,    1.0),
    "td_lambda":      (0.9,       0.9,     0.0,     0.0,    0.0,    0.0),
    "lambda_halving": (250_000,   250_000, 0,       0,      0,      0),
    "traps":          (True,      True,    False,   False,  False,  False),
    "margin_weight":  (0.7,       0.7,     0.7,     0.7,    0.0,    0.7),
    "target_every":   (0,         0,       25,      0,      0,      0),
    # Replay and updates
    "parallel_games": (1024,      256,     128,     2048,   1,      2048),
    "replay_size":    (100_000,   60_000,  30_000,  0,      0,      0),
    "replay_ratio":   (1.1,       3.0,     2.0,     1.0,    1.0,    1.0),
    "batch_size":     (8192,      2048,    128,     2048,   2048,   2048),
    "batch_growth":   (4.0,       4.0,     0.0,     0.0,    0.0,    0.0),
    "symmetry":       (False,     NETWORK, True,    False,  False,  False),
    "lr":             (0.0015,    0.003,   0.001,   0.5,    0.3,    0.5),
    "lr_decay":       (0.02,      0.02,    0.02,    1.0,    1.0,    1.0),
    "surprise":       (3.0,       1.0,     0.0,     8.0,    8.0,    8.0),
    "optimiser":      ("rmsprop", "adam",  NETWORK, "adam", "adam", "adam"),
    "weight_decay":   (0.15,      0.01,    0.01,    0.1,    0.1,    0.1),
}

# On a board of up to 16 squares, these rows replace those above. Most of its positions never come
# up in good play, so every move is random.
SMALL_BOARDS: dict[str, tuple[Any, ...]] = {
    #                  pattern  plain    textbook table      classic sweep
    "minutes":        (None,    None,    None,    None,      None,   None),
    "games":          (300_000, 300_000, 400_000, 3_000_000, 10_000, None),
    "width":          (32,      NETWORK, 256,     32,        32,     32),
    "table_mb":       (256,     256,     256,     16,        16,     16),
    "epsilon":        (1.0,     1.0,     1.0,     1.0,       0.2,    1.0),
    "epsilon_end":    (None,    None,    None,    None,      None,   None),
    "temperature":    (0.04,    0.04,    0.0,     0.0,       0.0,    0.04),
    "opening_plies":  (0,       0,       0,       0,         0,      0),
    "greed_share":    (0.5,     0.5,     0.5,     0.5,       0.5,    0.5),
    "greed_plies":    (0,       0,       0,       0,         0,      0),
    "td_lambda":      (0.3,     0.3,     0.0,     0.0,       0.0,    0.0),
    "lambda_halving": (0,       0,       0,       0,         0,      0),
    "traps":          (False,   False,   False,   False,     False,  False),
    "target_every":   (0,       0,       100,     0,         0,      0),
    "parallel_games": (1024,    256,     256,     8192,      1,      8192),
    "replay_size":    (300_000, 300_000, 300_000, 0,         0,      0),
    "replay_ratio":   (1.5,     1.0,     1.0,     1.0,       1.0,    1.0),
    "batch_size":     (1024,    512,     512,     2048,      2048,   2048),
    "batch_growth":   (0.0,     0.0,     0.0,     0.0,       0.0,    0.0),
    "symmetry":       (False,   NETWORK, False,   False,     False,  False),
    "lr":             (0.005,   0.005,   0.003,   1.0,       0.3,    1.0),
    "surprise":       (8.0,     8.0,     0.0,     8.0,       8.0,    8.0),
    "optimiser":      ("adam",  "adam",  "adam",  "adam",    "adam", "adam"),
    "weight_decay":   (0.1,     0.01,    0.01,    0.1,       0.1,    0.1),
}
# fmt: on

# The best response to fixed players is found by playing well against them, so it explores less.
AGAINST_FIXED_PLAYERS: Flags = {"greed": 0.0, "traps": False}
AGAINST_FIXED_PLAYERS_ON_SMALL_BOARDS: Flags = {"epsilon": 0.2, "epsilon_end": 0.05}

IN_EVERY_RECIPE: Flags = {
    "agent": "dqn",
    "game": "othello",
    "board": 8,
    "recipe": "default",
    "opponent": (),
    "init": None,
    "starts": None,
    "starts_share": 1.0,
    "from_games": None,
    "options": {},
    "seed": 0,
    "model": "pattern",
    "dueling": False,
    "atoms": 0,
    "greed": 0.0,
    "n_step": 1,
    "bootstrap": "max",
    "helpful_opponent": False,
    "priority": 0.0,
    "lr_warmup": 0,
    "huber": 0.0,
    "eval_opponent": ("random", "minimax:3"),
    "eval_points": 10,
    "eval_every": None,
    "eval_games": 200,
    "checkpoint_seconds": 30.0,
    "keep_every": 0,
    "accelerator": "auto",
    "devices": 1,
    "nodes": 1,
    "threads": None,
}
EXPLORATION = {"epsilon", "epsilon_end", "temperature", "opening_plies", "greed"}


class Recipe(NamedTuple):
    values: Flags  # of every setting
    kept: set[str]  # the settings that define it, which a game's defaults do not change


def recipe(learner: str, network: str = "mlp", small: bool = False, fixed: bool = False) -> Recipe:
    """One learner's column. `fixed` is whether all its opponents are fixed players."""
    values, kept = dict(IN_EVERY_RECIPE), set[str]()
    of_network = NETWORKS["own"] | (NETWORKS_ON_SMALL_BOARDS if small else NETWORKS)[network]
    for name, row in (RECIPES | SMALL_BOARDS if small else RECIPES).items():
        cell = dict(zip(LEARNERS, row, strict=True))[learner]
        values[name] = of_network[name] if cell is NETWORK else cell
    if small or not values["temperature"]:  # a game tunes only softmax exploration
        kept |= EXPLORATION
    if learner == "classic":  # it repeats a published experiment
        kept |= RECIPES.keys()
    elif fixed and small:
        values |= AGAINST_FIXED_PLAYERS_ON_SMALL_BOARDS
    if fixed:
        values |= AGAINST_FIXED_PLAYERS
        kept |= AGAINST_FIXED_PLAYERS.keys()
    return Recipe(values, kept)


DEFAULTS = recipe("pattern").values
ADDED_REPLAY_SIZE = 300_000  # for a learner that has no replay until a flag needs one


def implications(settings: Settings, squares: int) -> dict[str, Flags]:
    """What giving a setting means for others: `--n-step 3` is also `--td-lambda 0`."""
    rises = (settings.epsilon_end or 0) > settings.epsilon
    replay = {} if settings.replay_size else {"replay_size": ADDED_REPLAY_SIZE}
    a_round = settings.parallel_games * squares  # the most moves that it has
    overflows, games_that_fit = 0 < settings.replay_size < a_round, settings.replay_size // squares
    no_afterstates: Flags = {"afterstates": False}
    return {
        "epsilon": {"epsilon_end": None} if rises else {},
        "epsilon_end": {"epsilon": settings.epsilon_end} if rises else {},
        "batch_size": {"batch_growth": 0.0},
        "td_lambda": {"lambda_halving": 0},
        "n_step": {"td_lambda": 0.0, "lambda_halving": 0},
        "starts": {"opening_plies": 0} if settings.starts and settings.starts_share == 1 else {},
        "atoms": no_afterstates | {"td_lambda": 0.0, "surprise": 0.0} if settings.atoms else {},
        "dueling": no_afterstates if settings.dueling else {},
        "huber": {"surprise": 0.0} if settings.huber else {},
        "priority": replay if settings.priority else {},
        "replay_ratio": replay if settings.replay_ratio != 1 else {},
        "parallel_games": {"replay_size": a_round} if overflows else {},
        "replay_size": {"parallel_games": max(games_that_fit, 1)} if overflows else {},
        "lr": {"lr_warmup": 0},
    }
