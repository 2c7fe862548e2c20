"""PGN, GGF, WTHOR and CSV: as sites write them, and as flipq does."""

import csv
import gzip
import io
import re
import struct

import numpy as np
import pytest
from helpers import (
    BOARDS,
    FORCED_PASS,
    PERFECT_4,
    PERFECT_8,
    ROOT,
    SAMPLES,
    WIPE_OUT,
    games_in,
    needs_samples,
)

from flipq.rl import FlipqError, make_game, read_games
from flipq.rl.games.boards import random_games
from flipq.rl.records import ggf
from flipq.rl.records.files import (
    game_texts,
    load_games,
    load_openings,
    parse_games,
    read_game,
    save_games,
)
from flipq.rl.records.record import BadGame, Entry, Record, Start

START = "8 " + "-" * 27 + "O*------*O" + "-" * 27 + " *"
JOINED = WIPE_OUT.replace(" ", "")


def games_text(entries, ending):
    return "".join(game_texts(entries, ending))


def summary(content):
    return [
        str(e) if isinstance(e, BadGame) else (e.black, e.white, e.result, e.record.transcript())
        for e in parse_games(content, BOARDS)
    ]


@pytest.mark.parametrize(
    "text",
    [
        '[Black "Ann"]\n[White "Bob"]\n[Result "64-0"]\n'
        "1. E6 F4\n2. E3 F6\n3. G5 D6\n4. E7 F5\n5. C5",
        '[White "Bob"] [Black "Ann"]\r\n\r\n'
        "1. e6 f4 3. e3 f6 5. g5\r\nd6 7.\r\ne7 f\r\n5 9. c5 64-0",
        'Club games\n[black "Ann"]\n[white "Bob"]\n[Date "2020.??.??"]\n[Date "2020.0.0"]\n'
        '[Result "64-0"]\n\n1. e6 {a\nb2 (c3} f4! (1... d6 (1... f6) 2. c5) 2. e3 $1 ; or g4\n'
        "2... f6 3. g5 d6?? 4. e7 f5 5. c5 -- --\n{Ann wins 64-0} 1-0",
        f'\ufeff[Black “Ann”]\n[White Bob]\n[Result "64:0"]\n{JOINED}',
    ],
)
def test_pgn_in_each_site_s_manner(text):
    assert summary(f"{text}\n{text}\n".encode()) == [("Ann", "Bob", "64-0", WIPE_OUT)] * 2


def test_edax_s_fen_counts_rows_from_the_bottom():
    entry = read_game('[FEN "8/8/8/3ppp2/3Pp3/8/8/8 w - - 0 1"]\n1. d6 *', BOARDS)
    assert entry.record.cells() == read_game("f5 d6", BOARDS).record.cells()


def test_bad_pgn_games_are_named_beside_the_good():
    games = [
        '[Event "a"]\n1. f5 d6\n2. a1',
        '[Event "b"]\n[Variant "xot"]\n' + PERFECT_8,
        '[Event "c"]\n1. e4 e5 2. Nf3 Nc6 1-0',
        '[Event "d"]\n[Variant "anti"]\n1. f5',
        '[Event "e"]\n1. f5 (d3',
        '[Event "f"]\n1. f5 {d3',
        '[Event "g"]\n[Black "no moves"]',
        '[Event "h"]\n1. f5 {fine}',
    ]
    illegal, xot, chess, anti, bracket, brace, empty, last = parse_games("\n".join(games), BOARDS)
    assert str(illegal).startswith("game 1, line 3, ply 3: 'a1' is not a legal move for Black")
    assert (xot.opening, xot.record.discs()) == (8, (32, 32))
    for bad, word in [(chess, "chess"), (anti, "anti"), (bracket, "bracket"), (brace, "{")]:
        assert word in bad.cause
    assert (empty.record.moves, last.number, last.event) == ([], 8, "h")


