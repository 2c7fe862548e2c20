"""The real server, through HTTP and through Chromium."""

import re

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright
from support import FLIPQ, FORCED_PASS, PERFECT_4, program, spawn

from flipq.rl import make_game
from flipq.rl.records.transcript import parse_game

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def address():
    process = spawn([*FLIPQ, "serve", "naive", "pretrained", "--port", 0])
    try:
        yield re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
    finally:
        process.terminate()
        assert "Traceback" not in process.communicate()[1]


@pytest.fixture(scope="module")
def browser():
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def open_page(browser, address):
    contexts, trouble = [], []

    def open_(**options):
        contexts.append(
            browser.new_context(
                reduced_motion="reduce",
                permissions=["clipboard-read", "clipboard-write"],
                **options,
            )
        )
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: trouble.append(error))
        page.on(
            "request",
            lambda request: request.url.startswith(address) or trouble.append(request.url),
        )
        page.goto(address)
        expect(page.locator("#status")).to_contain_text("your turn")
        return page

    yield open_
    for context in contexts:
        context.close()
    assert not trouble


def square(page, name):
    return page.locator(f"[data-square={name}]")


def settled(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")
    return page.input_value("#transcript")


def move(page, name):
    square(page, name).click()
    expect(square(page, name)).to_have_class(re.compile("black|white"))
    return settled(page)


def test_a_whole_game_with_a_pass_by_clicking(open_page):
    page = open_page()
    page.select_option("#white-seat", label="You")
    for name in FORCED_PASS.split():
        move(page, name)
    expect(page.locator("#status")).to_contain_text("Black has no move and passes")
    page.select_option("#white-seat", label="pretrained")
    expect(page.locator("#black-side")).to_have_class(re.compile("to-move"))
    record = parse_game(make_game(), settled(page))
    while record.turn:
        record = parse_game(
            record.game, move(page, page.locator(".playable").first.get_attribute("data-square"))
        )
    expect(page.locator("#status")).to_have_text(record.result())
    assert (
        page.locator(".square.black").count(),
        page.locator(".square.white").count(),
    ) == record.discs()


def test_the_keyboard_plays_shows_values_steps_back_and_tries_another_line(open_page):
    page = open_page()
    square(page, "a1").focus()
    for key in ["ArrowRight"] * 3 + ["ArrowDown"] * 2 + ["Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#transcript")).to_have_value("d3 c3")
    expect(square(page, "d4")).to_have_class(re.compile("white.*flipped"))
    page.keyboard.press("v")
    expect(page.locator(".value")).to_have_count(4)
    page.keyboard.press("Home")
    expect(page.locator("#black-count")).to_have_text("2")
    assert move(page, "f5") == "f5 f4"


def test_transcripts_paste_and_copy_and_two_tabs_stay_apart(open_page):
    first, second = open_page(), open_page()
    first.fill("#transcript", "1. F5 D6\n2. C3")
    first.click("#load")
    expect(first.locator("#transcript")).to_have_value("f5 d6 c3")
    assert move(second, "d3") == "d3 c3"
    first.reload()
    expect(first.locator("#transcript")).to_have_value("f5 d6 c3")
    first.click("#copy")
    expect(first.locator("#copy")).to_have_text("Copied")
    assert first.evaluate("navigator.clipboard.readText()") == "f5 d6 c3"
    first.fill("#transcript", "f5 <b>x</b>")
    first.click("#load")
    expect(first.locator("#error")).to_contain_text("ply 2: '<b>x</b>'")


def test_the_page_fits_a_phone(open_page):
    page = open_page(viewport={"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert square(page, "d3").bounding_box()["width"] >= 36


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"transcript": "f5", "player": 1}, 200),
        ({"transcript": "f5", "player": 2}, 400),
        ({"transcript": "f5", "player": -1}, 400),
        ({"transcript": "f5", "player": "greedy"}, 400),
        ({"transcript": PERFECT_4}, 400),
        ([], 400),
        ({"transcript": " " * 5000}, 413),
    ],
)
def test_a_request_chooses_only_among_the_players_and_has_a_size_limit(address, body, status):
    assert httpx.post(f"{address}api/reply", json=body, trust_env=False).status_code == status


def test_requests_made_for_other_sites_are_refused(address):
    assert httpx.get(address, headers={"Host": "other.example"}, trust_env=False).status_code == 400
    assert (
        httpx.post(f"{address}api/line", content='{"transcript": ""}', trust_env=False).status_code
        == 415
    )


def test_a_port_in_use_is_reported(flipq, address):
    assert flipq("serve", "naive", "--port", httpx.URL(address).port).refused("--port")
