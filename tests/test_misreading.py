"""No file is read as other games without a word, and none takes more than linear time."""

import csv
import io
import re
import struct
from pathlib import Path

import numpy as np
import pytest
from support import PERFECT_4, ROOT, WIPE_OUT

from flipq.rl import FlipqError, train
from flipq.rl.games import othello_boards
from flipq.rl.games.boards import random_games
from flipq.rl.records.entry import BadGame, Entry
from flipq.rl.records.reading import load_games, read_game, read_games
from flipq.rl.records.record import Record, Start
from flipq.rl.records.writing import games_text

BOARDS = othello_boards()
SAMPLES = ROOT.parent / "shared" / "games"
AFTER_F5 = "-" * 27 + "OX" + "-" * 6 + "XXX" + "-" * 26


def games_in(text):
    return [
        str(game) if isinstance(game, BadGame) else game.record.text().replace(" ", "")
        for game in read_games(text, BOARDS)
    ]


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


@pytest.mark.parametrize("quoted", ["", '"'])
def test_an_unclosed_quote_costs_one_row_of_a_thousand(quoted):
    rows = [f"{quoted}Ann{quoted},f5d6"] * 999
    bad, *good = games_in("\n".join(["black,moves", '"Bob,f5f6', *rows]))
    assert bad == "game 1, line 2: a quotation mark in it is never closed."
    assert good == ["f5d6"] * 999


def test_a_table_without_moves_is_named():
    with pytest.raises(FlipqError, match=r"no column of moves.*id, winner, score"):
        read_games("id,winner,score\n1,1,37\n2,0,32", BOARDS)


def test_wthor_takes_the_shorter_names_of_its_lists_and_marks_xot(tmp_path):
    moves = bytes(10 * int(row) + ord(column) - 96 for column, row in WIPE_OUT.split())
    header = struct.pack("<4BIHH4B", 20, 5, 10, 8, 2, 0, 2020, 8, 0, 24, 0)
    games = [struct.pack("<3H2B60s", event, 0, 0, 64, 32, moves) for event in (0, 1)]
    (tmp_path / "a.wtb").write_bytes(header + b"".join(games))
    (tmp_path / "WTH.JOU").write_bytes(struct.pack("16x20s", b"Ann"))
    (tmp_path / "WTH.TRN").write_bytes(struct.pack("16x26s26s", b"Paris", b"Online (XOT)"))
    entries = load_games(tmp_path / "a.wtb", BOARDS)
    assert [(each.black, each.opening) for each in entries] == [("Ann", 0), ("Ann", 8)]


def test_saved_ggf_has_only_what_nboard_reads():
    record = read_game(PERFECT_4, BOARDS).record
    results = ["", "9-7", "1/2-1/2", "0-1"]
    text = games_text([Entry(record.before(4), "A", "B", r, opening=2) for r in results], ".ggf")
    known = {"GM", "PC", "DT", "PB", "PW", "RE", "TY", "BO", "CO", "B", "W"}
    assert set(re.findall(r"(\w+)\[", text)) <= known
    assert re.findall(r"RE\[(.*?)\]", text) == ["?", "+2.000", "+0.000", "-16.000:r"]
    assert read_game("(;GM[Othello]OP[1]B[f5]W[d6];)", BOARDS).opening == 1  # an older file


OPEN_CENTRE = "-" * 18 + "OX------XO" + "-" * 36 + " X"  # 6x6's start, on the 8x8 board


@pytest.mark.parametrize(
    "command", ["analyze pretrained", "analyze search:2:pretrained", "review --fast"]
)
def test_an_empty_centre_is_not_taken_for_another_board(flipq, command):
    Path("odd.obf").write_text(f"{AFTER_F5} O\n{OPEN_CENTRE} c2 b2\n")
    assert len(flipq(*command.split(), "odd.obf", "--json").lines) == 2


def test_training_can_start_from_an_empty_centre(tmp_path):
    (tmp_path / "odd.obf").write_text(OPEN_CENTRE)
    settings = {"agent": "tabular", "eval_opponent": "none", "eval_every": 0}
    train(tmp_path / "run", starts=tmp_path / "odd.obf", games=4, **settings)
    train(tmp_path / "run", resume=True, games=8)


