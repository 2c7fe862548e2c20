"""The page, in Chromium: a game keeps its players, advice agrees with itself, and lists last."""

import re
import struct

import pytest
from browsing import (
    NEARLY_WON,
    OPENING,
    SLIPS_4,
    UPRIGHT,
    exact_values,
    has_moves,
    load,
    move,
    open_file,
    press,
    says,
    settle,
    sides,
    signed,
    square,
)
from helpers import PERFECT_4, WIPE_OUT, wait_until
from playwright.sync_api import expect
from serving import Served, table_that_tried

from flipq.rl import make_game
from flipq.rl.records.files import read_game

pytestmark = pytest.mark.slow


def pgn(moves, black="Ann", white="Bob", result="*"):
    tags = {
        "Event": "Paris",
        "Date": "1995.05.01",
        "Black": black,
        "White": white,
        "Result": result,
    }
    return "".join(f'[{name} "{value}"]\n' for name, value in tags.items()) + f"\n{moves}\n\n"


def saved(page, board=4):
    with page.expect_download() as download:
        press(page, "Save PGN")
    return read_game(download.value.path().read_bytes(), [make_game(board=board)])


def opened(visit, server, text, moves):
    page = visit(server)
    load(page, text)
    has_moves(page, moves)
    settle(page)
    return page


def shelved(page):
    return [text.split("\n")[0] for text in page.locator("#shelf button span").all_text_contents()]


def choose_side(page, side):
    page.locator("#sides").get_by_text(side).click()


# A game owns its players, result and notes


def test_a_win_is_announced_and_outlasts_the_choices_for_the_next_game(visit, large):
    page = visit(large, NEARLY_WON)
    move(page, "c5")
    choose_side(page, "White")
    page.select_option("#opponent", "level:5")
    page.reload()
    says(page, "#banner", "You win")
    says(page, "#status", "Empty squares count for the winner: 64-0")
    game = saved(page, board=8)
    assert (game.black, game.white, game.result) == ("You", "Level 1", "64-0")
    press(page, "New game")
    assert shelved(page)[0].startswith("You – Level 1")
    expect(page.locator("#black-name")).to_have_text("Level 5")


def test_changing_sides_in_mid_game_plays_nothing_until_play_on(visit, large):
    page = visit(large)
    move(page, "d3")
    choose_side(page, "White")
    says(page, "#note", "Press Play on")
    settle(page)
    assert (page.inner_text("#transcript"), sides(page)) == ("d3 c3", ("You", "naive"))
    press(page, "Play on")
    has_moves(page, "d3 c3 b3")
    assert sides(page) == ("You / naive", "naive")


@pytest.mark.parametrize("how", ["variation", "promoted", "played on"])
def test_other_moves_than_the_players_own_are_marked_as_analysis(visit, small, how):
    moves, result = ("b1", "*") if how == "played on" else (PERFECT_4, "3-13")
    page = opened(visit, small, pgn(moves, result=result), moves)
    page.locator("#moves button").first.click()
    move(page, "c1")
    if how == "promoted":
        press(page, "Make it the game")
    page.reload()
    says(page, "#recorded", "Analysis")
    game = saved(page)
    assert sides(page) == (game.black, game.white) == ("Ann", "Bob")
    assert (game.event, game.result, game.record.transcript()) == ("Analysis: Paris", "", "b1 c1")


def test_back_brings_back_a_games_note_and_its_place_in_the_list(visit, small):
    page = visit(small)
    open_file(
        page, "club.pgn", (pgn("b1 a1", result="1-0") + pgn(PERFECT_4, result="16-0")).encode()
    )
    for row, note in enumerate(["stop before the end", "not the one that the moves give"]):
        page.locator("#games button").nth(row).click()
        says(page, "#file-message", note)
    page.go_back()
    says(page, "#file-message", "stop before the end")
    says(page, "#games [aria-current=true]", "1. Ann")


