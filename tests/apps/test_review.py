"""Reviews: losses in discs, the move that turned a game, and the command around them."""

import json
import signal
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from helpers import FLIPQ, PERFECT_4, PERFECT_8, SAMPLES, WIPE_OUT, needs_samples, posix_only

from flipq.rl import make_game, read_games
from flipq.rl.apps import review_report
from flipq.rl.apps.review import (
    MoveReview,
    Review,
    review_games,
    review_moves,
    usual_reviewer,
)
from flipq.rl.apps.review_report import _kind
from flipq.rl.games import make_games
from flipq.rl.games.boards import random_games
from flipq.rl.records.files import read_game
from flipq.rl.records.record import Entry, Record
from flipq.rl.records.transcript import parse_game

RNG = np.random.default_rng(0)


@pytest.fixture(scope="module")
def reviewer():
    return usual_reviewer(make_game(), fast=True)


def review(reviewer, record):
    return Review(review_moves(reviewer, record, range(len(record.moves)), 0, RNG))


def random_records(game, count):
    history = random_games(game, count, game.squares, np.random.default_rng(5)).history
    return [Record(game, moves) for moves in history]


def plain_margins(game, position):
    """Each move's final margin, by minimax with nothing left out."""

    @cache
    def margins(mover, opponent):
        _, moves, step = game.expand(np.array([[mover, opponent]], np.uint64))
        return {
            int(move): int(sign) * max(margins(*after).values()) if sign else int(margin)
            for move, after, sign, margin in zip(
                moves, step.positions.tolist(), step.signs, step.margins, strict=True
            )
        }

    return margins(*position[0].tolist())


def test_exact_losses_agree_with_plain_minimax_and_add_up_to_the_result(reviewer):
    for record in random_records(reviewer.game, 3):
        remarks = review(reviewer, record).move_reviews
        assert [remark.exact for remark in remarks] == [False] * 43 + [True] * 17
        for index in range(53, 60):
            margins = plain_margins(record.game, record.positions[index])
            lost = max(margins.values()) - margins[record.moves[index]]
            assert remarks[index].discs_lost == lost
        first = remarks[44]
        lost = sum(remark.for_black(remark.discs_lost) for remark in remarks[44:])
        assert first.for_black(first.best_discs) - lost == record.margin()


def test_a_better_line_is_legal_and_an_exact_one_ends_as_it_promises(reviewer):
    (record,) = random_records(reviewer.game, 1)
    mistakes = [remark for remark in review(reviewer, record).move_reviews if remark.is_mistake]
    assert {remark.exact for remark in mistakes} == {False, True}
    for remark in mistakes:
        played = record.before(remark.ply - 1).transcript()
        better = parse_game(record.game, f"{played} {' '.join(remark.line)}")
        assert remark.line[0] == remark.best != remark.move
        if remark.exact:
            assert (better.turn, better.margin()) == (0, remark.for_black(remark.best_discs))


def test_the_review_finds_no_mistake_in_the_lines_that_it_gives(reviewer):
    (record,) = random_records(reviewer.game, 1)
    lengths = set()
    for remark in review(reviewer, record.before(42)).move_reviews:
        played = record.before(remark.ply - 1).transcript()
        better = parse_game(record.game, f"{played} {' '.join(remark.line)}")
        lengths.add(len(remark.line))
        for index in range(remark.ply, len(better.moves)):
            assert not review_moves(reviewer, better, [index], 0, RNG)[0].is_mistake
    assert {1, 4} < lengths


def test_a_summary_adds_up_the_players_own_reviews(flipq):
    games = [("Ann Lee", "Bob", "b1 c1 d2 a1"), ("Bob", "ann  LEE", "b1 c1"), ("Bob", "Anna", "b1")]
    text = "".join(f'[Black "{b}"]\n[White "{w}"]\n{moves}\n\n' for b, w, moves in games)
    first, second = flipq("review", "-", "--player", "ann lee", "--json", stdin=text).lines
    (summary,) = flipq("review", "-", "--player", "lee", "--summary", "--json", stdin=text).lines
    total = first["discs_lost"]["black"] + second["discs_lost"]["white"]
    assert (summary["games"], summary["discs_lost"]) == (2, total)
    assert sum(summary["by_stage"].values()) == summary["discs_lost_a_game"] == total / 2
    worst = {"game": 2, "ply": 2, "move": "c1", "best": "a1", "discs_lost": 24, "kind": "c_square"}
    assert any(each.items() >= worst.items() for each in summary["costliest"])
    assert "2 games" in flipq("review", "-", "--player", "lee", "--summary", stdin=text).out
    for flags, cause in [
        ("--player an", "Anna"),
        ("--summary", "--player"),
        ("--player Zoe", "Bob"),
    ]:
        assert flipq("review", "-", *flags.split(), stdin=text).refused(cause)
    assert flipq("review", "greedy", "-", "--player", "Bob", "--summary", stdin=text).refused(
        "discs"
    )


