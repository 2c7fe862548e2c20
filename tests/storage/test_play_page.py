"""`examples/play.html`, in Chromium, with ONNX Runtime from npm."""

import re
import subprocess

import plain
import pytest
from helpers import ROOT, program
from playwright.sync_api import expect

from flipq.rl import export, load_player
from flipq.rl.records import Record, square_name

pytest.importorskip("onnxruntime", reason="it is not built for every Python")
PAGE = ROOT / "examples" / "play.html"
CLASSES = {1: "you", -1: "computer", 0: "empty"}


@pytest.mark.slow
def test_a_whole_game_with_passes_follows_flipqs_rules(browser, tmp_path):
    address, package = re.search(
        r'"(https://[^"]+/(onnxruntime-web@[\d.]+))/', PAGE.read_text()
    ).groups()
    install = [program("npm"), "install", "--ignore-scripts", "--prefix", tmp_path, package]
    subprocess.run(install, check=True, capture_output=True)
    runtime = tmp_path / "node_modules" / "onnxruntime-web"
    page = browser.new_page()
    page.route(
        f"{address}/**",
        lambda route: route.fulfill(
            path=runtime / route.request.url.removeprefix(f"{address}/"),
            headers={"Access-Control-Allow-Origin": "*"},
        ),
    )
    page.goto(PAGE.as_uri())
    page.set_input_files("#file", export("pretrained", tmp_path / "a.onnx", small=True))

    player = load_player("pretrained")
    record, squares, notices = Record(player.game), page.locator("#board button"), []
    while record.turn:
        expect(page.locator("#status")).to_contain_text("Your move")
        notices.append(page.inner_text("#status"))
        enabled = squares.evaluate_all(
            "all => all.flatMap((each, at) => each.disabled ? [] : [at])"
        )
        assert enabled == plain.moves(tuple(record.cells()))
        page.get_by_label(square_name(record.game, enabled[0])).click()
        record.play(enabled[0])
        while record.turn == -1:
            record.play(int(player.values(record.positions[-1]).argmax()))
        expect(squares).to_have_class([CLASSES[cell] for cell in record.cells()])
    expect(page.locator("#status")).to_contain_text(
        "Game over: you {}, the computer {}.".format(*record.discs())
    )
    assert any("pass" in notice for notice in notices)