def test_ggf_with_counts_evaluations_passes_and_komi():
    moves = "B[d3/0.5/1]W[C3//2]B[b3]W[b2]B[f5]W[a3]B[a1]W[c1]B[PA//1]\nW[e3]"
    wiped = "".join(f"{'BW'[ply % 2]}[{move}]" for ply, move in enumerate(WIPE_OUT.split()))
    text = (
        f"2 (;GM[Othello]PB[Ann [NL]]PW[B;)b]TY[s8]RE[-64.00:r]BO[{START}]{moves};)"
        f"(;GM[Othello]TY[8k]KB[f5/2]KW[f5/1]KM[1.5]RE[+62.50]BO[{START}]{wiped};)\n"
        "(;GM[Othello]RE[?]BO[4 ---- -O*- -*O- ---- O]W[c1];)"
    )
    resigned, komi, small = parse_games(text, BOARDS)
    assert (resigned.black, resigned.white) == ("Ann [NL]", "B;)b")
    assert resigned.record.transcript() == f"{FORCED_PASS} e3"
    assert "resignation" in resigned.result
    assert (komi.record.margin(), len(komi.notes), "komi" in komi.notes[0]) == (64, 1, True)
    assert (small.record.text(), small.result, small.line) == ("-----OX--XO----- O c1", "", 3)


@pytest.mark.parametrize(
    ("game", "cause"),
    [
        (f"(;GM[Othello]TY[8a]BO[{START}]B[f5];)", "anti-Othello"),
        (f"(;GM[Othello]TY[88]BO[10 {'-' * 100} *];)", "octagonal"),
        (f"(;GM[Othello]TY[10]BO[10 {'-' * 100} *];)", "10x10"),
        ("(;GM[Amazons]B[a1];)", "Amazons"),
        (f"(;GM[Othello]BO[{START}]W[f5];)", "written as White's"),
        (f"(;GM[Othello]BO[{START}]B[f5]W[PA]B[d6];)", "ply 2: 'pass'"),
        (f"(;GM[Othello]BO[{START[:-3]} *];)", "63 squares"),
        (f"(;GM[Othello]BO[{START}]B[f5]W[d", "cut short"),
        ("f5 d6 c3", "outside"),
    ],
)
def test_a_bad_or_unsupported_ggf_game_is_named_beside_the_good(game, cause):
    good = "(;GM[Othello]B[f5];)"
    before, bad, after = summary(f"{good}\n{game}\n{good}\n")
    assert before == after == ("", "", "", "f5")
    assert bad.startswith("game 2, line 2")
    assert cause in bad


def archive(*games, count=None, board=8, puzzles=0):
    count = len(games) if count is None else count
    content = struct.pack("<4BIHH4B", 20, 5, 10, 8, count, 0, 1984, board, puzzles, 24, 0)
    for discs, text in games:
        moves = [10 * int(row) + ord(column) - 96 for column, row in text.split()]
        content += struct.pack("<3H2B60s", 0, 1, 0, discs, 32, bytes(moves))
    return content


def test_wthor_games_take_their_names_from_the_files_beside_them(tmp_path):
    path = tmp_path / "games.dat"
    path.write_bytes(
        archive((64, WIPE_OUT), (40, f"{FORCED_PASS} e3"), (0, "f5 i9"), count=5) + b"\1"
    )
    whole, early, spoilt, missing = load_games(path, BOARDS)
    assert (whole.black, whole.result, whole.date, whole.notes) == ("player 1", "64-0", "1984", ())
    assert (early.record.discs(), "stop before" in early.notes[0]) == ((6, 7), True)
    assert str(spoilt).startswith("game 3: ply 2: 'byte-99'")
    assert "3 of its 5 games" in missing.cause
    names = struct.pack("16x20s20s", b"Bob", "Anaïs".encode("latin-1"))
    (tmp_path / "WTHOR.JOU").write_bytes(names)
    (tmp_path / "wthor.trn").write_bytes(struct.pack("16x26s", b"Paris"))
    whole = load_games(path, BOARDS)[0]
    assert (whole.black, whole.white, whole.event) == ("Anaïs", "Bob", "Paris")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"eOthello_game_id,winner,game_moves\n7,1,{JOINED}", ("", "", "Black won")),
        (f"sep=;\nMy games;;\n\nMoves;Winner;\n;;\n{JOINED};1,0;", ("", "", "Black won")),
        (f"1056798,1,{JOINED}", ("", "", "")),
        (f"```\n| Black | moves |\n|---|---|\n| Ann | {JOINED} |\n```", ("Ann", "", "")),
        (f"id,game\n1,{JOINED}\nid,game", ("", "", "")),
        (f"id,who,partie\n1,Ann,{JOINED}", ("", "", "")),
        (f'id,moves\n1,"{WIPE_OUT.split()}"', ("", "", "")),
        (f'Black,White,Result,Moves\n"Ann, #1",Bob,1-0,"{WIPE_OUT}"', ("Ann, #1", "Bob", "1-0")),
        (
            "opening\tnum_moves\tblackPlayerName\twhitePlayerName\tblackScore\ttranscript\n"
            f"e6f4\t9\tAnn\tBob\t64\t{JOINED}",
            ("Ann", "Bob", "64-0"),
        ),
    ],
)
def test_a_table_s_column_of_moves_is_found(text, expected):
    assert summary(text) == [(*expected, WIPE_OUT)]