@pytest.mark.parametrize(
    ("moves", "best", "kind"),
    [
        ("d3 c3 b3 b2", "c5", "x_square"),
        ("d3 c3 b3 b2 b1", "c4", "c_square"),
        ("X------OX-----OX----XO-------------- X a2", "d5", "other"),  # a1 is taken
        ("-O-X----X-----OX----XO-------------- O c1", "b4", "gave_up_corner"),
    ],
)
def test_the_kinds_of_costly_move(moves, best, kind):
    record = read_game(moves, make_games()).record
    move = MoveReview(len(record.moves), "", record.transcript()[-2:], best)
    assert _kind(record.before(-1), move) == kind


def test_one_disc_is_singular(flipq):
    review = MoveReview(1, "black", "a1", "b1", 1, 1, True, 0, 1)
    assert "costs 1 disc (" in review_report._move_text(review, None)


def test_a_perfect_game_has_a_flawless_ending_and_a_wipe_out_is_blamed_on_its_loser(reviewer):
    drawn = review(reviewer, parse_game(reviewer.game, PERFECT_8))
    assert drawn.lost("black", exact_only=True) == drawn.lost("white", exact_only=True) == 0
    assert drawn.turning is None
    wiped = review(reviewer, parse_game(reviewer.game, WIPE_OUT))
    assert (wiped.costliest()[0].ply, wiped.turning.colour) == (8, "white")


def turning_ply(*moves, exact=True, result=""):
    """From each move's (best margin, margin played), with Black first."""
    remarks = [
        MoveReview(ply, ["white", "black"][ply % 2], "", "", 0, best - played, exact, played, best)
        for ply, (best, played) in enumerate(moves, 1)
    ]
    turning = Review(remarks, result).turning
    return turning and turning.ply


def test_the_result_turns_at_the_last_move_that_changes_it_and_not_at_the_costliest():
    assert turning_ply((4, -2), (2, -2), (2, 2), (-2, -30)) == 2
    assert turning_ply((0, -2), (2, 0), (0, 0)) == 2  # a win let slip to a draw
    assert turning_ply((10, 4), (-4, -20)) is None
    assert turning_ply((0.5, -9), (9, 9), exact=False) == 1
    assert turning_ply((5, -1), (1, 0.5), (-6, -6), exact=False) == 1  # seen only later
    assert turning_ply((0.5, 0.3), (1, 1), (-6, -6), exact=False) is None
    assert turning_ply((9, 1), (-1, -1), exact=False) is None  # still open
    assert turning_ply((-1.5, -2.6), (30, 30), exact=False) is None  # one disc turns nothing
    assert turning_ply((0, -2), (30, 30)) == 1  # unless it is proved


def test_estimates_that_waver_after_a_blunder_do_not_hide_it():
    # White goes from +11 to -3. Black's lead then dips under two discs, and White never recovers.
    wavering = [(3, 3), (-1.5, -2), (2.5, 1), (-1, -1.8), (1.5, 1.5), (-3, -4), (8, 8)]
    assert turning_ply((-11, -11), (11, -3), *wavering, exact=False) == 2
    regained = [(3, 3), (4, 3), (-3, -3), (-5, -5)]
    assert turning_ply((-11, -11), (11, -3), *regained, exact=False) is None


@pytest.mark.parametrize(
    ("result", "ply"),
    [("", 2), ("40-24", 2), ("Black won", 2), ("+6", 2), ("0-1", None), ("a draw", None)],
)
def test_a_game_that_stops_early_blames_only_its_recorded_loser(result, ply):
    assert turning_ply((-4, -4), (4, -6), result=result) == ply


@needs_samples
def test_the_turning_points_of_three_tournament_games(reviewer):
    games = read_games(SAMPLES / "tournament-1995.pgn", skip_bad=True)
    chosen = [entry for entry in games if entry.number in (5, 31, 69)]
    fifth, thirty_first, sixty_ninth = review_games(chosen, lambda game: reviewer.twin())
    assert (thirty_first.review.turning.ply, thirty_first.review.turning.move) == (28, "h3")
    for reviewed in (fifth, sixty_ninth):  # each stops early, with its recorded winner behind
        assert "No recorded move turned the result" in review_report._as_text(reviewed, False)


