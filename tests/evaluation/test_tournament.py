"""Tournaments: ratings, a class whose players fail, and a run's snapshots."""

import shutil
import signal
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from helpers import FLIPQ, QUIET, posix_only, student, wait_until

from flipq.rl import FlipqError, Player, make_game, match, tournament, train
from flipq.rl.evaluation import referee
from flipq.rl.evaluation.statistics import bradley_terry, effective_games
from flipq.rl.players.base import Turn
from flipq.rl.records.transcript import parse_game
from flipq.rl.roster import names_of

STUDENT = """\
import os, sys
from flipq.rl import Player
print("loaded")

class Mine(Player):
    deterministic = True

    def choose(self, turn):
        {}
        return turn.legal.argmax(axis=1)
"""


def hand_in(name, line="pass", source=STUDENT):
    Path("students").mkdir(exist_ok=True)
    Path("students", f"{name}.py").write_text(source.format(line))


class Faulty(Player):
    """`naive`, but for its fault wherever it has just one legal move."""

    deterministic = True

    def __init__(self, fault):
        self.fault = fault

    def choose(self, turn):
        if (turn.legal.sum(axis=1) == 1).any():
            return self.fault(turn)
        return turn.legal.argmax(axis=1)


def endless(turn):
    while True:
        pass


@pytest.mark.slow
def test_a_class_plays_on_whatever_its_files_do(flipq):
    hand_in("random", "print('{not json', flush=True); os.write(1, b'nor this')")
    hand_in("exits", "sys.exit(1)")
    hand_in("broken", source="def choose(:")
    (result,) = flipq("tournament", "students/*.py", "greedy", "--games", 6, "--json").lines
    broken, exits, chatty, greedy = result["standings"]
    assert [each["player"] for each in result["standings"]] == [
        "broken",
        "exits",
        "random",
        "greedy",
    ]
    assert "SyntaxError" in broken["faults"][0]
    assert exits["faults"] == ["exits raised SystemExit: 1 (exits.py, line 9)."]
    assert broken["forfeits"] + exits["forfeits"] == 5 * 6
    assert chatty["forfeits"] == greedy["forfeits"] == 0
    last = result["matches"][-1]
    assert last["score"] == match("naive", "greedy", games=6, seed=last["seed"]).score
    assert not any(
        "students" in (getattr(m, "__file__", "") or "") for m in list(sys.modules.values())
    )


@pytest.mark.slow
def test_a_loop_that_catches_everything_or_a_crash_costs_one_game(flipq):
    once = """if not os.path.exists("looped"):
            open("looped", "w")
            while True:
                try: sum(range(10**15))
                except BaseException: pass
        if len(turn.history[0][turn.history[0] >= 0]) > 2 and not os.path.exists("crashed"):
            open("crashed", "w")
            os._exit(9)"""
    hand_in("unlucky", once)
    flags = "--board", 4, "--games", 2, "--move-seconds", 2
    ran = flipq("tournament", "students/unlucky.py", "naive", *flags)
    assert ran.status == 0
    assert "unlucky forfeited 2 games" in ran.out
    assert "more than 2 s" in ran.out
    assert "ended without answering" in ran.out


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (lambda turn: {}["key"], "Faulty raised KeyError: 'key' (test_tournament.py, line"),
        (lambda turn: sys.exit("\x1b[2Jbye\n"), "SystemExit: [2Jbye"),
        (lambda turn: np.full(len(turn.positions), 99), "illegal move 99"),
        (lambda turn: np.full(len(turn.positions), np.nan), "whole-numbered"),
    ],
)
def test_only_the_games_in_which_a_player_fails_are_forfeited(fault, reason):
    result = tournament([Faulty(fault), "greedy"], board=6, games=20)
    sound = match("naive", "greedy", board=6, games=20, seed=result.matches[0].seed)
    expected = []
    for index, line in enumerate(sound.transcripts()):
        record, colour = parse_game(sound.game, line), (1, -1)[index % 2]
        plies = range(6, len(record.moves))
        forced = (
            p for p in plies if record.turns[p] == colour and len(record.before(p).legal()) == 1
        )
        expected.append(record.before(next(forced, len(record.moves))).transcript())
    assert result.matches[0].transcripts() == expected
    forfeits = sum(cut != line for cut, line in zip(expected, sound.transcripts(), strict=True))
    assert 0 < forfeits == result.standings[0].forfeits <= result.matches[0].losses
    assert reason in result.standings[0].faults[0]


