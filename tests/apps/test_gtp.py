"""flipq as a GTP engine."""

import io
import re
import shlex

import pytest
from helpers import FLIPQ, FORCED_PASS, RHINO, ROOT, WIPE_OUT, program
from hypothesis import given, settings
from hypothesis import strategies as st

from flipq.rl import match
from flipq.rl.apps.gtp_server import GtpServer


def answers(*commands):
    out, server = io.StringIO(), GtpServer("naive")
    server.serve(io.StringIO("\n".join(commands)), out)
    return [answer.strip() for answer in out.getvalue().split("\n\n")[:-1]]


def plays(moves):
    return [f"play {'bw'[ply % 2]} {move}" for ply, move in enumerate(moves.split())]


def test_the_engine_has_the_habits_that_controllers_expect():
    asked = (
        "1 protocol_version",
        "list_games\r",
        "# note",
        "",
        "set_game Othello",
        "22 known_command genmove",
        "komi 0.0",
    )
    assert answers(*asked, "quit", "name") == ["=1 2", "= Othello", "=", "=22 true", "=", "="]


def test_a_bad_command_gets_a_question_mark_and_the_engine_goes_on():
    bad = (
        "fly",
        "7 play black a1",
        "play w d3",
        "play b pass",
        "play red d3",
        "genmove",
        "genmove w",
        "boardsize 19",
        "undo",
        "x" * 9000,
    )
    *refusals, move = answers(*bad, "GENMOVE Black")
    assert [refusal[0] for refusal in refusals] == ["?"] * len(bad)
    assert refusals[1] == "?7 illegal move"
    assert move == "= d3"


@pytest.mark.parametrize(
    ("passing", "answer"), [([], []), (["play black PASS"], ["="]), (["genmove b"], ["= pass"])]
)
def test_a_pass_may_be_spoken_or_left_out(passing, answer):
    assert answers(*plays(FORCED_PASS), *passing, "genmove w", "undo", "genmove w")[8:] == [
        *answer,
        "= e3",
        "=",
        "= e3",
    ]


def test_the_engine_changes_boards_and_scores_a_game():
    assert answers("boardsize 4", "genmove b", "boardsize 6", "genmove b") == [
        "=",
        "= b1",
        "=",
        "= c2",
    ]
    assert answers(*plays(WIPE_OUT), "genmove w", "final_score")[-2:] == ["= pass", "= B+64"]


def test_a_model_offers_only_its_own_board(flipq):
    export = ROOT / "tests" / "stored" / "v1" / "tabular.safetensors"
    assert (
        flipq("gtp", export, stdin="boardsize 8\nboardsize 4\n").out
        == "? unacceptable size\n\n= \n\n"
    )


WORDS = "play genmove undo boardsize clear_board showboard final_score b w pass d3 c3 4 6 -1 # ²"


@settings(max_examples=60)
@given(st.lists(st.text() | st.lists(st.sampled_from(WORDS.split()), max_size=3).map(" ".join)))
def test_any_input_gets_well_formed_answers(lines):
    replies = answers(*lines, "9 name")
    assert all(re.match(r"[=?][0-9]*(\s|$)", reply) for reply in replies)
    assert replies[-1] == "=9 flipq"


def test_playing_through_gtp_gives_the_same_games_as_playing_directly():
    through = match(f"gtp:{shlex.join(FLIPQ)} gtp greedy", "naive", board=6, games=30)
    assert through.transcripts() == match("greedy", "naive", board=6, games=30).transcripts()


@pytest.mark.slow
def test_real_games_against_gtp_rhino(flipq):
    program("gtp-rhino")
    assert (
        match("greedy", RHINO, games=20).score
        < 0.3
        < 0.7
        < match("pretrained", RHINO, games=40).score
    )
    assert flipq("match", "random", RHINO, "--board", 6).refused("boardsize 6")
