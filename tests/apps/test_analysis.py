"""`flipq solve` and `flipq analyze`."""

import json
from pathlib import Path

import pytest
from helpers import AFTER_F5, OPEN_CENTRE, PERFECT_8

START_4 = "-----OX--XO----- X"
MUST_PASS, OVER = "OX-------------- X", "OOO------------- X"
START_8 = "-" * 27 + "OX------XO" + "-" * 27 + " X"
POSITIONS = f"{START_4}\n{MUST_PASS}\n{OVER}\n"
WHITE_TO_PASS = """\
-----OX--XO----- X
XO-------------- O
XX-------------- O
"""


@pytest.mark.parametrize("text", [POSITIONS, WHITE_TO_PASS], ids=["black", "white"])
def test_a_move_a_pass_and_a_finished_game(flipq, text):
    Path("p.obf").write_text(text)
    assert flipq("solve", "p.obf", "--json").lines == [
        {"move": "b1", "score": -10},
        {"move": "pass", "score": -16},
        {"move": None, "score": -16},
    ]
    first, *rest = flipq("analyze", "perfect", "p.obf", "--json").lines
    margins = dict.fromkeys(["b1", "a2", "d3", "c4"], -10)
    assert first.pop("line")[0] == "b1"
    assert first == {"move": "b1", "values": margins, "discs": margins, "exact": True, "depth": 12}
    assert rest == [{"move": "pass"}, {"move": None}]
    assert flipq("analyze", "naive", "p.obf", "--json").lines[0] == {"move": "b1"}
    assert "2 -10  O   X   ." in flipq("analyze", "perfect", "p.obf").out


def test_a_position_past_the_limit_has_its_own_line_and_the_rest_are_solved(flipq):
    text = f"{START_4}\n{START_8}\n{OVER}\n"
    for command in (["solve"], ["analyze", "perfect"]):
        ran = flipq(*command, "-", "--json", stdin=text)
        assert ran.refused("1 of 3", "line 2", "at most 26")
        first, refused, last = map(json.loads, ran.out.splitlines())
        assert (first["move"], refused["move"], last["move"]) == ("b1", None, None)
        assert "has 60" in refused["error"]
        assert "error" not in first | last
        assert "line 2: not solved" in flipq(*command, "-", stdin=text).out


def test_a_position_on_the_wrong_board_is_refused_before_any_work(flipq, trained):
    ran = flipq("analyze", trained["tabular"], "-", stdin=POSITIONS + START_8)
    assert ran.refused("line 4", "8x8", "4x4")
    assert not ran.out


def test_a_minimax_that_sees_the_end_is_exact(flipq):
    def analysis(player):
        return flipq("analyze", player, "-", "--game", "tictactoe", "--json", stdin="b2").lines[0]

    assert analysis("minimax:9") == analysis("perfect")
    assert "exact" not in analysis("minimax:2")


def test_a_position_may_be_moves_or_a_diagram(flipq):
    assert flipq("solve", "-", "--json", stdin=PERFECT_8[:92]).lines[0]["score"] == 0
    diagram = "----\n-OX-\n-XO-\n----\nX to move\n"
    assert flipq("solve", "-", "--json", stdin=diagram).lines == [{"move": "b1", "score": -10}]
    assert flipq("solve", "-", "--board", 4, "--json", stdin="b1").lines[0]["score"] == 10


def test_only_a_search_has_a_depth_and_a_line_and_only_an_ending_is_exact(flipq):
    games = f"{PERFECT_8[:40]}\n{PERFECT_8[:100]}\n"
    for plain in flipq("analyze", "pretrained", "-", "--json", stdin=games).lines:
        assert plain.keys() == {"move", "values", "discs", "exact"}
        assert plain["discs"].keys() == plain["values"].keys()
        assert plain["discs"][plain["move"]] == max(plain["discs"].values())
        assert not plain["exact"]
    middle, ending = flipq("analyze", "search:4:pretrained", "-", "--json", stdin=games).lines
    assert (middle["exact"], middle["depth"], len(middle["line"])) == (False, 4, 4)
    assert (ending["exact"], ending["depth"], ending["discs"][ending["move"]]) == (True, 10, 0)
    assert [own["line"][0] for own in (middle, ending)] == [middle["move"], ending["move"]]
    shown = flipq("analyze", "search:4:pretrained", "-", stdin=games).out
    assert "estimated at depth 4" in shown
    assert f"Best line: {' '.join(ending['line'])}" in shown


@pytest.mark.parametrize(
    "command", ["analyze pretrained", "analyze search:2:pretrained", "review --fast"]
)
def test_an_empty_centre_is_not_taken_for_another_board(flipq, command):
    Path("odd.obf").write_text(f"{AFTER_F5} O\n{OPEN_CENTRE} c2 b2\n")
    assert len(flipq(*command.split(), "odd.obf", "--json").lines) == 2


OWN_CHOOSE = """
import numpy as np
from flipq.rl import ValuePlayer

class Contrary(ValuePlayer):
    values_are_exact = {}

    def values(self, positions):
        return np.where(self.game.legal(positions), -np.arange(16.0), -np.inf)

    def choose(self, turn):
        return np.where(turn.legal, self.values(turn.positions), np.inf).argmin(axis=1)
"""


@pytest.mark.parametrize("exact", [False, True])
def test_the_move_is_the_one_that_the_player_would_play(flipq, forget, exact):
    Path("own.py").write_text(OWN_CHOOSE.format(exact))
    (answer,) = flipq("analyze", "own.py", "-", "--json", stdin=START_4).lines
    assert (answer["move"], max(answer["values"], key=answer["values"].get)) == ("c4", "b1")
