"""Transcripts, OBF and diagrams, as people really write them."""

import re

import numpy as np
import plain
import pytest
from helpers import (
    AFTER_F5,
    BOARDS,
    FORCED_PASS,
    PERFECT_4,
    PERFECT_6,
    PERFECT_8,
    WIPE_OUT,
    games_in,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from flipq.rl import FlipqError
from flipq.rl.games.boards import random_games
from flipq.rl.records import textfile
from flipq.rl.records.files import parse_games, read_game, read_positions
from flipq.rl.records.record import BadGame, Record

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
        entry = read_game(SPELLINGS[spelling](list(filter(None, moves))), BOARDS)
        assert entry.record.discs() == discs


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
    assert read_game(SPELLINGS[spelling](moves), [game]).record.moves == record.moves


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
    (problem,) = read_positions(
        line + data.draw(st.sampled_from(["", ";", "; A1:+2; % note", " % note"])), BOARDS
    )
    assert (problem.game, problem.colour) == (game, mover)
    assert plain.board_of(problem.position[0], game.size) == board


PIECES = [
    *("f5", "d6", "c3", "d", "6", "1.", "pass", "--", "47-17", "X", "O", "-OX-", "----", START_4),
    *(" ", "\n", "\n", "\r", ",", ";", ":", '"', "%", "(", ")", "{", "}", "[", "]", "\x1b", "²"),
    *("moves", "title", "to move", '[Black "', '[FEN "', '"]', "(;GM[Othello]", ";)", "B[", "BO["),
]


@settings(max_examples=600)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=25).map("".join) | st.binary())
def test_any_content_gives_games_or_one_line_messages(content):
    try:
        messages = [str(bad) for bad in parse_games(content, BOARDS) if isinstance(bad, BadGame)]
        assert read_positions(content, BOARDS)
    except FlipqError as error:
        messages = [str(error)]
    assert all(message.isprintable() for message in messages)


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


WHOLE = "".join(re.findall("[A-H][1-8]", PERFECT_8)).lower()


@pytest.mark.parametrize("spelling", ["spaces", "joined", "numbered pairs", "commas"])
def test_games_wrapped_at_any_width_read_as_the_same_games(spelling):
    history = random_games(BOARDS[0], 12, 60, np.random.default_rng(1)).history
    for width, pair in zip([2, 3, 7, 25, 39, 80], history.reshape(6, 2, -1), strict=True):
        games = [Record(BOARDS[0], moves).transcript().split() for moves in pair]
        lines = [SPELLINGS[spelling](game) + " 47-17" * (width > 30) for game in games]
        cut = [line[at : at + width] for line in lines for at in range(0, len(line), width)]
        assert games_in("\n".join(cut)) == ["".join(game) for game in games], width


@pytest.mark.parametrize(
    ("text", "games"),
    [
        ("F5 openings\nBy Ann, 2024-05-01\n=====\nf5 d6\nf5 f6", ["f5d6", "f5f6"]),
        ("Game 1\nf5 d6\n\nGame 2\nd3 c3", ["f5d6", "d3c3"]),
        ("Group A\n1. f5 d6\n2. c3 d3", ["f5d6c3d3"]),
        ("Tiger: f5 d6 c3 d3 c4\nTranscript: e6", ["f5d6c3d3c4", "e6"]),
        ("f5 d6 c3\nd3", ["f5d6c3", "d3"]),  # each line is a game by itself
        ("f5 d6 c3\nd3\nc5", ["f5d6c3d3c5"]),
        ("f5\n\nd6\n\nc3\n\nd3\n\nc4", ["f5d6c3d3c4"]),
        ("1. f5 {the usual} d6!? 2. c3 *", ["f5d6c3"]),
        ("f5 d6 White resigns", ["f5d6"]),
        ("My games, moves\nf5,d6,c3\nf5 d6, c3 d3", ["f5d6c3", "f5d6c3d3"]),
        (f"{AFTER_F5} O d6 c3", [f"{AFTER_F5}Od6c3"]),
        (f"{AFTER_F5} O;\nd6\nc3\nf5 f6", [f"{AFTER_F5}Od6c3", "f5f6"]),
        (f"Puzzle 1: {AFTER_F5}O1.d6", [f"{AFTER_F5}Od6"]),
        (f"{AFTER_F5} O\nd3 c3", [f"{AFTER_F5}O", "d3c3"]),
        ("XO-------------- O -- c1", ["XO--------------Oc1"]),
    ],
)
def test_titles_labels_and_boards_are_told_from_moves(text, games):
    assert games_in(text) == games