def test_games_that_start_alike_both_stay_on_the_shelf(visit, small):
    page = opened(visit, small, pgn("b1 a1"), "b1 a1")
    load(page, pgn("b1 a1 a2", black="Eve"))
    has_moves(page, "b1 a1 a2")
    choose_side(page, "White")
    for _ in range(3):
        press(page, "New game")
        has_moves(page, "b1")
    assert [name[:9] for name in shelved(page)] == ["Eve – Bob", "Ann – Bob"]
    press(page, "Undo")
    has_moves(page, "b1 a1 a2")


def test_a_game_that_stops_early_shows_its_result_and_keeps_its_event(visit, small):
    page = opened(visit, small, "id,winner,moves\n1,1,b1a1", "b1 a1")
    says(page, "#scoreboard", "Result: Black won")
    load(page, "(;GM[Othello]RE[+0.000]TY[4]B[b1];)")
    says(page, "#scoreboard", "Result: a draw")
    load(page, pgn("b1 c1"))
    has_moves(page, "b1 c1")
    game = saved(page)
    assert (game.event, game.date) == ("Paris", "1995.05.01")


def test_a_reload_loses_no_move_while_the_browser_refuses_a_new_address(visit, large):
    page = visit(large, "#f5d6&you=both")
    page.evaluate("() => { history.replaceState = () => { throw new DOMException(); }; }")
    move(page, "c3")
    assert "c3" not in page.url  # or this would test nothing
    page.reload()
    has_moves(page, "f5 d6 c3")


def test_an_address_of_moves_alone_stays_still_after_a_reload(visit, large):
    page = visit(large, "#f5d6c3")
    page.reload()
    says(page, "#note", "Press Play on")
    for key in ("ArrowLeft", "End"):
        page.keyboard.press(key)
    settle(page)
    has_moves(page, "f5 d6 c3")


def test_a_double_click_opens_one_earlier_game_and_its_row_stays_as_it_was(visit, large):
    page = visit(large, NEARLY_WON)
    move(page, "c5")
    for first in ("d3", "f5"):
        press(page, "New game")
        move(page, first)
    page.click("#earlier summary")
    rows = page.locator("#shelf button").all_inner_texts()
    assert "Black 13, White 0" in rows[2]
    page.locator("#shelf button").nth(2).dblclick(delay=200)
    has_moves(page, WIPE_OUT)
    press(page, "New game")
    settle(page)
    assert page.locator("#shelf button").all_inner_texts() == rows


def test_a_held_key_takes_back_one_move_which_can_be_had_again(visit, large):
    page = visit(large)
    for name in ("d3", "b3"):
        move(page, name)
    moves = page.inner_text("#transcript")
    for _ in range(10):
        page.keyboard.down("u")
        settle(page)
    has_moves(page, "d3 c3")
    page.click("#variations button")
    has_moves(page, moves)


def test_back_to_a_game_that_has_gone_on_loses_no_move(visit, large):
    page = visit(large, "#f5d6&you=both")
    press(page, "New game")
    press(page, "Undo")
    for name in ("c3", "d3", "c4", "f4"):
        move(page, name)
    left = page.evaluate("navigation.currentEntry.index")
    page.go_back()
    settle(page)
    assert page.evaluate("navigation.currentEntry.index") == left - 1
    has_moves(page, OPENING)


def test_a_reload_keeps_the_files_list_and_the_plain_address_offers_the_live_game(visit, small):
    page = visit(small)
    move(page, "b1")
    open_file(page, "club.pgn", (pgn("b1 c1") + pgn(PERFECT_4, black="Eve")).encode())
    page.locator("#games button").first.click()
    has_moves(page, "b1 c1")
    open_file(visit(small), "other.pgn", 2 * pgn("d3").encode())
    kept = "async () => (await (await caches.open('flipq.file.1')).keys()).length"
    wait_until(lambda: page.evaluate(kept) == 2)
    page.reload()
    says(page, "#games [aria-current=true]", "1. Ann")
    press(page, "Next game")
    has_moves(page, PERFECT_4)
    page = visit(small)
    press(page, "Resume")
    has_moves(page, "b1 a1")