def test_bad_rows_are_named_beside_the_good():
    typo, empty, good = summary("id,winner,moves\n1,1,f5d6zz\n2,0,\n3,-1,f5d6\n")
    assert typo.startswith("game 1, line 2, ply 3: 'zz'")
    assert empty == "game 2, line 3: its column of moves is empty."
    assert good == ("", "", "White won", "f5 d6")


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"(;FF[4]GM[2]SZ[8];B[fe];W[df])", "SGF"),
        (b'{"moves": "f5d6"}', "JSON"),
        (b"<html><body>f5d6</body></html>", "HTML"),
        (gzip.compress(b"f5d6"), "compressed"),
        (b"PK\x03\x04\0", "workbook"),
        (b"\x89PNG\r\n", "image"),
        (archive((0, "f5"), board=10), "10x10"),
        (archive((0, "f5"), puzzles=1), "puzzles"),
        (struct.pack("<4BIHH4B20s", 20, 5, 1, 1, 0, 1, 0, 0, 0, 0, 0, b"Ann"), "list of names"),
        (b"Dear Ann,\nthank you.", "neither moves nor a board"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_that_is_not_read_is_named(content, name):
    with pytest.raises(FlipqError, match=name):
        parse_games(content, BOARDS)


@pytest.mark.parametrize("ending", [".pgn", ".GGF", ".txt"])
@pytest.mark.parametrize(
    "game",
    [*BOARDS, make_game("tictactoe"), make_game(f"{ROOT}/examples/connect4.py:ConnectFour")],
    ids=str,
)
def test_saved_games_read_back_whole(game, ending, tmp_path):
    entries = []
    for moves in random_games(game, 6, game.squares, np.random.default_rng(0)).history:
        whole = Record(game, moves)
        later = Record(game, whole.moves[3:], Start(whole.positions[3], whole.turns[3]))
        entries += [Entry(record, "Ann", "Bob", opening=2) for record in (whole, later)]
        entries.append(Entry(whole.before(4), "Ann", "Bob", "0-1", opening=2))
    save_games(tmp_path / f"games{ending}", entries)
    boards = BOARDS if game in BOARDS else [game]
    for saved, read in zip(entries, load_games(tmp_path / f"games{ending}", boards), strict=True):
        assert (read.record.game, read.record.text()) == (game, saved.record.text())
        if ending != ".txt":
            assert (read.black, read.white, read.opening) == ("Ann", "Bob", 2)
            assert read.result
            assert bool(read.notes) == bool(saved.result)


def test_what_is_written_has_passes_and_the_tournament_score():
    passing, wiped = (read_game(text, BOARDS) for text in (FORCED_PASS, WIPE_OUT))
    assert ggf.game_text(passing).endswith("B[A1]W[C1]B[PA];)")
    assert "RE[+64.000]" in ggf.game_text(wiped)
    assert "4. a1 c1 5. -- *" in games_text([passing], ".pgn")
    assert '[Result "64-0"]' in games_text([wiped], ".pgn")


def test_names_stay_text_when_read_and_when_written():
    name = 'A"]\n[Result "0-1"] \\ {x;) \x1b[2J\x1b]0;\x07\x9b\u202e'
    entry = Entry(read_game(PERFECT_4, BOARDS).record, name, "Bob")
    as_pgn, as_ggf = (read_game(games_text([entry], end), BOARDS) for end in (".pgn", ".ggf"))
    assert (as_pgn.black, as_pgn.result) == ('A"] [Result "0-1"] \\ {x;) ]0;', "3-13")
    assert (as_ggf.black, as_ggf.white) == ('A") (Result "0-1") \\ {x,) )0,', "Bob")
    assert read_game('[Black "\x1b[31mAnn\x07"]\nf5', BOARDS).black == "Ann"


def test_openings_are_unfinished_games_from_the_usual_start(tmp_path):
    path, game = tmp_path / "openings.txt", make_game(board=4)
    path.write_text(f"b1 a1\n{PERFECT_4}\nb1 b1\n-----OX--XO----- O c1\n")
    openings, bad = load_openings(path, game)
    assert (openings, [entry.number for entry in bad]) == ([[1, 0]], [2, 3, 4])
    assert load_openings(path, game, plies=1)[0] == [[1], [1]]


@needs_samples
@pytest.mark.parametrize(
    ("name", "games", "discs", "stop_early"),
    [
        ("wthor-1984.wtb", 300, (9495, 9561), [35, 229, 237, 268, 279, 291, 299]),
        ("tournament-1995.pgn", 120, (3971, 3609), [5, 12, 14, 28, 45, 69]),
        ("playok.pgn", 1, (47, 17), []),
        ("flyordie.pgn", 1, (22, 36), [1]),
        ("ggs.ggf", 6, (192, 192), []),
        ("ggs-variants.ggf", 2, (26, 54), []),
        ("kaggle.csv", 300, (9871, 9254), []),
        ("xot.txt", 500, (2763, 3237), []),
    ],
)
def test_real_games_replay_to_their_recorded_results(name, games, discs, stop_early):
    entries = list(load_games(SAMPLES / name, BOARDS))
    assert len(entries) == games
    assert tuple(np.sum([entry.record.discs() for entry in entries], axis=0)) == discs
    assert all(entry.result for entry in entries) or name == "xot.txt"
    noted = {e.number: note for e in entries for note in e.notes if "komi" not in note}
    assert list(noted) == stop_early
    assert all("stop before" in note for note in noted.values())


@pytest.mark.parametrize("quoted", ["", '"'])
def test_an_unclosed_quote_costs_one_row_of_a_thousand(quoted):
    rows = [f"{quoted}Ann{quoted},f5d6"] * 999
    bad, *good = games_in("\n".join(["black,moves", '"Bob,f5f6', *rows]))
    assert bad == "game 1, line 2: a quotation mark in it is never closed."
    assert good == ["f5d6"] * 999


def test_a_table_without_moves_is_named():
    with pytest.raises(FlipqError, match=r"no column of moves.*id, winner, score"):
        parse_games("id,winner,score\n1,1,37\n2,0,32", BOARDS)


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
        for game in parse_games(text, BOARDS)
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


def test_a_ggf_move_that_is_never_closed_is_not_dropped_in_silence():
    assert in_full("(;GM[Othello]B[F5]W[F4[;)\n(;GM[Othello]B[F5];)")[0] == "line 1"


@needs_samples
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


def test_the_public_reader(tmp_path, caplog):
    (file := tmp_path / "games.txt").write_text(f"Black: Ann\n{PERFECT_4}\n\nb1 d4 c1\n")
    with pytest.raises(FlipqError, match="game 2, line 4"):
        read_games(file)
    (entry,) = read_games(file, skip_bad=True)
    assert (entry.black, entry.record.game.size, entry.record.margin()) == ("Ann", 4, -10)
    assert "game 2" in caplog.text