@pytest.mark.parametrize(
    ("ending", "result", "fits"),
    [
        (" 32-32", "32-32", True),
        ("32-32", "32-32", True),
        ("\n(32 – 32)", "32-32", True),
        (" ½-½", "1/2-1/2", True),
        (" 47:17", "47-17", False),
        (" 1-0", "1-0", False),
        ("\nResult: 31-33", "31-33", False),
    ],
)
def test_a_result_after_the_moves_is_kept_and_checked(ending, result, fits):
    entry = read_game(f"Black: Ann\nWhite: Bob\nClub night\n{WHOLE}{ending}", BOARDS)
    assert (entry.black, entry.white, entry.title) == ("Ann", "Bob", "Club night")
    assert (len(entry.record.moves), entry.result, not entry.notes) == (60, result, fits)


def test_a_typo_in_a_wrapped_game_costs_that_game_alone():
    spoilt = WHOLE.replace("c5", "a8", 1)
    lines = [WHOLE, spoilt[:20], spoilt[20:60], spoilt[60:], "a1d6c4", "f5d6"]
    first, second, third, fourth = games_in("\n".join(lines))
    assert (first, fourth) == (WHOLE, "f5d6")
    assert second.startswith("game 2, line 3, ply 12: 'a8'")
    assert third.startswith("game 3, line 5, ply 1: 'a1'")


EDAX = """\
  A B C D E F G H
1 - - - - - - - - 1
2 - - - - - - - - 2 O to move
3 - - - - - - - - 3
4 - - - O * . - - 4 *: discs =  4    moves =  3
5 - - - * * * - - 5 O: discs =  1    moves =  3
6 - - - . - . - - 6  empties = 59      ply =  2
7 - - - - - - - - 7
8 - - - - - - - - 8
  A B C D E F G H
"""
ROWS = "\n".join(re.findall(".{8}", AFTER_F5))
RULE = "\n+---+---+\n"


@pytest.mark.parametrize(
    "text",
    [
        EDAX,
        f"{ROWS}\nO",
        f"{ROWS} O",
        f"White to move\n{ROWS}",
        f"Puzzle\n{ROWS.lower()}\n\nto move: white",
        ROWS.translate(str.maketrans("XO-", "BW.")) + "\nWhite's turn",
        " ".join(ROWS.translate(str.maketrans("XO-", "●○·"))) + "\n○ to play",
        RULE.join(f"|{'|'.join(row)}|".replace("-", " ") for row in ROWS.split()) + "\nO",
        "f5",
        f"{'-' * 27}OX{'-' * 6}XO{'-' * 27} X f5",
    ],
)
def test_a_position_may_be_a_diagram_or_a_list_of_moves(text, caplog):
    (line,) = read_positions(f"{AFTER_F5} O", BOARDS)
    for problem in (both := read_positions(f"{text}\n{text}", BOARDS)):
        assert (problem.colour, problem.position.tolist()) == (-1, line.position.tolist())
    assert (len(both), caplog.text) == (2, "")


def test_a_diagram_without_a_mover_takes_it_from_the_moves_or_says_that_it_guessed(caplog):
    assert read_positions(ROWS, BOARDS)[0].colour == -1
    assert "by the count of discs it is White" in caplog.text
    entry = read_game(f"{ROWS}\nc3", BOARDS)  # only Black can play there
    assert (entry.record.start.colour, entry.notes) == (1, ())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ROWS[9:], "7 rows of 8"),
        (ROWS[:-1], "row 8 of the diagram has 7"),
        (f"{ROWS}\n--X-----", "9 rows"),
    ],
)
def test_a_damaged_diagram_is_named(text, cause):
    with pytest.raises(FlipqError, match=cause):
        read_positions(text, BOARDS)


