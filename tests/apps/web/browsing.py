"""Chromium, servers for it, and the steps that the page's tests share."""

import pytest
from helpers import WIPE_OUT, program
from playwright.sync_api import expect, sync_playwright
from serving import Served

from flipq.rl import make_game
from flipq.rl.players.perfect import perfect
from flipq.rl.records.transcript import parse_game

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
OPENING = "f5 d6 c3 d3 c4 f4"
SLIPS_4 = "b1 c1 d2 a1"  # the start of a 4x4 game with mistakes in it
NEARLY_WON = "#" + WIPE_OUT.replace(" ", "")[:-2] + "&you=black&against=level:1"
UPRIGHT = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
SIDEWAYS = UPRIGHT | {"viewport": {"width": 740, "height": 360}}
expect.set_options(timeout=120_000)  # the first review compiles the search


@pytest.fixture(scope="module")
def browser():
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def desktop(browser):
    """Its tabs share their storage, which starts empty."""
    with browser.new_context(
        viewport={"width": 1280, "height": 800},
        reduced_motion="reduce",
        permissions=["clipboard-read", "clipboard-write"],
    ) as context:
        yield context


@pytest.fixture(scope="module")
def large():
    with Served("naive") as served:
        yield served


@pytest.fixture(scope="module")
def small():
    with Served("naive", board=4) as served:
        yield served


@pytest.fixture
def visit(browser, desktop):
    """Open a tab, in which no script may fail and nothing may be fetched from elsewhere."""
    closables, trouble = [], []

    def open_tab(server, address="", ready=True, **device):
        context = browser.new_context(reduced_motion="reduce", **device) if device else desktop
        page = context.new_page()
        closables.append(context if device else page)
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("request", lambda sent: server.address in sent.url or trouble.append(sent.url))
        page.goto(server.address + address)
        if ready:
            settle(page)
        return page

    yield open_tab
    for closable in closables:
        closable.close()
    assert not trouble


def settle(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def square(page, name):
    return page.locator(f"[data-square={name}]")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def move(page, name):
    square(page, name).click()
    settle(page)


def load(page, text):
    page.fill("#paste", text)
    page.click("#load")


def open_file(page, name, content):
    page.set_input_files("#file", {"name": name, "mimeType": "text/plain", "buffer": content})


def has_moves(page, moves):
    expect(page.locator("#transcript")).to_have_text(moves)


def says(page, selector, text):
    expect(page.locator(selector)).to_contain_text(text)


def discs(page):
    return page.locator(".square.black").count(), page.locator(".square.white").count()


def sides(page):
    return page.inner_text("#black-name"), page.inner_text("#white-name")


def exact_values(moves):
    """Each legal move's final margin after these moves on 4x4."""
    record = parse_game(make_game(board=4), moves)
    values = perfect(record.game).values(record.positions[-1])[0]
    return {"abcd"[move % 4] + str(move // 4 + 1): int(values[move]) for move in record.legal()}


def signed(number):
    return f"{number:+d}".replace("-", "−") if number else "0"
