"""Grades against perfect play, and the positions behind them."""

import numpy as np
import plain
import pytest
from helpers import svg_words

from flipq.rl import grade, hold, load_player, make_game, read_games
from flipq.rl.evaluation import mistakes
from flipq.rl.evaluation.match import distinct_openings
from flipq.rl.evaluation.truth import own_endgames
from flipq.rl.games.boards import Boards
from flipq.rl.records.record import Record
from flipq.rl.records.transcript import parse_game

SAMPLE = ["greedy", "--board", 6, "--positions", 30, "--empties", 6]


def test_grades_match_the_published_figures():
    perfect, positional, random = (
        grade(name, board=4) for name in ("perfect", "positional:3", "random")
    )
    assert (perfect.positions, perfect.decisive, perfect.accuracy, perfect.discs_lost) == (
        45_387,
        7912,
        1,
        0,
    )
    assert (perfect.worst_as_black.margin, perfect.worst_as_white.margin) == (-10, 10)
    assert positional.accuracy == pytest.approx(0.90, abs=0.006)
    assert random.accuracy == pytest.approx(0.49, abs=0.02)


@pytest.mark.parametrize("name", ["naive", "minimax:2"])
def test_the_worst_case_agrees_with_a_plain_walk(name):
    game, marks = make_game("othello", 4), grade(name, board=4)
    player = load_player(name, board=4)

    def worst(board, mine):
        moves = plain.moves(board)
        if not moves:
            going = plain.moves(plain.turned(board))
            return (
                worst(plain.turned(board), not mine)
                if going
                else plain.margin(board) * (1 if mine else -1)
            )
        if mine:
            moves = [
                moves[0] if name == "naive" else player.values(plain.position_of(board)).argmax()
            ]
        return min(worst(plain.play(board, move), not mine) for move in moves)

    start = plain.board_of(game.start(1)[0], 4)
    for case, colour in [(marks.worst_as_black, 1), (marks.worst_as_white, -1)]:
        assert (
            case.margin
            == worst(start, colour == 1)
            == colour * parse_game(game, case.transcript).margin()
        )


def test_larger_boards_are_graded_on_a_seeded_sample():
    options = {"board": 6, "positions": 100, "empties": 8}
    assert grade("perfect", **options).discs_lost == 0
    assert (
        grade("naive", **options) == grade("naive", **options) != grade("naive", seed=1, **options)
    )
    assert grade("naive", **options).accuracy < grade("positional:4", **options).accuracy


def test_own_games_give_positions_that_the_player_really_reaches():
    game = make_game("othello", 6)
    positions, history, _ = own_endgames(game, load_player("naive"), 20, 5, seed=0)
    assert len(np.unique(positions, axis=0)) == 20
    for position, moves in zip(positions, history, strict=True):
        record = Record(game, moves)
        assert (record.positions[-1] == position).all()
        assert all(record.moves[ply] == record.before(ply).legal()[0] for ply in range(6, 27))
    options = {"board": 6, "positions": 50, "empties": 6}
    assert grade("naive", source="own", **options) != grade("naive", **options)


def test_perfect_play_holds_every_opening():
    held = hold("perfect", board=6, positions=60, empties=8)
    assert (held.share, held.discs_lost, held.won + held.drawn) == (1, 0, 60)


def test_what_a_player_holds_agrees_with_a_plain_walk(flipq):
    def naive_against_perfect(board, mine):
        moves = plain.moves(board)
        if not moves and not plain.moves(plain.turned(board)):
            return plain.margin(board) * (1 if mine else -1)
        if not moves:
            return naive_against_perfect(plain.turned(board), not mine)
        move = moves[0] if mine else min(moves, key=lambda m: plain.exact(plain.play(board, m)))
        return naive_against_perfect(plain.play(board, move), not mine)

    game, outcomes = make_game("othello", 4), []
    openings = distinct_openings(game, 60, 7, np.random.default_rng(0))
    for position in Boards.after(game, openings).positions:
        due = plain.exact(board := plain.board_of(position, 4))
        outcomes.append((abs(due), naive_against_perfect(board, due >= 0)))
    flags = "--board", 4, "--hold", "--positions", 60, "--empties", 5, "--json"
    (held,) = flipq("grade", "naive", *flags).lines
    assert 0 < held["won_held"] == sum(got > 0 for _, got in outcomes) < held["won"]
    assert held["drawn_held"] == outcomes.count((0, 0))
    assert held["discs_lost"] == pytest.approx(np.mean([due - got for due, got in outcomes]))


@pytest.mark.parametrize("ending", ["obf", "pgn", "ggf"])
def test_the_saved_positions_are_the_costliest_by_solve_and_analyze(flipq, ending):
    every, file = flipq("grade", *SAMPLE, "--worst", 30, "--json").lines[0], f"worst.{ending}"
    losses = [mistake["discs_lost"] for mistake in every["mistakes"]]
    assert sum(losses) / 30 == pytest.approx(every["discs_lost"])
    assert flipq("grade", *SAMPLE, "--worst", 5, "--save", file).status == 0

    best = [line["score"] for line in flipq("solve", file, "--json").lines]
    moves = [line["move"] for line in flipq("analyze", "greedy", file, "--json").lines]
    exact = [line["discs"] for line in flipq("analyze", "perfect", file, "--json").lines]
    found = [score - discs[move] for score, move, discs in zip(best, moves, exact, strict=True)]
    assert found == sorted(losses, reverse=True)[:5]
    assert [entry.notes for entry in read_games(file)] == [()] * 5  # the browser's reader


def test_a_perfect_player_has_no_costly_positions(flipq):
    ran = flipq("grade", "perfect", *SAMPLE[1:], "--worst", 3, "--figure", "a.svg")
    assert "It loses discs in none of these positions." in ran.out
    assert "No move lost a disc" in svg_words("a.svg")


def test_the_figure_has_each_stages_own_grade(tmp_path, monkeypatch):
    drawn, draw = [], mistakes.draw_mistakes
    monkeypatch.setattr(mistakes, "draw_mistakes", lambda *a: drawn.append(draw(*a)) or drawn[0])
    result = grade("greedy", board=6, positions=30, empties=5, worst=2, figure=tmp_path / "a.svg")
    bars = {round(bar.get_center()[0]): bar.get_height() for bar in drawn[0].figure.axes[0].patches}
    grades = {n: grade("greedy", board=6, positions=30, empties=n).discs_lost for n in range(2, 6)}
    assert bars == pytest.approx(grades)
    first = result.mistakes[0]
    caption = f"played {first.move}, not {first.best}: −{first.discs_lost}"
    assert any(caption in text for text in svg_words(tmp_path / "a.svg"))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--figure a.jpg", ".png"),
        ("--figure no/a.png", "folder"),
        ("--save no/a.obf", "folder"),
        ("--worst 0 --save a.obf", "--worst"),
        ("--worst -1", "--worst"),
        ("--hold --worst 3", "--hold"),
    ],
)
def test_grade_refuses(flipq, flags, cause):
    assert flipq("grade", *SAMPLE, *flags.split()).refused(cause)