def valid_files():
    """The same four games in each format. The third starts from a position, where that can be."""
    game = BOARDS[0]
    histories = random_games(game, 4, 60, np.random.default_rng(3)).history
    records = [Record(game, moves[:n]) for moves, n in zip(histories, (9, 2, 14, 5), strict=True)]
    whole = records[2]
    later = Record(game, whole.moves[10:], Start(whole.positions[10], whole.turns[10]))
    entries = [Entry(record, "Ann", "Bob") for record in (*records[:2], later, records[3])]
    lines = [record.transcript() for record in records]
    table = io.StringIO()
    csv.writer(table).writerows([("id", "moves", "black"), *((1, x, "Lee, Ann") for x in lines)])
    return {
        "transcripts": games_text(entries, ".txt"),
        "joined": "\n".join(line.replace(" ", "") for line in lines),
        "labelled": "My games\n" + "\n".join(f"Game: {line}" for line in lines),
        "named": "\n".join(f"{line.replace(' ', '')}  Tiger" for line in lines),
        "pgn": games_text(entries, ".pgn"),
        "ggf": games_text(entries, ".ggf"),
        "csv": table.getvalue(),
        "csv, moves last": "id,moves\n" + "".join(f"7,{x.replace(' ', '')}\n" for x in lines),
    }


def in_full(text):
    """Each game's start and moves; or its line, if it is bad or has a note."""
    return [
        f"line {game.line}"
        if isinstance(game, BadGame) or game.notes
        else game.record.before(0).board_line() + game.record.transcript()
        for game in read_games(text, BOARDS)
    ]


def one_edit_apart(first, second):
    """Whether one game is the other with a move or a square of its start changed."""
    changed = sum(a != b for a, b in zip(first, second, strict=False))
    return len(first) == len(second) and changed <= 2


@pytest.mark.parametrize("kind", valid_files())
def test_after_any_one_edit_the_games_are_the_same_or_the_edited_or_the_place_is_named(
    kind, caplog
):
    text, rng = valid_files()[kind], np.random.default_rng(0)
    clean, letters = in_full(text), 'ax5 \n,;:"[]{}().-+*/ｆ%#'  # noqa: RUF001
    misread = []
    for _ in range(600):
        at, removed = rng.integers(len(text)), rng.integers(2)
        added = rng.choice([*letters, *[""] * 6 * removed])
        edited = text[:at] + added + text[at + removed :]
        caplog.clear()
        try:
            games = in_full(edited)
        except FlipqError as error:
            games = [f"game 1, {error}"]
        if any("line " in game for game in [*games, caplog.text]):
            continue
        # A comment may cut a game short or out, and a new line or a `*` may end one. A
        # square that has lost its letter is a move's number.
        cuts = added in ("%", "#", "\n") or (added in (";", "*") and kind in ("pgn", "transcripts"))
        cuts |= bool(removed and added in ' ,;".-[]' and re.match("[a-h][1-8] ", text[at:]))
        missing = [game for game in clean if game not in games]
        new = [game for game in games if game not in clean]
        as_edited = len(new) == len(missing) and all(map(one_edit_apart, new, missing))
        if len(missing) > 1 or not (cuts or as_edited):
            misread.append(edited[max(at - 20, 0) : at + 20])
    assert misread == []


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the real samples are not in ../shared/games")
@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.[pgct][gsx]?")), ids=lambda path: path.name)
def test_the_real_samples_read_alike_however_they_are_saved(path, caplog):
    text = "".join(path.read_text("utf-8").splitlines(keepends=True)[:105])
    clean = games_in(text)
    delimited = [text.replace(",", each) for each in ";\t|"] if path.suffix == ".csv" else []
    for saved in [
        text.replace("\n", "\r\n"),
        text.replace("\n", "\r"),
        text.upper(),
        text.lower(),
        *delimited,
    ]:
        assert games_in(saved) == clean
    assert not caplog.text
