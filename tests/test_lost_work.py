"""A match that is cut short, a file that is in the way, and a student's process that misbehaves."""

import errno
import json
import os
import signal
import sys
from pathlib import Path

import psutil
import pytest
from support import FLIPQ, posix_only, wait_until

from flipq.rl import Player, match, read_games, tournament
from flipq.rl.evaluation.match import finished_before

STUDENT = """
import os, signal, subprocess, sys
from flipq.rl import FlipqError, Player

class Mine(Player):
    deterministic = one_at_a_time = True
    ended = 0

    def choose(self, turn):
        {choose}
        return turn.legal.argmax(axis=1)

    def game_ended(self, record):
        self.ended += 1
        {ended}
"""


def student(name="mine.py", choose="pass", ended="pass"):
    Path(name).write_text(STUDENT.format(choose=choose, ended=ended))
    return name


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


def test_games_that_finished_out_of_order_keep_their_colours():
    class Tiring(Player):
        def choose(self, turn):
            if len(turn.positions) < 20 and turn.game.empties(turn.positions).max() <= 2:
                raise KeyboardInterrupt
            return turn.legal.argmax(axis=1)

    with pytest.raises(KeyboardInterrupt) as raised:
        match(Tiring(), "random", board=4, games=60)
    (result,) = finished_before(raised.value)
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
    monkeypatch.setattr("flipq.rl.api.match", lambda *a, **k: input())
    with pytest.raises(EOFError):
        flipq("match", "random", "naive")


@pytest.mark.parametrize("command", ["match", "tournament"])
def test_save_never_replaces_an_input_and_warns_of_any_other_file(flipq, command, caplog):
    Path("mine.txt").write_text("f5 d6\n")
    Path("link.txt").hardlink_to("mine.txt")
    play = [command, "random", "naive", "--games", 2, "--openings", "mine.txt", "--save"]
    for name in ("mine.txt", Path("mine.txt").absolute(), "link.txt"):
        assert flipq(*play, name).refused("would replace the file of openings")
    assert flipq(*play, student()).refused("mine.py")
    assert (flipq(*play, "b.txt").status, caplog.text) == (0, "")
    assert flipq(*play, "b.txt").status == 0
    assert "b.txt exists, and will be replaced" in caplog.text
    assert Path("mine.txt").read_text() == "f5 d6\n"


def test_a_failed_save_names_the_file_and_leaves_the_old_one(flipq, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    Path("a.pgn").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    ran = flipq("match", "random", "naive", "--games", 2, "--save", "a.pgn")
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


@pytest.mark.parametrize("in_a_file", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_fault_in_game_ended_is_listed_and_costs_no_game(flipq, in_a_file):
    scope = {}
    exec(Path(name := student(ended="1 / 0")).read_text(), scope)
    standing = tournament([name if in_a_file else scope["Mine"](), "greedy"], games=4).standings[0]
    assert standing.forfeits == 0
    assert "game_ended" in standing.faults[0]
    assert "ZeroDivisionError" in standing.faults[0]


@posix_only
@pytest.mark.slow
def test_a_student_has_a_memory_cap_and_a_name_that_stays_text(flipq):
    name = student("\x1b[2Jbig.py", "self.kept = b'x' * 500_000_000; signal.pause()")
    ran = flipq("tournament", name, "greedy", "--games", 1, "--memory-mb", 400)
    assert "more than 400 MB" in ran.out
    assert r"\x1b[2Jbig forfeited 1 game" in ran.out
    assert "\x1b" not in ran.out + ran.err + flipq("match", "\x1b[2Jnone.py", "greedy").err


@posix_only
@pytest.mark.slow
def test_a_stuck_student_and_its_helper_end_with_a_killed_tournament(flipq, launch):
    helper = f"subprocess.Popen([{sys.executable!r}, '-c', 'import time; time.sleep(300)'])"
    name = student(choose=f"{helper}; open('stuck', 'w'); sum(range(10**13))")
    process = launch([*FLIPQ, "tournament", name, "greedy", "--games", 1])
    wait_until(Path("stuck").exists, process)
    family = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGKILL)
    try:
        wait_until(lambda: not any(map(_is_alive, family)), seconds=20)
    finally:
        for survivor in filter(_is_alive, family):
            survivor.kill()
    assert len(family) >= 2


def _is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
