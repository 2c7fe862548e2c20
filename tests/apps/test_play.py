"""Playing in the terminal."""

import io
import signal
import subprocess

import pytest
from helpers import CONNECT_FOUR, FLIPQ, posix_only

from flipq.rl import make_game, match
from flipq.rl.players.human import show
from flipq.rl.records.files import load_games
from flipq.rl.records.record import Record
from flipq.rl.records.transcript import parse_game


@pytest.fixture(scope="module")
def game_with_a_pass():
    """Black's moves, and the record, of a 4x4 game against naive in which Black must pass."""
    result = match("random", "naive", board=4, games=100, opening_plies=0)
    records = (parse_game(result.game, line) for line in result.transcripts()[::2])
    record = next(record for record in records if (1, None) in record.plies())
    return [square for colour, square in record.plies() if square and colour == 1], record


def test_a_whole_game_with_a_typo_an_undo_and_a_pass(flipq, game_with_a_pass):
    moves, record = game_with_a_pass
    typed = ["undo", "z9", "", "b1", "UNDO", "values", f" {moves[0].upper()} ", *moves[1:]]
    ran = flipq("play", "naive", "--board", 4, stdin="\n".join(typed) + "\n")
    assert ran.status == 0
    for words in [
        "no move of yours",
        "'z9' is not a legal move",
        "no values",
        "Black has no move and passes",
        "(O)",
        record.result(),
    ]:
        assert words in ran.out
    assert ran.out.endswith(f"Transcript: {record.transcript()}\n")
    assert "\x1b" not in ran.out


def test_as_white_with_values_and_a_hint_until_the_input_ends(flipq):
    ran = flipq("play", "perfect", "--board", 4, "--colour", "white", stdin="v\nhint\n")
    assert (ran.status, ran.err) == (0, "")
    assert "1 +10 (X)" in ran.out
    assert "Hint: a1, for a final margin of exactly +10 discs" in ran.out
    assert ran.out.endswith("Transcript: b1\n")


@pytest.mark.parametrize("name", ["games.pgn", "games.ggf", "games.txt"])
def test_each_game_is_added_to_the_saved_file(flipq, tmp_path, name):
    for move in ("d3", "f5"):
        assert flipq("play", "--level", 1, "--save", name, stdin=f"{move}\n").status == 0
    first, second = load_games(tmp_path / name, [make_game()])
    assert (first.record.transcript()[:2], second.record.transcript()[:2]) == ("d3", "f5")
    assert name == "games.txt" or (first.black, first.white) == ("you", "level:1")


def test_what_cannot_work_is_refused_before_the_game(flipq):
    assert flipq("play", "naive", "--save", "missing/game.pgn").refused("--save")
    assert flipq("play", "naive", "--level", 2).refused("--level")
    assert flipq("play", "--level", 11).refused("from 1 to 10")
    assert flipq("play", "level:1", "--game", "tictactoe").refused("Othello")


def test_a_user_s_rectangular_game_is_drawn_played_and_reviewed(flipq):
    own = ["--game", CONNECT_FOUR]
    ran = flipq("play", "naive", *own, "--save", "four.pgn", stdin="g7\nh\ng6\n")
    assert "'g7' is not a legal move" in ran.out
    assert "Hint: naive would play a6" in ran.out
    assert "   a  b  c  d  e  f  g\n" in ran.out
    assert "5  .  .  .  .  .  . (O)\n6  *  *  *  *  *  *  X\nBlack" in ran.out
    (game,) = flipq("review", "naive", "four.pgn", *own, "--json").lines
    assert [move["move"] for move in game["moves"]] == ["g6", "g5"]
    assert flipq("review", "four.pgn", *own).refused("Name one")


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_it_asks_for_none(monkeypatch, no_color, coloured):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", no_color)
    show(Record(make_game()), screen := Terminal())
    assert ("\x1b[" in screen.getvalue()) == coloured


@pytest.mark.slow
@posix_only
def test_ctrl_c_leaves_a_game_cleanly_and_saves_it(launch, tmp_path):
    saved = tmp_path / "game.txt"
    process = launch([*FLIPQ, "play", "naive", "--save", saved], stdin=subprocess.PIPE)
    print("f5", file=process.stdin, flush=True)
    assert any(line.startswith("Black (X) 3") for line in process.stdout)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert (process.stderr.read().strip(), saved.read_text()) == ("", "f5 f4\n")


def test_a_human_can_play_in_a_match(flipq, game_with_a_pass):
    moves, record = game_with_a_pass
    flags = ["--board", 4, "--games", 2, "--opening-plies", 0, "--json"]
    typed = "\n".join([*moves, "resign"]) + "\n"
    (result,) = flipq("match", "human", "naive", *flags, stdin=typed).lines
    assert result["as_black"]["wins"] == (record.margin() > 0)
    assert result["as_white"]["losses"] == 1