# Advice


def test_values_say_whose_they_are_and_the_reviewers_agree_with_the_hint(visit):
    with Served("greedy", board=4) as server:
        page = visit(server, "#b1")
        press(page, "Values")
        says(page, "#opinion", "opinion of greedy")
        exact = {name: signed(value) for name, value in exact_values("b1").items()}
        for button in ("Hint", "Reviewer's"):
            press(page, button)
            says(page, "#opinion", "reviewer's values")
            settle(page)
            assert {name: square(page, name).inner_text().split()[-1] for name in exact} == exact
            press(page, button)


def test_a_marked_move_and_next_mistake_lead_to_the_mistake(visit, small):
    page = opened(visit, small, SLIPS_4, SLIPS_4)
    for button in (page.locator("#next-mistake"), page.locator("#moves button").nth(1)):
        page.keyboard.press("End")
        button.click()
        says(page, "#note", "Played c1")


def test_try_again_hides_the_answer_and_judges_each_guess(visit, small):
    page = opened(visit, small, SLIPS_4, SLIPS_4)
    press(page, "Values")
    press(page, "Try again")
    says(page, "#note", "c1 was played")
    values = exact_values("b1")
    assert (max(values, key=values.get), page.locator(".square.best, .value").count()) == ("a1", 0)
    assert "a1" not in page.inner_text("#review-card").replace("4. a1", "") + page.inner_text(
        "#words"
    )
    square(page, "a3").click()
    says(
        page,
        "#note",
        f"a3 saves {values['a3'] - values['c1']} of the {values['a1'] - values['c1']} discs",
    )
    expect(page.locator(".square.best")).to_have_count(0)
    square(page, "a1").click()
    says(page, "#note", "Yes: a1 loses nothing")
    has_moves(page, SLIPS_4)


def test_an_estimated_turning_point_says_so(visit, large):
    page = opened(visit, large, WIPE_OUT, WIPE_OUT)
    says(page, "#verdict", "That is an estimate")


def test_a_failed_hint_can_be_asked_for_again(visit, small):
    page = visit(small)
    page.route("**/api/advice", lambda route: route.fulfill(status=500), times=1)
    press(page, "Hint")
    says(page, "#note", "ask again")
    press(page, "Hint")
    says(page, "#note", "Best is")


def test_the_picker_names_what_it_lacks_shows_strength_and_ignores_shortcuts(visit):
    with Served("pretrained") as server:
        page = visit(server, "#&against=level:11")
        says(page, "#notice", "no player “level:11”")
        says(page, "#opponent option:checked", "pretrained: above level 7")
        page.select_option("#opponent", "level:2")
        page.focus("#opponent")
        page.keyboard.press("p")
        assert page.input_value("#opponent") == "level:2"


