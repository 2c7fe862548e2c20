"""Reading older formats. Each step takes one version to the next, and never changes afterwards."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..support import FlipqError, State

Json = dict[str, Any]
Metadata = dict[str, str]


class Migration(NamedTuple):
    config: Callable[[Json], Json] = dict  # each leaves its part as it is by default
    metadata: Callable[[Metadata], Metadata] = dict
    arrays: Callable[[State, Json], State] = lambda arrays, settings: arrays


def migrations_from(version: int, path: Path) -> list[Migration]:
    """The migrations that bring a file of this version up to date."""
    if version > FORMAT_VERSION:
        raise FlipqError(
            f"{path} has format version {version}, newer than this flipq reads "
            f"({FORMAT_VERSION}). Upgrade flipq."
        )
    if version < 1:
        raise ValueError(f"there is no format version {version}")
    return MIGRATIONS[version - 1 :]


# Settings that came after the first release, with the value that does what a run without them did.
# A new setting needs only a line here, and no new version.
ADDED_SETTINGS: Json = {
    "starts": None,
    "starts_share": 1.0,
    "from_games": None,
    "options": {},
    "dueling": False,
    "atoms": 0,
    "greed_share": 0.5,
    "greed_plies": 0,
    "lambda_halving": 0,
    "n_step": 1,
    "bootstrap": "max",
    "traps": False,
    "priority": 0.0,
    "batch_growth": 0.0,
    "lr_warmup": 0,
    "huber": 0.0,
    "optimiser": "adam",
    "eval_points": 10,
}


def completed(settings: Json) -> Json:
    """A stored run's settings, and those that did not exist when it was written."""
    return dict(settings) | {n: value for n, value in ADDED_SETTINGS.items() if n not in settings}


# Version 1 described its values by the settings that trained them.

# The pattern network's lines on each board: those that read discs, and those that read moves too.
LINES_1 = {
    4: (
        "a1 b1 c1 d1 b2 c2, a2 b2 c2 d2, a1 b2 c3 d4, a1 b1 c1 a2 b2 c2 a3 b3 c3,"
        " a1 b1 c1 d1 a2 b2 c2 d2",
        "a1 b1 c1 a2 b2, b1 c1, a2 b2 c2 d2, a3 b3 c3 d3",
    ),
    6: (
        "a1 b1 c1 d1 e1 f1 b2 e2, a2 b2 c2 d2 e2 f2, a3 b3 c3 d3 e3 f3, a1 b2 c3 d4 e5 f6,"
        " b1 c2 d3 e4 f5, c1 d2 e3 f4, a1 b1 c1 a2 b2 c2 a3 b3 c3, a1 b1 c1 d1 a2 b2 c2 d2",
        "a1 b1 c1 a2 b2, b1 c1 d1 e1, a2 b2 c2 d2, a3 b3 c3 d3",
    ),
    8: (
        "a1 b1 c1 d1 e1 f1 g1 h1 b2 g2, a2 b2 c2 d2 e2 f2 g2 h2, a3 b3 c3 d3 e3 f3 g3 h3,"
        " a4 b4 c4 d4 e4 f4 g4 h4, a1 b2 c3 d4 e5 f6 g7 h8, b1 c2 d3 e4 f5 g6 h7,"
        " c1 d2 e3 f4 g5 h6, d1 e2 f3 g4 h5, e1 f2 g3 h4, a1 b1 c1 a2 b2 c2 a3 b3 c3,"
        " a1 b1 c1 d1 a2 b2 c2 d2",
        "a1 b1 c1 a2 b2, b1 c1 d1 e1 f1 g1, a2 b2 c2 d2, a3 b3 c3 d3",
    ),
}


def _architecture_1(size: int) -> Json:
    def numbers(line: str) -> list[int]:
        return [size * (int(row) - 1) + "abcdefgh".index(column) for column, row in line.split()]  # type: ignore[str-unpack]

    kinds = zip(LINES_1[size], [(1, 2, 0, 0), (4, 5, 1, 2)], strict=True)
    lines = [(numbers(line), digits) for text, digits in kinds for line in text.split(",")]
    return {"lines": lines, "hidden": 32, "phases": 8}


def _settings_1(settings: Json, network: str = "") -> Json:
    model = f"<{network or 'custom'}>" if settings["model"] == "custom" else settings["model"]
    opponents = [settings["opponent"]] if settings["opponent"] else []
    return settings | {"model": model, "opponent": opponents}


def _config_1(config: Json) -> Json:
    why = "it was begun by a flipq that rounded each round's updates up"
    return {"settings": _settings_1(config["settings"]), "unrepeatable": why}


def _metadata_1(metadata: Metadata) -> Metadata:
    settings = _settings_1(json.loads(metadata["settings"]), metadata["network"])
    network = settings["agent"] == "dqn"
    own = ["model", "width", "depth", "afterstates"] if network else ["initial_q"]
    spec = {name: settings[name] for name in ["game", "board", "margin_weight", "gamma", *own]}
    spec["kind"] = "network" if network else "table"
    if spec.get("model") == "pattern":
        spec["architecture"] = _architecture_1(spec["board"])
    return metadata | {"settings": json.dumps(settings), "values": json.dumps(spec)}


def _arrays_1(arrays: State, settings: Json) -> State:
    """Add what version 1's replay lacked: next moves (only for SARSA), weights and a draw count."""
    arrays, ratio = dict(arrays), settings["replay_ratio"] if settings["replay_size"] else 1
    for replay in [name.removesuffix("added") for name in arrays if name.endswith("replay/added")]:
        arrays[replay + "next_moves"] = np.zeros_like(arrays[replay + "moves"])
        arrays[replay + "weights"] = np.ones_like(arrays[replay + "rewards"])
        arrays[replay + "drawn"] = (arrays[replay + "added"] * ratio).astype(np.int64)
    return arrays


def _arrays_3(arrays: State, settings: Json) -> State:
    """Version 3's RMSprop faded all its sums at once, every 16 steps, and stored no count."""
    arrays, fade = dict(arrays), 0.99**16
    for rank in [name.removesuffix("rmsprop/0") for name in arrays if name.endswith("/rmsprop/0")]:
        fades, fresh = divmod(int(arrays[rank + "updates"][0]), 16)
        count = fresh + 16 * fade * (1 - fade**fades) / (1 - fade)
        arrays[rank + "rmsprop/count"] = np.array([count])
        arrays[rank + "rmsprop/level"] = np.ones(2, np.float32)
    return arrays


def _metadata_5(metadata: Metadata) -> Metadata:
    """Version 5's `conv` had no hidden layer."""
    spec = json.loads(metadata["values"])
    if dict(spec).get("model") == "conv":
        spec["architecture"] = {"hidden": 0}
    return metadata | {"values": json.dumps(spec)}


MIGRATIONS = [
    Migration(_config_1, _metadata_1, _arrays_1),
    Migration(),  # version 3 only adds matrices in 8 bits, and RMSprop's state
    Migration(arrays=_arrays_3),
    Migration(),  # version 5 only has a checksum that covers more; `tensorfile.py` knows both
    Migration(metadata=_metadata_5),
]
FORMAT_VERSION = len(MIGRATIONS) + 1
