"""flipq as an NBoard engine."""

import io
import re
import shlex

import plain
import pytest
from helpers import FLIPQ, FORCED_PASS, PERFECT_4, WIPE_OUT
from hypothesis import given, settings
from hypothesis import strategies as st

from flipq.rl import make_game, match
from flipq.rl.apps.nboard_server import NBoardGame, NBoardServer
from flipq.rl.games import make_games
from flipq.rl.records.transcript import parse_game

START = {8: "-" * 27 + "O*------*O" + "-" * 27, 4: "-----O*--*O-----"}


def ggf(moves="", size=8, tags=""):
    played = "".join(f"{'BW'[ply % 2]}[{move}]" for ply, move in enumerate(moves.split()))
    return f"(;GM[Othello]PC[NBoard]RE[?]{tags}TY[{size}]BO[{size} {START[size]} *]{played};)"


def replies(*commands, player="naive"):
    out = io.StringIO()
    server = NBoardServer(player)
    server.serve(io.StringIO("\n".join(commands)), out)
    return [re.sub(r"//[0-9.]+$", "", line) for line in out.getvalue().splitlines()]  # the time


def test_the_engine_has_the_habits_that_nboard_expects():
    asked = "\ufeffnboard 2\r", "set contempt 0", "", "fly", "set depth 4", "PING 7", "learn"
    assert replies(*asked, "quit", "ping 8") == ["set myname flipq", "status", "pong 7", "learned"]


def test_go_does_not_play_the_move():
    asked = f"set game {ggf()}", "go", "go", "move F5/-1.00/0.3", "go"
    assert replies(*asked) == ["=== D3", "=== D3", "=== F4"]


@pytest.mark.parametrize("spelling", ["PA", "pass", "pa//0.01"])
def test_a_pass_is_a_move(spelling):
    start = f"set game {ggf(FORCED_PASS)}"
    assert replies(start, "go", f"move {spelling}", "go") == ["=== PA", "=== E3"]
    assert replies(f"set game {ggf(f'{FORCED_PASS} {spelling}')}", "go") == ["=== E3"]


def test_a_game_may_start_from_any_position_with_white_to_move():
    position = f"(;GM[Othello]TY[4]BO[4 {START[4]} O];)"
    assert replies(f"set game {position}", "go") == ["=== C1"]


def test_a_finished_game_has_no_move_and_an_exact_value():
    assert replies(f"set game {ggf(WIPE_OUT)}", "go", "hint 1") == [
        "=== PA",
        "search PA -64 0 100%",
    ]


def test_bad_input_is_named_and_never_answered_from_another_position():
    *refusals, move = replies("move a1", "move PA", "set depth deep", "hint none", "go")
    assert [line.split("`")[1] for line in refusals if line != "status"] == [
        "move",
        "move",
        "set depth",
        "hint",
    ]
    assert move == "=== D3"
    lost = replies(f"set game {ggf('a1')}", "go", f"set game {ggf()}", "go")
    assert [line for line in lost if not line.startswith("status")] == ["=== PA", "=== D3"]
    assert lost[lost.index("=== PA") + 1].startswith("status Refused `go`")  # a move would clear it


def test_hints_are_the_best_moves_with_their_margins_in_discs():
    moves = " ".join(PERFECT_4.split()[:4])
    position = parse_game(make_game("othello", 4), moves).positions[-1][0]
    board = plain.board_of(position, 4)
    truth = {
        f"{'ABCD'[move % 4]}{move // 4 + 1}": -plain.exact(plain.play(board, move))
        for move in plain.moves(board)
    }
    hints = [
        line.split() for line in replies(f"set game {ggf(moves, 4)}", "hint 9", player="perfect")
    ]
    assert {line[1][:2]: float(line[2]) for line in hints} == truth
    assert [float(line[2]) for line in hints] == sorted(truth.values(), reverse=True)
    assert {line[4] for line in hints} == {"100%"}


def test_a_hint_before_a_pass_is_from_the_view_of_the_side_that_passes(flipq):
    script = f"set game {ggf(FORCED_PASS)}\nhint 1\nmove PA\nhint 1\n"
    passer, other = (
        line.split() for line in flipq("nboard", "pretrained", stdin=script).out.splitlines()
    )
    assert (passer[1], float(passer[2])) == (f"PA{other[1]}", -float(other[2]))


def test_by_default_it_searches_to_the_depth_that_is_set(flipq):
    for depth in (3, 4):
        script = f"set depth {depth}\nset game {ggf('f5 d6')}\nhint 2\n"
        last = [line.split() for line in flipq("nboard", stdin=script).out.splitlines()[-2:]]
        assert [line[4] for line in last] == [str(depth)] * 2
        assert len(last[0][1]) > 2  # a line, not just a move


def test_ping_and_the_clock_stop_a_search_that_would_take_years(flipq):
    asked = f"set game {ggf('f5 d6')}\ngo\nping 1\nset game {ggf('f5', tags='TI[0:01]')}\ngo\n"
    said = flipq("nboard", stdin=f"set depth 60\n{asked}").out.splitlines()
    assert said.pop(3) == "status"  # which clears the one before
    assert [line.split()[0] for line in said] == ["status", "===", "pong", "status", "==="]
    assert all(float(line.split()[-2]) < 25 for line in said[::3])  # not the limit of 30 s


def test_a_move_comes_with_its_value_in_discs_and_its_time(flipq):
    script = f"set game {ggf('b1 a1 a2', 4)}\ngo\n"
    board = plain.board_of(parse_game(make_game(board=4), "b1 a1 a2").positions[-1][0], 4)
    for player in ("perfect", "search:6:pretrained"):
        move, value, seconds = flipq("nboard", player, stdin=script).out.split()[-1].split("/")
        square = 4 * (int(move[1]) - 1) + "ABCD".index(move[0])
        assert float(value) == plain.exact(board) == -plain.exact(plain.play(board, square))
        assert 0 <= float(seconds) < 400
    assert re.fullmatch(r"=== C1//[0-9.]+\n", flipq("nboard", "naive", stdin=script).out)


def test_a_status_is_cleared_once_it_is_out_of_date():
    assert replies("move a1", "ping 1", "move f5", "move d6")[1:] == ["pong 1", "status"]


def test_each_side_has_its_own_clock():
    timed = ggf("f5//10 d6/1.5/2", tags="TI[1:00/5/2:00]TW[0:31]")
    state = NBoardGame.from_ggf(timed, make_games())
    assert state.clocks == {1: 60 - 10 + 5, -1: 31 - 2}
    assert state.seconds_for_move() == 55 / (58 / 2 + 2)
    state.play("c3/0/20")
    assert state.clocks[1] == 40


WORDS = f"set game depth move go hint ping learn PA f5 d6 2 -1 ² (; ;) {ggf('f5').replace(' ', '')}"


@settings(max_examples=60)
@given(st.lists(st.text() | st.lists(st.sampled_from(WORDS.split()), max_size=3).map(" ".join)))
def test_any_input_gets_well_formed_answers(lines):
    said = replies(*lines, "ping 9")
    assert {line.split()[0] for line in said} <= {"status", "===", "search", "pong", "learned"}
    assert said[-1] == "pong 9"


def test_playing_through_nboard_gives_the_same_games_as_playing_directly():
    through = match(f"nboard:1:{shlex.join(FLIPQ)} nboard greedy", "naive", board=6, games=30)
    assert through.transcripts() == match("greedy", "naive", board=6, games=30).transcripts()
