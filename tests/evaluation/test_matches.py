"""Matches: openings, intervals, several cores, and a student's slips."""

import os
import signal
import threading
import time

import numpy as np
import pytest
from helpers import CONNECT_FOUR, posix_only, wait_until

from flipq.rl import FlipqError, Player, grade, load_player, make_game, match, tournament
from flipq.rl.evaluation.match import distinct_openings, play_match
from flipq.rl.evaluation.statistics import effective_games, wilson
from flipq.rl.games import tree
from flipq.rl.games.boards import Boards, random_games
from flipq.rl.records.transcript import parse_game
from flipq.rl.support.progress import RUNNING


def test_each_opening_is_distinct_and_played_with_both_colours():
    result = match("naive", "greedy", games=600, seed=3)
    records = [parse_game(result.game, line) for line in result.transcripts()]
    openings = [record.positions[6].tobytes() for record in records]
    assert openings[::2] == openings[1::2]
    assert len(set(openings)) == 300
    assert result.distinct_games == 600
    assert result.as_black.wins == sum(record.margin() > 0 for record in records[::2])
    assert result.as_white.wins == sum(record.margin() < 0 for record in records[1::2])
    assert result.score == (result.wins + result.draws / 2) / 600
    assert result.draws == sum(record.margin() == 0 for record in records) > 0


def test_the_first_player_really_has_the_colour_that_it_is_credited_with():
    result = match("perfect", "perfect", board=4, opening_plies=0)
    assert (result.as_black.losses, result.as_white.wins, result.score) == (1, 1, 0.5)
    assert (
        match("perfect", "naive", board=4).score
        == 1 - match("naive", "perfect", board=4).score
        > 0.5
    )


def test_a_match_on_4x4_says_what_perfect_play_would_score():
    result, best = (match(name, "minimax:3", board=4) for name in ("naive", "perfect"))
    assert result.score < result.to_json()["perfect_score"] == best.score < 0.6
    assert f"Perfect play would score {best.score:.3f}" in result.text()
    assert match("naive", "greedy", board=6, games=2).perfect_score is None


def test_a_thousand_games_between_deterministic_players_are_not_counted_as_such():
    assert match("naive", "greedy", opening_plies=0).games == 2
    assert match("naive", "greedy", opening_plies=4).games == 2 * 236
    repeating = match("naive", "random", board=4)
    lines = repeating.transcripts()
    assert (
        repeating.distinct_games
        == len(set(lines[::2])) + len(set(lines[1::2]))
        < len(lines)
        == 1000
    )


def test_a_seed_repeats_a_match():
    first, again, other = (
        match("random", "random", games=20, seed=seed).transcripts() for seed in (1, 1, 2)
    )
    assert first == again != other


def test_deep_openings_look_like_random_play():
    game, rng = make_game(), np.random.default_rng(0)
    drawn = Boards.after(game, distinct_openings(game, 3000, 12, rng)).positions
    played = random_games(game, 20_000, 12, rng).positions
    assert game.legal(drawn).sum(axis=1).mean() == pytest.approx(
        game.legal(played).sum(axis=1).mean(), abs=0.25
    )


@pytest.mark.parametrize(
    "moves",
    [lambda n: np.zeros(n, int), lambda n: np.full(n, 99), lambda n: [0.5] * n, lambda n: 3],
)
def test_a_player_that_breaks_the_rules_is_named(moves):
    class Cheat(Player):
        def choose(self, turn):
            return moves(len(turn.positions))

    with pytest.raises(FlipqError, match="Cheat"):
        match(Cheat(), "random", games=4, opening_plies=0)


def simulated_pairs(rng, shape, strength, opening_bias, shared_luck=0.0):
    """Pair scores. An opening favours one colour, or suits one player whichever colour it has."""
    bias, luck = (rng.normal(0, spread, shape) for spread in (opening_bias, shared_luck))
    results = [strength + luck + side * bias + rng.logistic(size=shape) for side in (1, -1)]
    return sum(np.where(np.abs(result) < 0.1, 0.5, result > 0) for result in results) / 2


@pytest.mark.parametrize("pairs", [50, 500])
@pytest.mark.parametrize(
    ("strength", "bias", "luck"), [(0, 0, 0), (0.5, 3, 0), (0.5, 0, 3), (2, 1, 0), (4, 0, 0)]
)
def test_the_interval_covers_the_true_score_about_95_percent_of_the_time(
    pairs, strength, bias, luck
):
    matches = simulated_pairs(np.random.default_rng(0), (2000, pairs), strength, bias, luck)
    truth = matches.mean()
    intervals = np.array([wilson(scores.mean(), effective_games(scores)) for scores in matches])
    coverage = np.mean((intervals[:, 0] <= truth) & (truth <= intervals[:, 1]))
    assert 0.935 < coverage < (0.97 if pairs == 500 else 0.995)


def test_wilson_matches_a_value_worked_by_hand_and_a_sweep_is_not_certain():
    assert wilson(0.8, 100) == pytest.approx((0.7112, 0.8666), abs=1e-4)
    assert 0.9 < wilson(1, effective_games(np.ones(50)))[0] < 0.97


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
        wait_until(lambda: RUNNING and time.monotonic() > RUNNING[0].started + 0.2)
        os.kill(os.getpid(), signal.SIGINT)

    match("minimax:5", "random", games=2)  # compiles
    tree.perft(make_game(), 3)
    threads = set(threading.enumerate())
    threading.Thread(target=press).start()
    with pytest.raises(KeyboardInterrupt):
        work()
    wait_until(lambda: set(threading.enumerate()) <= threads, seconds=30)
    assert not RUNNING


def test_progress_rises_from_nothing_to_nearly_all():
    shares = []

    class Watcher(First):
        def choose(self, turn):
            shares.append(RUNNING[-1].done / RUNNING[-1].total)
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


def test_connect_four_is_played_and_graded():
    assert match("minimax:3", "random", game=CONNECT_FOUR, games=60).score > 0.8
    options = {"game": CONNECT_FOUR, "positions": 40, "empties": 7}
    perfect = grade("minimax:7", **options)
    assert (perfect.positions, perfect.accuracy) == (40, 1)
    assert grade("naive", **options).accuracy < 0.9
