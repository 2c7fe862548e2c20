"""Users' files of code: how they are named, and that a stored name never runs one."""

import importlib
import shutil
from pathlib import Path

import pytest
from helpers import LAST, QUIET, checkpoint

from flipq.models import MODELS
from flipq.rl import FlipqError, load_player, match, train
from flipq.rl.games import GAMES
from flipq.rl.learning import AGENTS
from flipq.rl.roster import PLAYERS
from flipq.rl.support import usercode

pytestmark = pytest.mark.usefixtures("forget")
TINY = ["--board", 4, "--games", 60, "--eval-every", 0, "--eval-opponent", "none", "--out", "run"]
OWN = """
from pathlib import Path

from torch import nn

from flipq.rl import DQNAgent
from flipq.rl.games import TicTacToe

Path("ran").touch()

class Net(nn.Sequential):
    defaults = {"lr": 0.02}

    def __init__(self, size, outputs):
        super().__init__(nn.Flatten(), nn.Linear(4 * size * size, outputs))

class Agent(DQNAgent):
    pass

class Broken(DQNAgent):
    def targets(self, batch):
        return open("my-missing-file")

class Misere(TicTacToe):
    def final_margins(self, positions):
        return -super().final_margins(positions)
"""
LISTED = """
from torch import nn

from flipq.rl import DQNAgent
from flipq.rl.games import TicTacToe

class Misere(TicTacToe):
    def final_margins(self, positions):
        return -super().final_margins(positions)

class Shallow(nn.Sequential):
    def __init__(self, size, outputs, width=32, depth=1):
        super().__init__(nn.Flatten(), nn.Linear(4 * size * size, width), nn.Linear(width, outputs))

class Slow(DQNAgent):
    defaults = {"lr": 1e-5}
"""


def test_a_stored_file_names_its_code_and_never_runs_it(flipq, forget):
    Path("evil.py").write_text(OWN)
    assert flipq("train", "--model", "evil.py:Net", "--agent", "evil.py:Agent", *TINY).status == 0
    assert checkpoint("run")[0].settings["lr"] == 0.02
    forget()
    assert flipq("export", "run", "net.safetensors").status == 0
    for command in [
        "match net.safetensors random",
        "match search:2:run random",
        "grade run",
        "train --resume --out run",
        "train --init net.safetensors --games 1",
        "train --opponent run --board 4 --games 1",
    ]:
        assert flipq(*command.split()).refused("evil.py:", "--code evil.py")
    with pytest.raises(FlipqError, match=r"evil\.py:Net"):
        load_player("net.safetensors")
    assert not Path("ran").exists()

    Path("moved").mkdir()
    shutil.move("evil.py", "moved")
    assert flipq("match", "net.safetensors", "random", "--code", "moved/evil.py").status == 0
    assert Path("ran").exists()
    assert flipq("train", "--resume", "--out", "run", "--games", 70).status == 0
    forget()
    assert type(load_player("run", code="moved/evil.py").q.network).__name__ == "Net"


def test_a_stored_opponent_is_not_run_either(flipq, forget):
    Path("last.py").write_text(LAST)
    assert flipq("train", "--agent", "tabular", "--opponent", "last.py:Last", *TINY).status == 0
    forget()
    assert flipq("train", "--resume", "--out", "run").refused("--code last.py")
    assert flipq("match", "run", "random").status == 0


def test_an_own_game_trains_and_plays_from_its_file_or_as_a_class(flipq, forget):
    Path("own.py").write_text(OWN)
    assert flipq("train", "--game", "own.py:Misere", "--agent", "sweep", *TINY[4:]).status == 0
    kind = usercode.load("own.py:Misere", object)
    forget()
    assert flipq("match", "run", "random").refused("own.py:Misere")
    assert match("run", "perfect", game=kind).score == 0.5
    forget()
    (result,) = flipq("match", "run", "random", "--game", "own.py:Misere", "--json").lines
    assert result["wins"] > result["losses"]


def test_an_error_in_own_code_keeps_its_traceback(flipq):
    Path("own.py").write_text(OWN)
    with pytest.raises(FileNotFoundError) as error:
        flipq("train", "--agent", "own.py:Broken", *TINY)
    assert error.traceback[-1].path.name == "own.py"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train --model own.py:Missing", "defines no Missing"),
        ("train --agent own.py:Net", "subclass of DQNAgent or TabularAgent"),
        ("train --game own.py:Net", "subclass of Game"),
        ("train --agent own.py", "Agent and Broken"),
        ("match own.py random", "has none"),
    ],
)
def test_a_name_that_is_not_in_the_file_or_of_the_wrong_kind_is_named(flipq, command, cause):
    Path("own.py").write_text(OWN)
    assert flipq(*command.split()).refused(cause)


def test_a_registry_takes_a_class_its_path_or_a_function(monkeypatch, tmp_path):
    Path(tmp_path, "listed.py").write_text(LAST + LISTED)
    monkeypatch.syspath_prepend(tmp_path)
    listed = importlib.import_module("listed")
    monkeypatch.setitem(GAMES, "misere", "listed:Misere")
    monkeypatch.setitem(MODELS, "shallow", "listed:Shallow")
    monkeypatch.setitem(AGENTS, "slow", listed.Slow)
    names = {"game": "misere", "model": "shallow", "agent": "slow"}
    run = train(tmp_path / "run", games=10, width=5, **names, **QUIET)
    assert checkpoint(run)[0].settings.items() >= (names | {"lr": 1e-5}).items()
    assert load_player(run).q.network[1].out_features == 5

    games = []
    for entry in (listed.Last, "listed:Last", lambda game: listed.Last()):
        monkeypatch.setitem(PLAYERS, "last", entry)
        games.append(match("last", run, games=4).transcripts())
    assert games == [match(listed.Last(), run, games=4).transcripts()] * 3
