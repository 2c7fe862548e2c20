"""Users' files in different folders each get their own helper modules."""

import json
import sys
from pathlib import Path

import pytest
from helpers import FLIPQ

from flipq.rl import load_player, match

pytestmark = pytest.mark.usefixtures("forget")
PLAYER = """
import os, sys
from flipq.rl import Player
{above}
class Mine(Player):
    deterministic = True

    def choose(self, turn):
        {inside}
        return common.pick(turn.legal)
"""
PICKS = {
    "a": "def pick(legal): return legal.argmax(axis=1)",
    "b": "def pick(legal): return legal.shape[1] - 1 - legal[:, ::-1].argmax(axis=1)",
}
ON_THE_PATH = "sys.path.insert(0, os.path.dirname(__file__) + '/lib'); import common"
AGENT = """
from flipq.rl import TabularAgent
from common import SIGN

class Mine(TabularAgent):
    def targets(self, batch):
        return SIGN * super().targets(batch)
"""


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.mark.parametrize(
    ("helper", "above", "inside"),
    [
        ("common.py", "import common", ""),
        ("common.py", "", "import common"),
        ("common/__init__.py", "import common", ""),
        ("tools/common.py", "from tools import common", ""),
        ("lib/common.py", ON_THE_PATH, ""),
        ("common.py", "import common; os.chdir(os.path.dirname(__file__))", ""),
    ],
)
def test_two_folders_play_by_their_own_helpers(helper, above, inside, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for folder, pick in PICKS.items():
        write({f"{folder}/mine.py": PLAYER.format(above=above, inside=inside)})
        write({f"{folder}/{helper}": pick})
    result = match("a/mine.py", "b/mine.py", board=4, games=2, opening_plies=0)
    assert [game[:2] for game in result.transcripts()] == ["b1", "c4"]
    assert (
        result.transcripts()
        == match("naive", "b/mine.py", board=4, games=2, opening_plies=0).transcripts()
    )
    assert result.players == ("a/mine.py", "b/mine.py")


def test_a_missing_helper_is_not_borrowed_from_another_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    player = PLAYER.format(above="import common", inside="")
    write({"a/mine.py": player, "a/common.py": PICKS["a"], "b/mine.py": player})
    load_player("a/mine.py")
    with pytest.raises(ModuleNotFoundError, match="common"):
        load_player("b/mine.py")


@pytest.mark.slow
def test_a_scripts_own_module_does_not_stand_in_for_a_students(launch, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    script = "import common\nfrom flipq.rl import match\n"
    script += "print(match('b/mine.py', 'naive', board=4, games=1, opening_plies=0).transcripts())"
    write({"mark.py": script, "common.py": PICKS["a"], "b/common.py": PICKS["b"]})
    write({"b/mine.py": PLAYER.format(above="import common", inside="")})
    assert launch([sys.executable, "mark.py"]).communicate()[0].startswith("['c4")


@pytest.mark.slow
def test_check_and_compare_give_each_folder_its_own_mark(flipq, launch):
    write({"a/mine.py": AGENT, "a/common.py": "SIGN = 1"})
    write({"b/mine.py": AGENT, "b/common.py": "SIGN = -1"})
    out, _ = launch([*FLIPQ, "check", "a/mine.py", "b/mine.py", "--json"]).communicate()
    assert [json.loads(line)["passed"] for line in out.splitlines()] == [True, False]

    arms = ["--arm", "a=--agent a/mine.py", "--arm", "b=--agent b/mine.py", "--jobs", 1]
    flags = ["--board", 4, "--games", 20_000, "--seeds", 1, "--eval-every", 0, "--out", "out"]
    assert flipq("compare", *arms, *flags).status == 0
    right, wrong = (flipq("grade", f"out/{arm}/seed-0", "--json").lines[0] for arm in "ab")
    assert right["accuracy"] > wrong["accuracy"] + 0.1


def test_a_helper_above_the_files_folder_is_its_own_too(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    above = "sys.path.append(os.path.dirname(os.path.dirname(__file__))); import common"
    for folder, pick in PICKS.items():
        write({f"{folder}/src/mine.py": PLAYER.format(above=above, inside="")})
        write({f"{folder}/common.py": pick})
    result = match("a/src/mine.py", "b/src/mine.py", board=4, games=2, opening_plies=0)
    assert [game[:2] for game in result.transcripts()] == ["b1", "c4"]
