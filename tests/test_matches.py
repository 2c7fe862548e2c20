"""Matches on several cores, from files, with other games, and with a student's slips."""

import os
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, WIPE_OUT, posix_only, wait_until

from flipq.rl import FlipqError, Player, grade, load_player, make_game, match, tournament
from flipq.rl.evaluation.match import play_match
from flipq.rl.games import tree
from flipq.rl.players import minimax
from flipq.rl.records.reading import load_games
from flipq.rl.support import jobs

CONNECT_FOUR = f"{ROOT / 'examples' / 'connect4.py'}:ConnectFour"


class First(Player):
    def choose(self, turn):
        return turn.legal.argmax(axis=1)


class Twins(Player):
    """Random. Each twin waits at its first move until all the others are thinking too."""

    def __init__(self, meeting, closed):
        self.meeting, self.closed, self.met = meeting, closed, False

    def twin(self):
        return Twins(self.meeting, self.closed)

    def choose(self, turn):
        if not self.met:
            self.met = self.meeting.wait(timeout=60) >= 0
        return turn.game.random_moves(turn.positions, turn.rng)

    def close(self):
        self.closed.append(self)


def test_every_core_thinks_and_the_games_do_not_depend_on_how_many_there_are():
    game, games = make_game("othello", 6), []
    for cores in (1, 3):
        player = Twins(threading.Barrier(cores), closed=[])
        games.append(play_match(game, player, load_player("random"), 30, cores=cores).transcripts())
        assert len(player.closed) == max(cores - 1, 1)
        assert player not in player.closed
    assert games[0] == games[1]
    assert len(set(games[0])) == 30


def test_a_player_without_a_twin_thinks_in_the_callers_thread():
    class Homely(First):
        def choose(self, turn):
            assert threading.current_thread() is threading.main_thread()
            return super().choose(turn)

    deep = load_player("minimax:5", board=4)
    assert play_match(deep.game, Homely(), deep, 8, cores=2).games == 8


def test_cpu_time_counts_thinking_in_any_thread_and_not_sleeping():
    def burn():
        start = time.thread_time()
        while time.thread_time() < start + 0.02:
            pass

    class Busy(First):
        calls = 0

        def choose(self, turn):
            self.calls += 1
            helper = threading.Thread(target=burn)
            helper.start()
            helper.join()
            return super().choose(turn)

    class Sleepy(First):
        def choose(self, turn):
            time.sleep(0.02)
            return super().choose(turn)

    match(First(), "naive", board=4, games=2)  # loads the kernels
    result = match(Sleepy(), busy := Busy(), board=4, games=2)
    assert result.seconds_b >= 0.02 * busy.calls > 3 * result.seconds_a


@pytest.mark.parametrize("cores", [1, 2])
def test_outside_a_tournament_a_users_exception_keeps_its_traceback(cores):
    class Slip(First):
        def twin(self):
            return self

        def choose(self, turn):
            return 1 / 0

    with pytest.raises(ZeroDivisionError) as raised:
        play_match(make_game(), Slip(), First(), 8, cores=cores)
    assert raised.traceback[-1].name == "choose"


def deep_match(cores):
    deep = load_player("minimax:12")
    play_match(deep.game, deep, First(), 1000, opening_plies=20, cores=cores)


@posix_only
@pytest.mark.parametrize(
    "work",
    [
        lambda: deep_match(cores=1),
        lambda: deep_match(cores=2),
        lambda: tournament(["minimax:12", "random"], move_seconds=1000),
        lambda: tree.perft(make_game(), 12),
    ],
    ids=["match", "match on two cores", "tournament", "perft"],
)
def test_long_work_announces_itself_and_ctrl_c_stops_all_of_it(work):
    def press():
        wait_until(lambda: jobs.RUNNING and time.monotonic() > jobs.RUNNING[0].started + 0.2)
        os.kill(os.getpid(), signal.SIGINT)

    match("minimax:5", "random", games=2)  # compiles
    tree.perft(make_game(), 3)
    threads = set(threading.enumerate())
    threading.Thread(target=press).start()
    with pytest.raises(KeyboardInterrupt):
        work()
    wait_until(lambda: set(threading.enumerate()) <= threads, seconds=30)
    assert not jobs.RUNNING


