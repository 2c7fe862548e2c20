"""Copying and pasting in Firefox, whose clipboard has other rules than Chromium's."""

import pytest
from firefox import firefox
from helpers import wait_until
from serving import Served


@pytest.mark.slow
def test_copying_and_pasting_by_button_and_by_keys(tmp_path):
    with Served("naive", board=4) as server, firefox(tmp_path) as tab:

        def shows(selector, text, attribute="textContent"):
            wait_until(lambda: text in tab.read(selector, attribute))

        tab.call("Navigate", url=f"{server.address}#b1a1")
        shows("#status", "your turn")

        # The button copies the board, and not the text that was refused.
        tab.type("#paste", "b1 d4")
        tab.click("#load")
        shows("#file-message", "'d4' is not a legal move")
        tab.click("#copy")
        shows("#copy", "Copied")
        tab.click("#paste")
        tab.control("a")
        tab.control("v")
        shows("#paste", "b1 a1", "value")

        # Outside the box, the keys copy the game and open one.
        tab.click("[data-square=a2]")
        shows("#transcript", "b1 a1 a2 c1")
        tab.control("c")
        tab.click("#new")
        wait_until(lambda: not tab.read("#transcript"))
        tab.control("v")
        shows("#transcript", "b1 a1 a2 c1")