def test_a_review_shows_names_result_turning_point_and_sums(flipq):
    pgn = '[Black "Ann"]\n[White "Bob"]\n[Result "1-0"]\n1. b1 c1 2. d1 a1'
    ran = flipq("review", "-", stdin=pgn)
    for words in [
        "Ann (Black) against Bob (White)",
        "Recorded result: 1-0",
        "ply 2: White's c1 costs 24 discs (-14); a1 is best (+10)",
        "turned at ply 2",
        "1  ! (X) ?  .",
        "Better: a1 ",
        "Discs lost: Black 0; White 24.",
    ]:
        assert words in ran.out
    assert "ply 1: Black's b1 is best" in flipq("review", "-", "--all", stdin=pgn).out
    (game,) = flipq("review", "-", "--json", stdin=pgn).lines
    assert (game["black_name"], game["recorded_result"], game["turning_ply"]) == ("Ann", "1-0", 2)
    assert game["discs_lost"] == {"black": 0, "white": 24}
    assert (game["moves"][1]["discs_lost"], game["moves"][1]["exact"]) == (24, True)


def test_a_named_player_reviews_each_game_of_a_file(flipq):
    Path("g.txt").write_text(f"{PERFECT_4}\nb1 c1\n")
    flawless, flawed = flipq("review", "perfect", "g.txt", "--json").lines
    assert (flawless["black"], flawless["white"], flawless["finished"]) == (3, 11, True)
    assert (flawless["costliest"], flawed["costliest"], flawed["uses_search"]) == ([], [2], False)
    expected = {"ply": 2, "colour": "white", "move": "c1", "best": "a1", "cost": 24}
    assert flawed["moves"][1].items() >= expected.items()


def test_a_player_that_does_not_search_gives_its_own_opinion(flipq):
    for player, cost, discs in [("pretrained", 1, 1), ("greedy", 1, 0), ("naive", 0, 0)]:
        assert "own opinion" in flipq("review", player, "-", stdin="b1 c1").out
        (game,) = flipq("review", player, "-", "--json", stdin="b1 c1").lines
        move = game["moves"][1]
        assert (game["own_opinion"], move["exact"]) == (True, False)
        assert (move["cost"] is not None, move["discs_lost"] is not None) == (cost, discs)


@pytest.mark.parametrize(
    "arguments", [["g.txt", "--opening-plies", 2], ["g.txt", "--openings", "list.txt"], ["g.pgn"]]
)
def test_a_given_opening_is_not_blamed(flipq, arguments):
    Path("g.txt").write_text("b1 c1 d1")
    Path("g.pgn").write_text('[OpeningPlies "2"]\nb1 c1 d1')
    Path("list.txt").write_text("b1 a1\nb1 c1\n")
    (game,) = flipq("review", *arguments, "--json").lines
    assert [move["given"] for move in game["moves"]] == [True, True, False]
    assert (game["costliest"], game["turning_ply"], game["discs_lost"]["white"]) == ([], None, 0)


def test_a_bad_game_is_named_and_the_rest_are_reviewed(flipq):
    ran = flipq("review", "-", "--json", stdin=f"b1 a1\nb1 b1\n-----OX--XO----- O c1\n{PERFECT_4}")
    assert ran.refused("standard input", "game 2, line 2, ply 2")
    games = [json.loads(line) for line in ran.out.splitlines()]
    assert [game["number"] for game in games] == [1, 3, 4]
    assert (games[1]["start"], games[1]["moves"][0]["colour"]) == ("-----OX--XO----- O", "white")


def test_flags_that_cannot_apply_are_refused(flipq):
    assert flipq("review", "greedy", "-", "--fast").refused("--fast")
    assert flipq("review", "a", "b", "c").refused("one FILE")


def test_several_cores_give_the_same_reviews_in_the_same_order(reviewer, monkeypatch):
    records = random_records(reviewer.game, 6)
    entries = [Entry(record.before(30 - 5 * index)) for index, record in enumerate(records)]
    monkeypatch.setattr("flipq.rl.apps.review.allotted_cores", lambda: 3)
    reviews = [done.review for done in review_games(entries, lambda game: reviewer)]
    assert reviews == [review(reviewer, entry.record) for entry in entries]


@posix_only
def test_ctrl_c_ends_a_review_that_would_take_hours(launch, tmp_path):
    (tmp_path / "games.txt").write_text("f5 a1\n" + f"{PERFECT_8}\n" * 50)
    command = [*FLIPQ, "review", "minimax:10", tmp_path / "games.txt"]
    process = launch(command, stdin=subprocess.DEVNULL)
    assert "game 1" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    assert (process.stderr.read().strip(), process.wait()) == ("", 130)
