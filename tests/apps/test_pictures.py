"""`show`, and the boards and tables that a notebook draws."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import CONNECT_FOUR, PERFECT_4, WIPE_OUT, positions_after, svg_words
from matplotlib.colors import to_hex

from flipq.rl import FlipqError, Player, make_game, match, show
from flipq.rl.records.transcript import parse_game
from flipq.rl.support.figures import Plot


def test_show_takes_moves_a_board_line_a_diagram_and_an_array():
    record = parse_game(make_game(board=6), "c2 b4")
    diagram = re.sub("[()]", " ", repr(show("c2 b4", board=6)))
    for given in (record.board_line(), diagram, record.positions[-1], record.positions[-1][0]):
        picture = show(given, "minimax:1")
        assert (picture.records[0].cells(), picture.records[0].turn) == (
            record.cells(),
            record.turn,
        )
        assert list(picture.values[0]) == record.legal()


def test_show_saves_a_batch_and_says_where_it_stops(tmp_path):
    show(positions_after(make_game(board=4), 3, 30)).save(tmp_path / "a.svg")
    assert svg_words(tmp_path / "a.svg").count("Black to move") == 24
    assert any("first 24 of 30" in text for text in svg_words(tmp_path / "a.svg"))
    show(PERFECT_4, "pretrained").save(tmp_path / "b.png")
    assert (tmp_path / "b.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("given", [np.ones((3, 3)), np.ones(2), np.zeros((0, 2)), "f5 f5", None])
def test_show_refuses(given):
    with pytest.raises(FlipqError):
        show(given)


@pytest.fixture
def discs(monkeypatch):
    """A function that gives {(column, row): colour} for the first board that a notebook shows."""
    shown, html = [], Plot.html
    monkeypatch.setattr(Plot, "html", lambda plot: shown.append(plot.figure) or html(plot))

    def discs(thing):
        ElementTree.fromstring(re.search("<svg.*</svg>", thing._repr_html_(), re.DOTALL)[0])
        axes = shown[-1].axes[0]
        assert axes.yaxis_inverted()
        return {
            (int(disc.center[0] + 1), int(disc.center[1] + 1)): to_hex(disc.get_facecolor())
            for disc in axes.patches
            if disc.radius > 0.3
        }

    return discs


def test_a_position_is_drawn_with_its_discs_in_place(discs):
    black, white = "#111111", "#f8f8f8"
    after_b1 = {(2, 1): black, (2, 2): black, (2, 3): black, (3, 2): black, (3, 3): white}
    assert discs(show("b1", board=4)) == after_b1
    assert "Black wins" in show(WIPE_OUT)._repr_html_()
    assert discs(show("g6", game=CONNECT_FOUR)) == {(7, 6): black}
    game = make_game("othello", 4)
    assert len(discs(show(game.start(2)))) == 4


def test_a_players_values_are_drawn_on_the_moves():
    assert show("", "perfect", board=4)._repr_html_().count(">-10<") == 4
    assert repr(show("", "perfect", board=4)).count("-10") == 4
    with pytest.raises(FlipqError, match="no values"):
        show("", "random")


def test_a_name_in_a_result_stays_text():
    class First(Player):
        name = "<script>"

        def choose(self, turn):
            return turn.legal.argmax(axis=1)

    html = match(First(), First(), board=4, games=2)._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<script>" not in html