def test_the_boards_that_flipq_draws_read_back(flipq):
    drawn = flipq("analyze", "greedy", "-", stdin="f5").out
    assert games_in(drawn) == [f"{AFTER_F5}O"]
    screen = flipq("play", "naive", "--colour", "white", stdin="q\n").out
    assert games_in(screen) == ["d3"]
    board = screen[screen.index("   a  b") : screen.index("Transcript")]
    assert read_game(board, BOARDS).record.cells() == read_game("d3", BOARDS).record.cells()


def test_a_file_that_is_too_large_or_not_text_is_refused(flipq, tmp_path):
    (tmp_path / "large").write_bytes(b"\n" * (textfile.MAX_BYTES + 1))
    (tmp_path / "binary").write_bytes(bytes(range(256)))
    assert flipq("solve", "large").refused("16 MB")
    assert flipq("solve", "binary").refused("binary.", "UTF-8")


@pytest.mark.parametrize(
    ("text", "games"),
    [
        ("f5d6\nｆ５ｆ６ｅ６\nd3c3", ["f5d6", "f5f6e6", "d3c3"]),  # noqa: RUF001
        ("棋譜：f5d6\n例:F5、F6", ["f5d6", "f5f6"]),  # noqa: RUF001
        ('[Black "A"]\n１．Ｆ５　Ｄ６', ["f5d6"]),  # noqa: RUF001
        (f"{AFTER_F5} O;F4E3F6", [f"{AFTER_F5}Of4e3f6"]),
        (f"{AFTER_F5} O;D6\n{AFTER_F5} O; D6C3", [f"{AFTER_F5}Od6", f"{AFTER_F5}Od6c3"]),
        (f"{AFTER_F5} O;D6:+0;F4:-2;\n{AFTER_F5} O; d6 or f4", [f"{AFTER_F5}O"] * 2),
        (
            "\n".join(f"{AFTER_F5} O{s}" for s in (" +12", " -4", "\t0", ",-2.5;")),
            [f"{AFTER_F5}O"] * 4,
        ),
        ("f5d6c3d3c4  Tiger\nF5 F6 - No-Kung\nf5f4\t平行", ["f5d6c3d3c4", "f5f6", "f5f4"]),
        ("+f5-d6+c3: +00 10\n+d3-c3: -12 10", ["f5d6c3", "d3c3"]),
        ("['F5', 'D6']\n['d3']", ["f5d6", "d3"]),
        ('["F5", "D6"]', ["f5d6"]),
        ("#1 f5d6\nGame #2: d3c3 # short\n# 3 f5f6", ["f5d6", "d3c3"]),
        ("id,moves\n#2,f5d6\n%,f5f6\n# a note, on ids\n4,d3c3", ["f5d6", "f5f6", "d3c3"]),
        ("#,moves\n1,f5d6", ["f5d6"]),
        (f'note,moves\n"{"word " * 28_000}",f5d6\n"two\nlines",f5f6', ["f5d6", "f5f6"]),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_these_are_read(text, games, caplog):
    assert games_in(text) == games
    assert not caplog.text


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Tigerf5d6c3", "tigerf5d6c3"),
        ("We played f5 d6 and went home for dinner", "'we'"),
        ("с4е3", "ply 1"),  # noqa: RUF001 - Cyrillic letters
        ("5f 6d 3c", "ply 1"),
        ("37 43 18 19", "list of numbers"),
        ("[37, 43, 18]", "list of numbers"),
        ("f5 d6 c Tiger", "ply 3"),
        ("f5 d6 {unclosed", "never closed"),
        (f"{AFTER_F5} O;F4E3Z6", "ply 3"),
    ],
)
def test_a_line_that_could_be_moves_is_never_a_title(line, cause):
    before, bad, after = games_in(f"d3c3 1-0\n{line}\nf5f6")
    assert (before, after, bad[:14]) == ("d3c3", "f5f6", "game 2, line 2")
    assert cause in bad


def test_a_title_that_names_a_square_is_pointed_out(caplog):
    assert games_in("Round1\nF5 openings\nf5d6") == ["f5d6"]
    assert caplog.messages == ["line 2: 'F5 openings' is taken for a title, not for f5."]


@pytest.mark.parametrize("head", ["", '[Event "a"]\n'])
def test_a_comment_that_is_never_closed_spoils_its_game(head):
    assert "never closed" in games_in(f"{head}1. f5 d6 {{unclosed 2. c3 d3\n3. c4 f4")[0]