def test_a_fault_that_does_not_recur_still_costs_a_game():
    class Once(Player):
        calls = 0

        def choose(self, turn):
            self.calls += 1
            return turn.legal.argmax(axis=1) if self.calls > 1 else 1 / 0

    assert tournament([Once(), "random"], board=4, games=10).standings[0].forfeits == 1


def test_a_player_that_always_stalls_is_not_waited_for_in_every_game():
    class Stuck(Player):
        calls = 0

        def choose(self, turn):
            self.calls += 1
            endless(turn)

    stuck, judge = Stuck(), referee.Referee(move_seconds=0.02)
    game = make_game()
    moves = judge.ask(stuck, Turn(game, game.start(100), np.random.default_rng(0)))
    assert (moves == -2).all()
    assert (judge.forfeits, judge.reasons) == (100, ["Stuck took more than 0.02 s for a move."])
    assert stuck.calls <= 1 + referee.MAX_STALLS


def test_resigning_loses_but_is_no_fault():
    quitter = Faulty(lambda turn: np.full(len(turn.positions), -2))
    standing = tournament([quitter, "random"], board=4, games=20).standings[0]
    assert (standing.forfeits, standing.scores[1]) == (0, 0)


def test_bad_input_still_ends_a_tournament(flipq):
    assert flipq("tournament", "random", "students/nobody.py").refused("no Python file")
    assert flipq("tournament", "random", "perfect").refused("empty squares")
    assert flipq("tournament", "random", "naive", "--plot", "a.png").refused("--snapshots")


def test_files_of_the_same_name_are_told_apart():
    names = names_of(["a/me.py", "b/me.py", "c/you.py", "random.py", "random", "x.py:Y"])
    assert names == ["a/me.py", "b/me.py", "you", "random.py", "random", "x:Y"]


def test_snapshots_are_rated_against_training_time(flipq, monkeypatch):
    train("run", agent="tabular", board=4, games=4000, keep_every=500, **QUIET)
    monkeypatch.setattr("flipq.rl.evaluation.tournament.MAX_SNAPSHOTS", 3)
    (result,) = flipq(
        "tournament", "random", "--snapshots", "run", "--json", "--plot", "a.svg"
    ).lines
    random, *kept = result["standings"]
    assert random["training_games"] is None
    assert [each["player"] for each in kept] == [f"run@{each['training_games']}" for each in kept]
    assert 500 <= kept[0]["training_games"] < kept[1]["training_games"] < kept[2]["training_games"]
    assert kept[2]["training_games"] == 4000
    assert kept[0]["training_seconds"] < kept[2]["training_seconds"]
    assert kept[2]["elo"] > random["elo"]
    assert Path("a.svg").stat().st_size
    shutil.rmtree("run/snapshots")
    with pytest.raises(FlipqError, match="--keep-every"):
        tournament(snapshots="run")


def test_ratings_recover_known_strengths_within_their_intervals():
    rng, truth, covered, found = np.random.default_rng(0), np.array([-300, -50, 100, 250]), [], []
    for _ in range(400):
        scores, games = np.zeros((2, 4, 4))
        for i, j in zip(*np.triu_indices(4, 1), strict=True):
            pairs = (rng.random((2, 100)) < 1 / (1 + 10 ** ((truth[j] - truth[i]) / 400))).mean(
                axis=0
            )
            scores[i, j], scores[j, i] = pairs.mean(), 1 - pairs.mean()
            games[i, j] = games[j, i] = effective_games(pairs)
        ratings, reach = bradley_terry(scores, games)
        covered.append(np.abs(ratings - truth) <= reach)
        found.append(ratings)
    assert np.mean(found, axis=0) == pytest.approx(truth, abs=6)
    assert 0.93 < np.mean(covered) < 0.975


def test_ratings_are_finite_after_a_clean_sweep():
    ratings, reach = bradley_terry(np.triu(np.ones((6, 6)), 1), 1e5 * (1 - np.eye(6)))
    assert np.isfinite([ratings, reach]).all()
    assert (np.diff(ratings) < -400).all()


def test_a_tournament_ranks_deeper_search_higher():
    standings = tournament(["random", "positional:3", "positional:1"], board=6, games=100).standings
    assert standings[1].ci95[0] > standings[2].elo > standings[0].ci95[1]
    assert standings[0].scores[1] + standings[1].scores[0] == 1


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
