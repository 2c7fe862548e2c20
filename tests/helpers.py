"""Fixtures that are plain values, and small helpers."""

import os
import re
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from flipq.rl import FlipqError, Player
from flipq.rl.games import make_games
from flipq.rl.games.boards import random_games
from flipq.rl.learning.collector import collect
from flipq.rl.learning.opponents import OpponentPool
from flipq.rl.learning.processes import ProcessGroup
from flipq.rl.records.files import parse_games
from flipq.rl.records.record import BadGame
from flipq.rl.runs.configure import configure
from flipq.rl.runs.metrics import read_rows
from flipq.rl.runs.state import assemble, first_origin
from flipq.rl.storage import tensorfile

ROOT = Path(__file__).parents[1]
TRAIN = [sys.executable, str(ROOT / "train.py")]
FLIPQ = [shutil.which("flipq", path=Path(sys.executable).parent)]
RHINO = "gtp:gtp-rhino -l 1 -b 0 -r 0"
QUIET = {"eval_every": 0, "eval_opponent": ["random"], "eval_games": 2, "threads": 1}
QUIET["accelerator"] = "cpu"  # only there is a run the same bit for bit

SAMPLES = ROOT.parent / "shared" / "games"
needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="../shared/games is absent")
FORCED_PASS = "d3 c3 b3 b2 f5 a3 a1 c1"
WIPE_OUT = "e6 f4 e3 f6 g5 d6 e7 f5 c5"
PERFECT_4 = "b1 a1 a2 c1 d4 a3 d1 b4 a4 c4"
PERFECT_6 = (
    "c2 b4 c5 d2 e4 e3 d1 c1 b1 d5 d6 f4 b3 b2 f3 f2 e2 b6 a4 c6 a6 a2 b5 a5 e6 e5 a3 a1 f5 f6 "
    "pass e1 f1"
)
PERFECT_8 = (
    "F5D6C3D3C4F4F6F3E6E7D7C5B6D8C6C7D2B5A5A6A7G5E3B4C8G6G4C2E8D1F7E2G3H4F1E1F2G1B1F8G8B3H3B2H5B7"
    "A3A4A1A2C1H2H1G2B8A8G7H8H7H6"
)

CONNECT_FOUR = f"{ROOT / 'examples' / 'connect4.py'}:ConnectFour"
BOARDS = make_games()
STUDENT = """
import os, signal, subprocess, sys
from flipq.rl import FlipqError, Player

class Mine(Player):
    deterministic = one_at_a_time = True
    ended = 0

    def choose(self, turn):
        {choose}
        return turn.legal.argmax(axis=1)

    def game_ended(self, record):
        self.ended += 1
        {ended}
"""
AFTER_F5 = "-" * 27 + "OX" + "-" * 6 + "XXX" + "-" * 26
OPEN_CENTRE = "-" * 18 + "OX------XO" + "-" * 36 + " X"  # 6x6's start, on the 8x8 board
TINY_RUN = ["--board", 4, "--games", 64, "--eval-every", 0, "--eval-opponent", "none"]
TABLE_6 = QUIET | {"agent": "tabular", "board": 6, "table_mb": 4}

LAST = """
from flipq.rl import Player

class Last(Player):
    def choose(self, turn):
        return turn.game.squares - 1 - turn.legal[:, ::-1].argmax(axis=1)
"""

posix_only = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals or limits")


def program(name):
    """A system program's path. CI installs them all, so there a missing one is a failure."""
    path = shutil.which(name, path=os.environ["PATH"] + os.pathsep + "/usr/games")
    if not path and not os.environ.get("CI"):
        pytest.skip(f"{name} is not installed")
    assert path, f"{name} is not installed"
    return path


def positions_after(game, plies, count, seed=0):
    boards = random_games(game, count, plies, np.random.default_rng(seed))
    return boards.positions[boards.unfinished()]


def positions_throughout(game, count, seed=0):
    plies = range(game.empties(game.start(1))[0])
    return np.vstack([positions_after(game, ply, count, seed + ply) for ply in plies])


def settings_for(**flags):
    return configure(flags).settings


def training_with(**flags):
    """A new run's loop, with no folder. The board is 4x4 unless the flags name one."""
    setup = configure({"board": 4} | flags)
    return assemble(setup, first_origin(setup), OpponentPool(), ProcessGroup())


def agent_with(**flags):
    return training_with(**flags).agent


def played(agent, opponent=None, count=300):
    return collect(
        agent,
        OpponentPool([opponent] if opponent else []),
        np.arange(count),
        np.random.default_rng(0),
    )


def logged(run, metric):
    return [row for row in read_rows(Path(run) / "metrics.csv") if row.metric == metric]


def checkpoint(run):
    return tensorfile.load(Path(run) / "checkpoint.safetensors")


def same_arrays(first, second):
    return first.keys() == second.keys() and all(
        first[k].tobytes() == second[k].tobytes() for k in first
    )


def games_saved(run):
    try:
        return tensorfile.describe(Path(run) / "checkpoint.safetensors").progress.games
    except (FlipqError, OSError):
        return -1


def spawn(command, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(list(map(str, command)), **pipes | options)


def wait_until(condition, process=None, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process is None or process.poll() is None or condition(), process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.01)


def svg_words(svg):
    return re.findall(r">([^<>]+)</text>", Path(svg).read_text("utf-8"))


def rewritten(source, change):
    """The file with other arrays or another description of them, and a checksum that fits."""
    description, arrays = tensorfile.load(source)
    spec = description.spec.replaced(**change(arrays) or {})
    Path("bad.safetensors").write_bytes(tensorfile.encoded(replace(description, spec=spec), arrays))
    return Path("bad.safetensors").read_bytes()


def student(name="mine.py", choose="pass", ended="pass"):
    Path(name).write_text(STUDENT.format(choose=choose, ended=ended))
    return name


def games_in(text):
    """Each game as one line without spaces, or the message about it."""
    return [
        str(game) if isinstance(game, BadGame) else game.record.text().replace(" ", "")
        for game in parse_games(text, BOARDS)
    ]


def with_large_rows(network):
    """Rows as large as trained ones: at their first size, the squared ReLU hardly counts."""
    import torch

    torch.nn.init.normal_(network.table, std=0.05)
    return network


def tensorboard_curves(run):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    events = EventAccumulator(str(run)).Reload()
    return {
        tag: [(e.step, e.value) for e in events.Scalars(tag)] for tag in events.Tags()["scalars"]
    }


class CountingOpenings(Player):
    """Plays the first legal move, and counts the games that it opens as Black."""

    opened = 0

    def choose(self, turn):
        self.opened += np.count_nonzero(turn.history[:, 0] < 0)
        return turn.legal.argmax(axis=1)
