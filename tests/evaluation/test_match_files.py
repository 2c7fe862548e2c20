"""A match's file of openings, and its saved games, also when it is cut short."""

import errno
import json
import os
from pathlib import Path

import pytest
from helpers import WIPE_OUT, posix_only, student

from flipq.rl import Player, make_game, match, read_games
from flipq.rl.records.files import load_games


def test_openings_come_from_a_file_once_each_and_with_both_colours(flipq):
    Path("lines.txt").write_text("f5d6c4\nf5 f6\nd3 c3 c4\nc4 c3 d3\n")  # the last two transpose
    arguments = "--openings", "lines.txt", "--save", "games.txt", "--json"
    (result,) = flipq("match", "naive", "greedy", *arguments).lines
    assert (result["games"], result["openings"], result["opening_plies"]) == (6, "lines.txt", 3)
    starts = [line[:5] for line in Path("games.txt").read_text().splitlines()]
    assert starts == ["f5 d6", "f5 d6", "f5 f6", "f5 f6", "d3 c3", "d3 c3"]
    assert match("naive", "greedy", openings="lines.txt", opening_plies=1).games == 6
    drawn = {
        match("naive", "greedy", openings="lines.txt", games=2, seed=seed).transcripts()[0]
        for seed in range(12)
    }
    assert len(drawn) == 3


@pytest.mark.parametrize("command", ["match", "tournament"])
def test_a_bad_opening_is_named_and_the_rest_are_played(flipq, caplog, command):
    Path("lines.txt").write_text(f"f5 d6\nf5 a1\n{WIPE_OUT}\n")
    ran = flipq(command, "naive", "greedy", "--openings", "lines.txt", "--save", "games.txt")
    assert ran.status == 2
    assert ["line 2" in caplog.messages[0], "line 3" in caplog.messages[1]] == [True, True]
    assert len(Path("games.txt").read_text().splitlines()) == 2


@pytest.mark.parametrize(("ending", "kind"), [("pgn", "PGN"), ("GGF", "GGF")])
def test_saved_games_read_back_with_their_players(flipq, ending, kind):
    flipq("match", "naive", "random", "--games", 6, "--save", f"games.{ending}")
    saved = load_games(Path(f"games.{ending}"), [make_game()])
    assert saved.format == kind
    played = match("naive", "random", games=6).transcripts()
    assert [entry.record.transcript() for entry in saved] == played
    assert [(entry.black, entry.opening) for entry in saved] == [("naive", 6), ("random", 6)] * 3


def test_the_games_before_a_failure_are_saved_and_scored(flipq):
    dies = student(choose="if self.ended == 5: raise FlipqError('The engine died.')")
    ran = flipq("match", dies, "greedy", "--games", 8, "--save", "a.pgn", "--json")
    assert ran.refused("The engine died.")
    whole, result = match("naive", "greedy", games=8), json.loads(ran.out)
    saved = read_games("a.pgn")
    assert [entry.record.transcript() for entry in saved] == whole.transcripts()[:5]
    assert [entry.black for entry in saved] == ["mine", "greedy", "mine", "greedy", "mine"]
    wins = sum(e.record.margin() * (1 if e.black == "mine" else -1) > 0 for e in saved)
    assert (result["partial"], result["games"], result["wins"]) == (True, 5, wins)
    assert "only 5 of the 8 games" in flipq("match", dies, "greedy", "--games", 8).out
    assert not whole.partial


def test_a_tournament_that_is_cut_short_shows_its_matches(flipq):
    ran = flipq("tournament", "naive", "greedy", "perfect", "--games", 4, "--save", "a.pgn")
    assert ran.refused("empty squares")
    assert ran.out.startswith("Before the tournament stopped: naive against greedy")
    assert (len(ran.out.splitlines()), len(read_games("a.pgn"))) == (1, 4)


def test_games_that_finished_out_of_order_keep_their_colours():
    class Tiring(Player):
        def choose(self, turn):
            if len(turn.positions) < 20 and turn.game.empties(turn.positions).max() <= 2:
                raise KeyboardInterrupt
            return turn.legal.argmax(axis=1)

    played = []
    with pytest.raises(KeyboardInterrupt):
        match(Tiring(), "random", board=4, games=60, played=played)
    (result,) = played
    entries = list(result.entries())
    assert 0 < result.games < 60
    assert result.as_black.games == sum(entry.black == "Tiring" for entry in entries)
    assert result.wins == sum(e.record.margin() * (e.black == "Tiring" or -1) > 0 for e in entries)


@posix_only
@pytest.mark.parametrize("command", ["match", "tournament"])
def test_sigterm_keeps_the_finished_games(flipq, command):
    player = student(
        choose=f"if self.ended == 3: os.kill({os.getpid()}, signal.SIGTERM); self.ended = 9"
    )
    others = ["greedy"] if command == "match" else ["greedy", "naive"]
    players = [player, *others] if command == "match" else [*others, player]
    with pytest.raises(SystemExit, match="143"):
        flipq(command, *players, "--games", 40, "--save", "a.txt")
    assert 3 <= len(read_games("a.txt")) - 40 * (command == "tournament") < 40


def test_only_a_person_leaves(flipq, monkeypatch):
    ran = flipq("match", "human", "naive", "--board", 4, stdin="resign\nquit\n")
    assert (ran.status, "Partial score 0.000" in ran.out) == (0, True)
    monkeypatch.setattr("flipq.rl.evaluation.match.match", lambda *a, **k: input())
    with pytest.raises(EOFError):
        flipq("match", "random", "naive")


@pytest.mark.parametrize("command", ["match", "tournament"])
def test_save_never_replaces_an_input(flipq, command):
    Path("mine.txt").write_text("f5 d6\n")
    Path("link.txt").hardlink_to("mine.txt")
    play = [command, "random", "naive", "--games", 2, "--openings", "mine.txt", "--save"]
    for name in ("mine.txt", Path("mine.txt").absolute(), "link.txt"):
        assert flipq(*play, name, "--overwrite").refused("also an input")
    assert flipq(*play, student()).refused("mine.py")
    assert Path("mine.txt").read_text() == "f5 d6\n"


def test_a_failed_save_names_the_file_and_leaves_the_old_one(flipq, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    Path("a.pgn").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    ran = flipq("match", "random", "naive", "--games", 2, "--save", "a.pgn", "--overwrite")
    assert (ran.status, "Score" in ran.out) == (2, True)
    assert "Cannot write a.pgn: No space left" in ran.err
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("a.pgn", "old")]


@posix_only
def test_a_link_and_a_pipe_are_written_through(flipq):
    Path("link.txt").symlink_to("real.txt")
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    for name in ("link.txt", "pipe"):
        assert flipq("match", "random", "naive", "--games", 2, "--save", name).status == 0
    assert (Path("link.txt").is_symlink(), Path("pipe").is_fifo()) == (True, True)
    assert os.read(reader, 10_000) == Path("real.txt").read_bytes()
    os.close(reader)
