"""From names to players."""

import shutil
from pathlib import Path

import pytest
from helpers import LAST, checkpoint, logged

from flipq.rl import FlipqError, load_player


def test_a_time_may_be_in_milliseconds():
    assert load_player("search:50ms:pretrained", board=4).seconds == 0.05


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("search:0s:pretrained", "The time"),
        ("search:0.1:pretrained", "like 0.1s"),
        ("search:nans:pretrained", "The time"),
        ("search:9999s:pretrained", "3600s"),
        ("search:15:pretrained", "1 to 14"),
        ("search:0.1s", "search:0.1s:pretrained"),
        ("search:0.1s:greedy", "learned values"),
    ],
)
def test_a_bad_name_is_refused_with_its_cause(name, cause):
    with pytest.raises(FlipqError, match=cause):
        load_player(name)


def test_a_built_in_name_is_no_path_and_paths_hold_from_any_folder(flipq, trained, monkeypatch):
    Path("greedy").mkdir()
    shutil.copytree(trained["tabular"], "mine")
    Path("last.py").write_text(LAST)
    players = ["--opponent", "greedy", "--opponent", "search:2:mine", "--eval-opponent", "mine"]
    flags = ["--agent", "tabular", "--board", 4, "--eval-games", 2, "--eval-every", 0]
    assert (
        flipq(
            "train", *players, "--eval-opponent", "last.py", *flags, "--games", 4, "--out", "run"
        ).status
        == 0
    )
    monkeypatch.chdir("greedy")
    assert (
        flipq("train", "--resume", "--out", "../run", "--games", 8, "--code", "../last.py").status
        == 0
    )
    assert checkpoint("../run")[0].settings["opponent"][0] == "greedy"
    for metric in ("score/mine", "score/last.py"):
        assert [row.games for row in logged("../run", metric)] == [4, 8]


def test_the_board_defaults_to_the_models_and_another_is_refused(flipq, trained):
    (result,) = flipq("match", trained["tabular"], "naive", "--json").lines
    assert result["board"] == 4
    assert result["wins"] + result["draws"] + result["losses"] == result["distinct_games"] == 24
    assert result["ci95"][0] < result["score"] < result["ci95"][1]
    assert "Only 24 distinct games" in flipq("match", trained["tabular"], "naive").out
    assert flipq("match", "naive", trained["dqn"], "--board", 8).refused("4x4", "--board 4")
