"""Games as other programs lay them out and encode them, and whose games they are."""

import textwrap
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from helpers import BOARDS, PERFECT_8, WIPE_OUT, games_in

from flipq.rl import make_game
from flipq.rl.games.boards import random_games
from flipq.rl.records.files import parse_games, read_game
from flipq.rl.records.record import Record
from flipq.rl.records.textfile import printable

FIRST, SECOND = WIPE_OUT.replace(" ", ""), PERFECT_8.lower()
SENSEI = "{}\nRound: 1\nBlack: {}\nWhite: {}\nTournament: Open\nYear: 2024\n"
SENSEI += "Black disks: {}\nWhite disks: {}\nNotes: \n"
NAMES = "Black: Ann\nWhite: Bob", "Black: Cid\nWhite: Dee"
ANN, CID = SENSEI.format(FIRST, "Ann", "Bob", 64, 0), SENSEI.format(SECOND, "Cid", "Dee", 32, 32)


@pytest.mark.parametrize(
    "text",
    [
        ANN + CID,
        ANN + "\n" + CID,
        f"Club night\n{FIRST}\n{NAMES[0]}\nResult: 64-0\n{SECOND}\n{NAMES[1]}\nResult: 32-32",
        f"{NAMES[0]}\n{FIRST}\nResult: 64-0\n{NAMES[1]}\n{SECOND}\nResult: 32-32",
        f"{NAMES[0]}\nResult: 64-0\n{FIRST}\n{NAMES[1]}\nResult: 32-32\n{SECOND}",
        f"{NAMES[0]}\n\n{FIRST} 64-0\n\n{NAMES[1]}\n\n{SECOND} 32-32",
        f"{ANN}\n{NAMES[1]}\n{SECOND} 32-32",
    ],
)
def test_names_and_results_stay_with_their_own_game(text):
    found = [
        (game.black, game.white, game.result, game.notes) for game in parse_games(text, BOARDS)
    ]
    assert found == [("Ann", "Bob", "64-0", ()), ("Cid", "Dee", "32-32", ())]


def test_a_game_without_names_gets_none():
    assert [game.black for game in parse_games(f"{ANN}{SECOND}", BOARDS)] == ["Ann", ""]
    assert [game.black for game in parse_games(f"{SECOND}\n{ANN}", BOARDS)] == ["", "Ann"]
    assert [game.black for game in parse_games(f"{FIRST}\nBlack: Cid\n{SECOND}", BOARDS)] == [
        "",
        "Cid",
    ]


def numbered(moves, form="{}. {}"):
    pairs = (" ".join(moves[at : at + 2]) for at in range(0, len(moves), 2))
    return "\n".join(form.format(number, pair.upper()) for number, pair in enumerate(pairs, 1))


def random_transcripts(count):
    game = make_game()
    boards = random_games(game, count, 60, np.random.default_rng(0))
    return [Record(game, moves).transcript().split() for moves in boards.history]


@pytest.mark.parametrize("form", ["{}. {}", "{}) {}", "{} {}"])
def test_move_numbers_keep_a_game_together(form):
    games = [moves[: 4 + 2 * (index % 29)] for index, moves in enumerate(random_transcripts(100))]
    games.append(textwrap.wrap("f5f6e6f4d3e7f3e3g4g5f7g3e2e1h4h6g6f8", 2))
    text = "\n".join(numbered(moves, form) for moves in games)
    assert games_in(text) == ["".join(moves) for moves in games]


@pytest.mark.parametrize("typo", ["d4", "z9", "g", "5g", "repeat"])
def test_a_typo_in_a_numbered_game_is_blamed_on_its_own_move(typo):
    for index, moves in enumerate(random_transcripts(50)):
        moves[index + 2] = moves[index] if typo == "repeat" else typo
        (fault,) = games_in(numbered(moves))
        assert f"line {index // 2 + 2}, ply {index + 3}:" in fault