def test_progress_rises_from_nothing_to_nearly_all():
    shares = []

    class Watcher(First):
        def choose(self, turn):
            shares.append(jobs.RUNNING[-1].done / jobs.RUNNING[-1].total)
            return super().choose(turn)

    match(Watcher(), "random", games=20)
    assert shares == sorted(shares)
    assert shares[0] == 0 < 0.9 < shares[-1] < 1


def test_a_slip_that_can_mean_only_one_thing_is_accepted():
    meant = match(First(), "random", games=100, board=6, opening_plies=4, seed=1)
    assert match(First, "random", games=1e2, board="6", opening_plies=4.0, seed="1") == meant
    assert (
        tournament(iter([First, "random"]), games=2.0, board="4", seed=None).matches[0].games == 2
    )
    assert grade(First, board="6", positions=1e1, empties="6", seed=None).positions == 10


def test_no_seed_means_a_fresh_one_which_repeats_the_match():
    first, second = (match("random", "random", games=4, seed=None) for _ in range(2))
    assert first.seed != second.seed
    assert match("random", "random", games=4, seed=first.seed).transcripts() == first.transcripts()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: match("random", "random", games=2.5), "--games"),
        (lambda: match("random", "random", games=None), "--games"),
        (lambda: match("random", "random", board="six"), "--board"),
        (lambda: match("random", "random", openings=["f5"]), "--openings"),
        (lambda: match("random", None), "not a player"),
        (lambda: match("random", lambda turn: 0), "not a player"),
        (lambda: tournament("random"), "list of players"),
        (lambda: tournament([First, First], move_seconds=0), "--move-seconds"),
        (lambda: grade("random", source="mine"), "--source"),
        (lambda: grade("random", board=6, empties=23), "22"),
    ],
)
def test_any_other_slip_is_named(call, cause):
    with pytest.raises(FlipqError, match=cause):
        call()


def test_a_player_that_gives_nan_gets_no_score_and_no_grade():
    class Undefined(Player):
        def choose(self, turn):
            return np.full(len(turn.positions), np.nan)

    for measure in (lambda player: match(player, "random"), lambda player: grade(player, board=4)):
        with pytest.raises(FlipqError, match="Undefined"):
            measure(Undefined())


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


def test_connect_four_has_the_published_numbers_of_positions(flipq):
    game = make_game(CONNECT_FOUR)
    counts = [tree.count_positions(game, moves) for moves in range(1, 8)]
    assert counts == [7, 49, 238, 1120, 4263, 16_422, 54_859]
    ran = flipq("perft", "--game", CONNECT_FOUR, "--depth", 8, "--distinct")
    assert ran.out.split()[-1] == "184275"
    assert tree.perft(game, 7) == 7**7 - 7  # a column holds six


def test_connect_four_is_played_and_graded():
    assert match("minimax:3", "random", game=CONNECT_FOUR, games=60).score > 0.8
    options = {"game": CONNECT_FOUR, "positions": 40, "empties": 7}
    perfect = grade("minimax:7", **options)
    assert (perfect.positions, perfect.accuracy) == (40, 1)
    assert grade("naive", **options).accuracy < 0.9


def test_plain_minimax_gives_the_same_values_in_small_batches(monkeypatch):
    game = make_game("tictactoe")
    player, positions = minimax.minimax(game, 4), tree.levels(game)[3].positions
    whole = player.values(positions)
    monkeypatch.setattr(minimax, "PLAIN_BATCH", 100)
    assert np.array_equal(player.values(positions), whole)
