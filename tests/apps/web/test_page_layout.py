"""The page, in Chromium: screens of every size, the focus, and double clicks."""

import io

import pytest
from browsing import (
    NEARLY_WON,
    SIDEWAYS,
    UPRIGHT,
    has_moves,
    load,
    move,
    press,
    says,
    settle,
    square,
)
from PIL import Image
from playwright.sync_api import expect
from serving import Served

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("device", [UPRIGHT, SIDEWAYS], ids=["upright", "sideways"])
def test_a_phone_shows_the_whole_board_with_targets_of_44_px(visit, large, device):
    page = visit(large, "#f5d6&review=1", **device)
    square(page, "c3").tap()
    has_moves(page, "f5 d6 c3 d3")
    for part in ("#board", "#status", "#controls"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= device["viewport"]["width"]
    smallest = """targets => Math.min(...targets.filter((target) => target.checkVisibility())
        .flatMap((target) => [target.offsetWidth, target.offsetHeight]))"""
    assert page.eval_on_selector_all("button, select, summary", smallest) >= 44
    load(page, "f5 a1")
    says(page, "#file-message", "'a1' is not a legal move")
    expect(page.locator("#file-message")).to_be_in_viewport(ratio=1)


SCREENS = "683x625 800x600 568x320 540x360 667x375 1024x600 360x640 600x560 500x500"


@pytest.mark.parametrize("size", SCREENS.split())
def test_the_board_and_its_controls_fit_and_the_notice_is_off_the_board(visit, large, size):
    width, height = map(int, size.split("x"))
    page = visit(large, NEARLY_WON, viewport={"width": width, "height": height})
    move(page, "c5")
    for part in ("#board", "#controls", "#result"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    says(page, "#note", "see where it turned")
    assert page.eval_on_selector("#words", "words => words.scrollHeight <= words.clientHeight")
    assert page.eval_on_selector_all(
        "#controls *", "b => b.every((x) => x.scrollWidth <= x.clientWidth)"
    )
    press(page, "New game")
    expect(page.locator("#undo")).to_be_in_viewport(ratio=1)
    a, b = (page.locator(part).bounding_box() for part in ("#notice", "#board"))
    assert a["x"] >= b["x"] + b["width"] or a["y"] + a["height"] <= b["y"]


CONTRAST = """(element) => {
  const luminance = (colour) => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map((x) => ((x / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (x) => {
    const colour = getComputedStyle(x).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(x.parentElement) : colour;
  };
  const { outlineColor, outlineStyle, opacity } = getComputedStyle(element);
  const pair = [outlineColor, behind(element)].map(luminance);
  return outlineStyle === "none" ? 0 : (opacity * Math.max(...pair)) / Math.min(...pair);
}"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_focus_survives_and_can_be_seen(visit, large, scheme):
    page = visit(large, "#f5d6c3d3", color_scheme=scheme)
    page.keyboard.press("Tab")  # rings are drawn for those who use the keyboard
    for button in ("#undo", "#notice [aria-label=Dismiss]"):
        for pressed in ("#new", button):
            page.focus(pressed)
            assert page.eval_on_selector(pressed, CONTRAST) >= 3
            page.keyboard.press("Enter")
        expect(page.locator("#new")).to_be_focused()
    page.go_back()
    has_moves(page, "f5 d6 c3 d3")
    for part in ("#to-game", "#sides button", ".square", "#moves [tabindex='0']"):
        page.focus(part)
        assert page.eval_on_selector(part, CONTRAST) >= 3
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#moves button").nth(2)).to_be_focused()


def test_a_double_click_is_one_move(visit):
    with Served("greedy") as server:
        page = visit(server, "#&you=both")
        square(page, "f5").dblclick()
        settle(page)
        assert page.inner_text("#note") == ""
        press(page, "Values")
        page.locator("#values button").first.dblclick(delay=200)
        settle(page)
        assert len(page.inner_text("#transcript").split()) == 2


def test_a_double_click_on_a_button_acts_once(visit, small):
    page = visit(small, "#b1a1a2c1&you=black")
    page.dblclick("#take-back", delay=200)
    settle(page)
    has_moves(page, "b1 a1")
    for button in ("#hint", "#heat"):
        page.dblclick(button, delay=200)
        expect(page.locator(button)).to_have_attribute("aria-pressed", "true")
    page.dblclick("#back")  # but those that step may be clicked quickly
    says(page, "#status", "Move 1")


def test_the_focus_ring_shows_on_the_hinted_square_among_the_values(visit, small):
    page = visit(small, "#b1a1")
    for key in "vh":
        page.keyboard.press(key)
    hinted = page.locator(".square.best.valued")
    hinted.focus()
    picture = Image.open(io.BytesIO(hinted.screenshot())).convert("RGB")
    top_edge = [picture.getpixel((picture.width // 2, y)) for y in range(4)]
    assert top_edge.count((0xFF, 0xC9, 0x33)) >= 2


def test_the_results_banner_leaves_the_board(visit, large):
    page = visit(large, NEARLY_WON)
    move(page, "c5")
    says(page, "#result", "You win")
    expect(page.locator("#result")).to_be_hidden()
    says(page, "#note", "You win")
