"""The positions behind a grade, and `show`."""

import re
from pathlib import Path

import numpy as np
import pytest
from support import PERFECT_4, positions_after

from flipq.rl import FlipqError, grade, make_game, read_games, show
from flipq.rl.evaluation import mistakes
from flipq.rl.records.transcript import parse_game

SAMPLE = ["greedy", "--board", 6, "--positions", 30, "--empties", 6]


def words(svg):
    return re.findall(r">([^<>]+)</text>", Path(svg).read_text("utf-8"))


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
    assert "No move lost a disc" in words("a.svg")


def test_the_figure_has_each_stages_own_grade(tmp_path, monkeypatch):
    drawn, draw = [], mistakes._draw
    monkeypatch.setattr(mistakes, "_draw", lambda *a: drawn.append(draw(*a)) or drawn[0])
    result = grade("greedy", board=6, positions=30, empties=5, worst=2, figure=tmp_path / "a.svg")
    bars = {round(bar.get_center()[0]): bar.get_height() for bar in drawn[0].figure.axes[0].patches}
    grades = {n: grade("greedy", board=6, positions=30, empties=n).discs_lost for n in range(2, 6)}
    assert bars == pytest.approx(grades)
    first = result.mistakes[0]
    caption = f"played {first.move}, not {first.best}: −{first.discs_lost}"
    assert any(caption in text for text in words(tmp_path / "a.svg"))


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


def test_show_takes_moves_a_board_line_a_diagram_and_an_array():
    record = parse_game(make_game(board=6), "c2 b4")
    diagram = re.sub("[()]", " ", repr(show("c2 b4", board=6)))
    for given in (record.board_line(), diagram, record.positions[-1], record.positions[-1][0]):
        picture = show(given, "minimax:1")
        assert (picture.record.cells(), picture.record.turn) == (record.cells(), record.turn)
        assert list(picture.labels) == record.legal()


def test_show_saves_a_batch_and_says_where_it_stops(tmp_path):
    show(positions_after(make_game(board=4), 3, 30)).save(tmp_path / "a.svg")
    assert words(tmp_path / "a.svg").count("Black to move") == 24
    assert any("first 24 of 30" in text for text in words(tmp_path / "a.svg"))
    show(PERFECT_4, "pretrained").save(tmp_path / "b.png")
    assert (tmp_path / "b.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("given", [np.ones((3, 3)), np.ones(2), np.zeros((0, 2)), "f5 f5", None])
def test_show_refuses(given):
    with pytest.raises(FlipqError):
        show(given)