def test_a_numbered_list_of_games_is_still_a_list():
    assert games_in("1. f5 d6 c3\n2. e6 f4 e3\n3. c4") == ["f5d6c3", "e6f4e3", "c4"]
    assert games_in("1. f5 d6\n2. f5 f6\n3. e6 f4") == ["f5d6", "f5f6", "e6f4"]


@pytest.mark.parametrize("head", ['[Result "20-44"]\n', ""])
def test_dashes_after_the_last_move_are_padding(head):
    assert games_in(f"{head}1. F5 F6\n2. D3 --\n3. -- --\n4. -- --") == ["f5f6d3"]
    assert "'--' is not a legal move" in games_in(f"{head}1. F5 F6\n2. D3 --\n3. G5")[0]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *(("José Müller", each) for each in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(("高梨悠介", each) for each in ("utf-8", "utf-16", "cp932")),
        ("たかなし", "cp932"),
        ("●○", "utf-8"),
    ],
)
@pytest.mark.parametrize("rows", [1, 200])
def test_text_is_read_in_the_encoding_that_it_was_saved_in(name, encoding, rows):
    text = "black;white;moves\r\n" + f"{name};Bob;{SECOND}\r\n" * rows
    assert parse_games(text.encode(encoding), BOARDS)[-1].black == name


@pytest.mark.parametrize("name", ["Søren", "Éric", "O\u2019Neil", "Größe", "Åsa Öberg"])
def test_one_accented_name_in_a_long_file_is_read(name):
    row = "{};Bob;" + SECOND + "\r\n"
    text = (
        "black;white;moves\r\n"
        + row.format("Ann") * 30
        + row.format(name)
        + row.format("Ann") * 200
    )
    assert parse_games(text.encode("cp1252"), BOARDS)[30].black == name


def test_invisible_characters_are_dropped():
    assert read_game("\u200bf5\u200e d6\u2060".encode(), BOARDS).record.transcript() == "f5 d6"


@pytest.mark.parametrize("game", ["f5f6d3g5e6c5", "e6f6c4e7f5e3", "c4c3e6b4d3f4", "d3c3f5d2c4d6"])
def test_a_turned_or_mirrored_opening_is_given(flipq, game):
    Path("openings.txt").write_text("f5f6d3g5")
    ran = flipq("review", "greedy", "-", "--openings", "openings.txt", "--json", stdin=game)
    assert ran.lines[0]["opening_plies"] == 4


LONG = "/runs" * 15 + "/{}" + "/seed" * 15
PAIRS = [("level:10", "Joanna"), ("Bo", "BO"), ("Bo", "José"), ("search:2:mine", "Ann-Marie")]
PAIRS += [(LONG.format("a"), LONG.format("b")), ("Cid Lee", "Lee, Dee")]
CLUB = "".join(f'[Black "{b}"]\n[White "{w}"]\nb1 c1\n\n' for b, w in PAIRS)


@pytest.mark.parametrize("name", ["level:1", "Ann", "mine", "bo", "Lee", ""])
def test_a_name_that_is_not_exactly_one_players_gets_the_choices(flipq, name):
    assert flipq("review", "-", "--player", name, stdin=CLUB).refused("Its names include")


@pytest.mark.parametrize(
    ("name", "games", "colour"),
    [
        ("BO", [2], "white"),
        ("Bo", [2, 3], "black"),
        (unicodedata.normalize("NFD", "josé"), [3], "white"),
        (LONG.format("b"), [5], "white"),
        ("dee", [6], "white"),
    ],
)
def test_a_summary_is_of_one_player(flipq, name, games, colour):
    reviews = flipq("review", "-", "--player", name, "--json", stdin=CLUB).lines
    (summary,) = flipq("review", "-", "--player", name, "--summary", "--json", stdin=CLUB).lines
    assert [review["number"] for review in reviews] == games
    assert summary["discs_lost"] == sum(review["discs_lost"][colour] for review in reviews)


def test_a_long_name_is_cut_once():
    cut = printable(LONG)
    assert len(cut) == 100
    assert printable(cut) == cut