def test_try_again_shows_no_best_move_after_a_reload_and_asks_in_view_on_a_phone(visit, small):
    page = visit(small, **UPRIGHT)
    load(page, SLIPS_4)
    says(page, "#verdict", "turned at")
    press(page, "Try again")
    for part in ("#board", "#note"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    page.route("**/api/review", lambda route: None)  # it never answers
    page.reload()
    says(page, "#note", "Looking for the mistakes")
    press(page, "Values")
    says(page, "#values-unit", "hidden while you try again")
    expect(page.locator(".square.best, .value")).to_have_count(0)


def test_every_mistake_is_listed_and_one_sides_can_be_gone_through(visit, large):
    page = visit(large, "#f5d6c3d3c4f4f6f3e6e7d7c5b6g5")
    mistake = {"move": "a1", "best": "b1", "line": ["b1"], "exact": True, "given": False}
    mistake |= {"discs": -5, "best_discs": 0, "discs_lost": 5}
    moves = [mistake | {"ply": n, "colour": ["white", "black"][n % 2]} for n in range(1, 15)]
    answer = {"json": {"moves": moves}, "headers": {"Flipq-Launch": large.views.setup["launch"]}}
    page.route("**/api/review", lambda route: route.fulfill(**answer))
    press(page, "Review")
    expect(page.locator(".chips button")).to_have_count(14)
    page.get_by_title("Go through only white's mistakes").click()
    for ply in (2, 4, 6):
        page.keyboard.press("n")
        says(page, ".chips [aria-current=true]", f"{ply}. a1")


def test_a_table_shows_no_value_and_no_best_move_where_it_has_tried_none(visit):
    with Served(table_that_tried("b1"), board=4) as server:
        page = visit(server)
        press(page, "Values")
        says(page, "#values-unit", "never tried")
        assert page.locator(".value").all_inner_texts()[1:] == ["?"] * 3
        expect(page.locator("[data-square=b1] [data-heat='0'], #values .top")).to_have_count(2)
        move(page, "d3")
        assert set(page.locator(".value, #values span").all_inner_texts()) == {"?"}
        expect(page.locator("[data-heat='0'], #values .top")).to_have_count(0)


# The list of games


def test_the_list_goes_past_200_finds_one_player_and_survives_a_refused_paste(visit, large):
    header = struct.pack("<4BIHH4B", 20, 1, 1, 1, 260, 0, 2001, 8, 0, 22, 0)
    games = [struct.pack("<3H2B60s", 3, n % 40, 13, 32, 32, bytes([56, 64])) for n in range(260)]
    page = visit(large)
    open_file(page, "games.wtb", header + b"".join(games))
    says(page, "#games-count", "The first 200 are listed")
    load(page, "f5 a1")
    says(page, "#file-message", "'a1' is not a legal move")
    page.locator("#games button").last.click()
    press(page, "Next game")
    says(page, "#games [aria-current=true]", "201.")
    expect(page.locator("#games button")).to_have_count(260)
    page.fill("#filter", "Player 3")
    expect(page.locator("#games button")).to_have_count(7)
    press(page, "Previous game")
    says(page, "#games [aria-current=true]", "164. player 3 –")


@pytest.mark.parametrize("device", [{}, UPRIGHT], ids=["desktop", "phone"])
def test_next_stays_under_the_pointer_when_a_note_appears(visit, small, device):
    page = visit(small, **device)
    games = [pgn(PERFECT_4), pgn("b1 a1", result="1-0"), pgn(PERFECT_4, result="16-0")] * 2
    open_file(page, "club.pgn", "".join(games).encode())
    page.hover("#next-game")
    for number in range(1, 7):
        page.mouse.down(click_count=number)
        page.mouse.up(click_count=number)
        says(page, "#place", f"Game {number} of 6")
        settle(page)
        assert bool(page.inner_text("#file-message")) == (number % 3 != 1)


def test_a_second_paste_of_the_same_length_is_another_list(visit, small):
    page = visit(small)
    for name, moves in [("Ann", "b1 a1"), ("Eve", "b1 c1")]:
        load(page, pgn(moves, black=name) * 2)
        says(page, "#games", f"1. {name}")
        expect(page.locator("#games [aria-current=true]")).to_have_count(0)
        press(page, "Next game")
        has_moves(page, moves)


def test_a_search_finds_a_name_without_its_accent_and_a_year(visit, small):
    page = visit(small)
    load(page, pgn("b1 a1", black="Lévy") + pgn("b1 c1").replace("1995", "1996"))
    for text, found in [("levy", "1. Lévy"), ("1996", "2. Ann"), ("1995", "1. Lévy")]:
        page.fill("#filter", text)
        expect(page.locator("#games button")).to_have_text([re.compile(found)])
