"""Transcripts and OBF, as people really write them."""

import re

import numpy as np
import plain
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import FORCED_PASS, PERFECT_4, PERFECT_6, PERFECT_8, WIPE_OUT

from flipq.rl import FlipqError
from flipq.rl.games import othello_boards
from flipq.rl.games.boards import random_games
from flipq.rl.records import textfile
from flipq.rl.records.obf import parse_problems
from flipq.rl.records.record import Record
from flipq.rl.records.transcript import parse_games

BOARDS = othello_boards()
START_4 = "-----OX--XO----- X"
SPELLINGS = {
    "spaces": " ".join,
    "joined": "".join,
    "upper case": lambda moves: "".join(moves).upper(),
    "commas": ",".join,
    "commas and spaces": ", ".join,
    "tabs": "\t".join,
    "hyphens": lambda moves: "-".join(moves).replace("----", " -- "),
    "numbered pairs": lambda moves: " ".join(
        f"{i // 2 + 1}. {m}" if i % 2 == 0 else m for i, m in enumerate(moves)
    ),
    "numbered moves": lambda moves: " ".join(f"{i}.{m}" for i, m in enumerate(moves, 1)),
    "numbered and joined": lambda moves: "".join(f"{i}.{m}" for i, m in enumerate(moves, 1)),
    "bare numbers": lambda moves: " ".join(f"{i} {m}" for i, m in enumerate(moves, 1)),
}
PASSES = [None, "pa", "ps", "pass", "--"]


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(
    ("text", "discs"),
    [
        (FORCED_PASS, (8, 4)),
        (FORCED_PASS + " pass e3", (6, 7)),
        (WIPE_OUT, (13, 0)),
        (PERFECT_4, (3, 11)),
        (PERFECT_6, (16, 20)),
        (PERFECT_8, (32, 32)),
    ],
)
def test_known_games_read_in_every_spelling(spelling, text, discs):
    for word in PASSES:
        moves = [
            word if move == "pass" else move for move in re.findall("pass|[a-h][1-8]", text.lower())
        ]
        (record,) = parse_games(BOARDS, SPELLINGS[spelling](list(filter(None, moves))))
        assert record.discs() == discs


@given(
    st.sampled_from(BOARDS),
    st.integers(0, 10**6),
    st.sampled_from(list(SPELLINGS)),
    st.sampled_from(PASSES),
)
def test_any_game_reads_back_however_it_is_spelt(game, seed, spelling, word):
    record = Record(game, random_games(game, 1, 60, np.random.default_rng(seed)).history[0])
    moves = []
    for ply, name in enumerate(record.transcript().split()):
        moves += (
            [word, name] if word and ply and record.turns[ply] == record.turns[ply - 1] else [name]
        )
    assert parse_games([game], SPELLINGS[spelling](moves))[0].moves == record.moves


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("f5 d6\n\nf5 d6 a1", ["line 3", "ply 3", "'a1'", "c3 c4 c5 c6 c7"]),
        ("f5 pass d6", ["line 1", "ply 2", "pass", "f4 d6 f6"]),
        ("f5 z9", ["ply 2", "z9"]),
        ("f5 d66", ["ply 2", "d66"]),
        (WIPE_OUT + " a1", ["ply 10", "end of the game"]),
        ("% nothing\n", ["no game"]),
    ],
)
def test_a_bad_move_is_named_with_its_line_ply_and_the_legal_moves(flipq, tmp_path, text, words):
    (tmp_path / "games.txt").write_text(text)
    assert flipq("review", "greedy", "games.txt").refused("games.txt", *words)


@given(st.sampled_from(BOARDS), st.data())
def test_any_position_reads_back_in_any_letters(game, data):
    board = data.draw(st.tuples(*[st.sampled_from([1, -1, 0])] * game.squares))
    mover = data.draw(st.sampled_from([1, -1]))
    letters = {
        cell: data.draw(st.sampled_from(options))
        for cell, options in {1: "Xxb*B", -1: "OowW", 0: "-."}.items()
    }
    line = "".join(letters[cell * mover] for cell in board) + " " + letters[mover]
    (problem,) = parse_problems(
        BOARDS, line + data.draw(st.sampled_from(["", ";", "; A1:+2; % note", " % note"]))
    )
    assert (problem.game, problem.colour) == (game, mover)
    assert plain.board_of(problem.position[0], game.size) == board


@given(st.text() | st.text("abcdf13456XOpas-.;,% \n\r"))
def test_any_text_gives_a_result_or_a_one_line_message(text):
    for parse in (parse_games, parse_problems):
        message = ""
        try:
            assert parse(BOARDS, text)
        except FlipqError as error:
            message = str(error)
        assert len(message.splitlines()) <= 1


@pytest.mark.parametrize(
    ("command", "line"), [(["solve"], START_4), (["review", "greedy"], PERFECT_4)]
)
@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff{0}\r\n{0}\r\n",
        "{0}\r{0}",
        "\n  {0}  \n\n\t{0}\n\n",
        "My games\n{0}\n{0}\n",
        "% é\n{0} % one\n# two\n{0}",
        '"{0}",,\n,,\n{0}',
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(flipq, tmp_path, command, line, saved):
    (tmp_path / "clean").write_text(f"{line}\n{line}\n")
    (tmp_path / "saved").write_bytes(saved.format(line).encode())
    clean = flipq(*command, "clean", "--json").lines
    assert len(clean) == 2
    assert flipq(*command, "saved", "--json").lines == clean


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (START_4[1:], "15 squares"),
        (START_4[:16], "side to move"),
        ("Z" + START_4[1:], "'z'"),
        (START_4[:-1] + "-", "side to move"),
    ],
)
def test_a_bad_position_is_named_by_its_line_and_cause(flipq, tmp_path, line, cause):
    (tmp_path / "bad.obf").write_text(f"{START_4}\n\n{line}\n")
    ran = flipq("solve", "bad.obf")
    assert ran.refused("bad.obf", "line 3", cause)
    assert not ran.out


def test_a_file_that_is_too_large_or_not_text_is_refused(flipq, tmp_path):
    (tmp_path / "large").write_bytes(b"\n" * (textfile.MAX_BYTES + 1))
    (tmp_path / "wide").write_text(START_4, encoding="utf-16")
    assert flipq("solve", "large").refused("16 MB")
    assert flipq("solve", "wide").refused("UTF-8")
