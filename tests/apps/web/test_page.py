"""The page, in Chromium. `naive` plays the first legal move, so each game here is known."""

import re
import struct

import pytest
from browsing import (
    OPENING,
    SLIPS_4,
    discs,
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
from helpers import FORCED_PASS, PERFECT_4, WIPE_OUT
from playwright.sync_api import expect
from serving import Served, Slow

from flipq.rl import make_game
from flipq.rl.records.files import read_game
from flipq.rl.records.transcript import parse_game
from flipq.rl.roster import make_player

pytestmark = pytest.mark.slow


# Playing


def test_a_whole_game_by_clicking(visit, small):
    page = visit(small)
    while page.locator(".square.legal").count():
        move(page, page.locator(".square.legal").last.get_attribute("data-square"))
    record = parse_game(make_game(board=4), page.inner_text("#transcript"))
    assert not record.turn
    assert (page.inner_text("#status"), discs(page)) == (record.result(), record.discs())


def test_no_button_moves_while_stepping_and_forward_erases_nothing(visit, large):
    page = visit(large, "#" + OPENING.replace(" ", ""))
    places = "() => [...controls.children].map((b) => JSON.stringify(b.getBoundingClientRect()))"
    before = page.evaluate(places)
    page.hover("#back")
    for _ in range(3):
        page.mouse.down()
        page.mouse.up()
        assert page.evaluate(places) == before
    assert sum(discs(page)) == 4 + 3
    page.click("#forward")
    assert sum(discs(page)) == 4 + 4
    has_moves(page, OPENING)


def test_choosing_white_gives_black_to_the_player_and_outlasts_reload_and_back(visit, large):
    page = visit(large)
    page.locator("#sides").get_by_text("White").click()
    has_moves(page, "d3")
    move(page, "c3")
    for leave in (page.reload, lambda: (page.goto(f"{large.address}api/setup"), page.go_back())):
        leave()
        says(page, "#status", "White to move: your turn")
        has_moves(page, "d3 c3 b3")
        assert sides(page) == ("naive", "You")


def test_a_changed_address_is_followed_and_a_bad_one_costs_nothing(visit, large):
    page = visit(large, "#f5d6")
    page.goto(f"{large.address}#d3c3c4")  # as the first release wrote them
    has_moves(page, "d3 c3 c4")
    says(page, "#note", "Press Play on")
    page.goto(f"{large.address}#d3a1")
    says(page, "#notice", "ply 2: 'a1' is not a legal move")
    has_moves(page, "d3 c3 c4")
    page.goto(f"{large.address}#1.F5,%20F6")
    has_moves(page, "f5 f6")


def test_a_reload_while_it_thinks_goes_on(visit):
    slow = Slow()
    with Served(slow) as server:
        page = visit(server)
        square(page, "d3").click()
        says(page, "#status", "slow is thinking")
        page.reload()
        says(page, "#status", "slow is thinking")
        slow.go.set()
        has_moves(page, "d3 c3")


def test_a_pass_is_announced_and_stays_in_the_list(visit):
    slow = Slow()
    with Served(slow) as server:
        page = visit(server, f"#{FORCED_PASS.replace(' ', '')}&you=black", ready=False)
        says(page, "#banner", "You have no move and pass")
        says(page, "#note", "You have no move and pass")
        slow.go.set()
        says(page, "#status", "your turn")
        says(page, "#note", "Black had to pass, so White moved again")
        assert page.locator("#moves button").all_inner_texts()[7:10] == ["8. c1", "pass", "9. e3"]


def test_a_game_against_itself_can_be_stopped_and_leaves_your_text_alone(visit, large):
    page = visit(large)
    page.fill("#paste", "f5 d6 c")
    press(page, "Neither")
    says(page, "#transcript", "d3 c3")
    press(page, "Stop")
    settle(page)
    stopped_at = page.inner_text("#transcript")
    assert page.input_value("#paste") == "f5 d6 c"
    press(page, "Play on")
    expect(page.locator("#transcript")).to_have_text(re.compile(stopped_at + " .+"))


def test_a_game_can_be_had_back_after_new_game_in_three_ways(visit, large):
    page = visit(large, "#f5f6e6f4")
    for recover in (
        lambda: press(page, "Undo"),
        page.go_back,
        lambda: (page.click("#earlier summary"), page.locator("#shelf button").first.click()),
    ):
        press(page, "New game")
        has_moves(page, "")
        recover()
        has_moves(page, "f5 f6 e6 f4")


def test_taking_back_is_one_action_also_after_a_pass(visit, large):
    page = visit(large, f"#{FORCED_PASS.replace(' ', '')}e3")
    press(page, "Take back")
    has_moves(page, "d3 c3 b3 b2 f5 a3")
    page.keyboard.press("u")
    has_moves(page, "d3 c3 b3 b2")
    says(page, "#status", "your turn")


def test_an_illegal_click_says_why(visit, large):
    page = visit(large)
    for name, reason in [("a1", "a1 flips nothing"), ("d4", "d4 is taken")]:
        square(page, name).click()
        says(page, "#note", reason)
    says(page, "#legend", "legal")
    has_moves(page, "")


def test_the_keyboard_plays_and_keeps_its_focus_at_either_end(visit, large):
    page = visit(large)
    square(page, "a1").focus()
    for key in ["ArrowRight"] * 3 + ["ArrowDown"] * 2 + ["Enter"]:
        page.keyboard.press(key)
    has_moves(page, "d3 c3")
    expect(square(page, "d3")).to_be_focused()
    for button, count in [("#back", 4), ("#forward", 6), ("#first", 4), ("#last", 6)]:
        page.focus(button)
        for _ in range(3):
            page.keyboard.press("Enter")
        expect(page.locator(button)).to_be_focused()
        assert sum(discs(page)) == count
    page.keyboard.press("ArrowLeft")
    assert sum(discs(page)) == 5


def test_levels_are_offered_and_a_hint_is_a_best_move(visit, small):
    page = visit(small)
    expect(page.locator("#opponent option")).to_have_count(11)
    page.select_option("#opponent", "level:10")
    move(page, "b1")
    has_moves(page, "b1 a1")  # the only reply that wins by 10
    assert sides(page) == ("You", "Level 10")
    press(page, "Hint")
    says(page, "#note", "exactly −10 discs")
    assert exact_values("b1 a1")[page.get_attribute(".square.best", "data-square")] == -10


# Values


def test_values_are_in_discs_and_none_is_cut_off(visit):
    with Served("pretrained") as server:
        page = visit(server, "#f5d6c3d3c4f4f6f3e6e7d7c5")
        page.keyboard.press("v")
        settle(page)
        says(page, "#values-unit", "in discs")
        legal = page.locator(".square.legal").count()
        assert legal == page.locator(".value").count() == page.locator("#values button").count() > 6
        assert page.eval_on_selector("#values", "list => list.scrollHeight <= list.clientHeight")
        assert len(page.get_attribute("#chart polyline", "points").split()) == 13


def test_two_players_differ_in_name_and_colour(visit):
    game = make_game(board=4)
    players = [make_player("perfect", game) for _ in range(2)]
    for player, arm in zip(players, ("wide", "narrow"), strict=True):
        player.name = f"/home/someone/lab/study/{arm}/seed-0/player.safetensors"
    with Served(*players, board=4) as server:
        page = visit(server)
        assert page.locator("#advisers .key").all_inner_texts() == ["wide", "narrow"]
        assert square(page, "b1").locator(".value").all_inner_texts() == ["−10", "−10"]
        colours = "nodes => nodes.map((n) => getComputedStyle(n).color)"
        assert len(set(page.eval_on_selector_all("#advisers .key", colours))) == 2
        assert page.eval_on_selector_all("#advisers .key", colours) == page.eval_on_selector_all(
            "#chart polyline", colours
        )


# Opening and reviewing


def test_a_loaded_game_is_reviewed_and_each_mistake_is_one_click_away(visit, small):
    page = visit(small)
    load(page, SLIPS_4)
    has_moves(page, SLIPS_4)
    settle(page)
    numbered = [text.split()[:2] for text in page.locator("#moves button").all_inner_texts()]
    assert numbered == [[f"{ply}.", name] for ply, name in enumerate(SLIPS_4.split(), 1)]
    says(page, "#chart", "in discs")
    assert page.locator("#chart .level").all_text_contents() == ["+16", "+8", "0", "−8", "−16"]

    values = exact_values("b1")
    best, loss = max(values, key=values.get), max(values.values()) - values["c1"]
    for mistake in (page.locator(".chips button", has_text="2. c1"), page.locator(".dot").first):
        page.keyboard.press("End")
        mistake.click()
        assert page.evaluate("scrollY") == 0
        expect(page.locator(".square.played")).to_have_attribute("data-square", "c1")
        expect(page.locator(".square.played .tag")).to_have_text(signed(-loss))
        expect(page.locator(".square.best")).to_have_attribute("data-square", best)
        says(page, "#note", f"loses {loss} discs. Better is {best}")
    press(page, f"Try {best}")
    says(page, "#transcript", f"b1 {best}")


def test_a_tried_move_is_a_variation_with_a_way_back(visit, small):
    page = visit(small)
    load(page, PERFECT_4)
    has_moves(page, PERFECT_4)
    page.locator("#moves button").first.click()
    move(page, "c1")
    page.reload()
    has_moves(page, "b1 c1")
    says(page, "#status", "Variation")
    press(page, "To game")
    has_moves(page, PERFECT_4)
    assert sum(discs(page)) == 5
    page.click("#variations button")
    has_moves(page, "b1 c1")
    press(page, "Delete it")
    has_moves(page, PERFECT_4)
    expect(page.locator("#variations button")).to_have_count(0)


def test_a_refused_load_keeps_the_board_and_the_text_and_copy_takes_the_board(visit, large):
    page = visit(large, "#f5d6")
    for text, cause in [("", "empty"), ("# a note", "only comments"), ("f5 <b>x</b>", "<b>x</b>")]:
        load(page, text)
        says(page, "#file-message", cause)
        has_moves(page, "f5 d6")
        assert page.input_value("#paste") == text
    press(page, "Copy")
    says(page, "#copy", "Copied")
    assert page.evaluate("navigator.clipboard.readText()") == "f5 d6"


def test_pastes_of_every_kind_load_whole(visit, small):
    page = visit(small)
    for text, moves in [
        ("#b1a1", "b1 a1"),
        ("# my game\n1. B1 C\n1", "b1 c1"),
        ("# " + "a long note " * 500 + "\n" + PERFECT_4, PERFECT_4),
        (f"{small.address}#b1a3&you=both", "b1 a3"),
        ("(;GM[Othello]PB[a]PW[b]BO[4 ---- -O*- -*O- ---- *]B[A2//7.5]W[A1];)", "a2 a1"),
        ("-X---XX--XO----- O a1", "-X---XX--XO----- O a1"),
    ]:
        load(page, text)
        has_moves(page, moves)
    page.reload()
    says(page, "#status", "Black to move")
    assert discs(page) == (3, 3)
    page.evaluate("navigator.clipboard.writeText('c4 d4')")
    page.keyboard.press("ControlOrMeta+v")
    has_moves(page, "c4 d4")


def test_a_file_of_many_games_lets_one_choose_and_names_stay_text(visit, small):
    page = visit(small)
    games = [("Ada", "b1 a1"), ("Bad", "b1 d4"), ("<i>Eve</i>", PERFECT_4)]
    text = "".join(f'[Black "{name}"]\n[White "Bo"]\n\n{moves}\n\n' for name, moves in games)
    open_file(page, "club.pgn", text.encode())
    says(page, "#games-count", "3 games in club.pgn")
    says(page, "#games .bad", "'d4' is not a legal move")
    page.fill("#filter", "eve")
    page.locator("#games button").click()
    has_moves(page, PERFECT_4)
    assert sides(page) == ("<i>Eve</i>", "Bo")
    with page.expect_download() as download:
        press(page, "Save GGF")
    saved = read_game(download.value.path().read_bytes(), [make_game(board=4)])
    assert (saved.black, saved.record.transcript()) == ("<i>Eve</i>", PERFECT_4)


def test_a_binary_wthor_file_opens(visit, large):
    moves = [10 * int(row) + "abcdefgh".index(column) + 1 for column, row in WIPE_OUT.split()]
    header = struct.pack("<4BIHH4B", 20, 1, 1, 1, 201, 0, 2001, 8, 0, 22, 0)
    game = struct.pack("<3H2B60s", 1, 2, 3, 64, 64, bytes(moves))
    page = visit(large)
    open_file(page, "games.wtb", header + 201 * game)
    page.fill("#filter", "201.")
    page.locator("#games button").click()
    has_moves(page, WIPE_OUT)
    says(page, "#status", "Black wins")
    says(page, "#verdict", "The result turned at")


# The server's troubles


def test_the_page_follows_a_restart_with_other_players_and_another_board(visit):
    with Served("positional:1", "minimax:1") as server:
        page = visit(server, "#f5f6e6d6")
        server.stop()
        says(page, "#status", "Waiting for the server")
        server.start("naive", "positional:1")
        expect(page.locator("#columns .key")).to_have_text(["positional:1"])
        has_moves(page, "f5 f6 e6 d6")
        assert sides(page) == ("You", "positional:1")

        server.stop()
        server.start("naive", game="tictactoe")
        says(page, "#notice", "now plays 3×3 tictactoe")
        move(page, "b2")
        has_moves(page, "b2 a1")
        expect(page.locator(".square")).to_have_count(9)

        server.stop()
        server.start("naive")
        expect(page.locator(".square")).to_have_count(64)
        page.click("#earlier summary")
        page.locator("#shelf button").first.click()
        has_moves(page, "f5 f6 e6 d6")


def test_a_page_that_opens_while_the_server_is_down_keeps_its_game(visit, large):
    page = visit(large, "#f5d6c3d3")
    for unreachable in ("**/api/*", "**/api/positions"):
        page.route(unreachable, lambda route: route.abort())
        page.reload()
        says(page, "#status", "Waiting for the server")
        assert "#f5d6c3d3" in page.url
        page.unroute(unreachable)
        says(page, "#status", "your turn")
        has_moves(page, "f5 d6 c3 d3")


def test_a_hung_server_is_shown_and_the_move_is_not_lost(visit, large):
    page = visit(large)
    release = large.hang()
    try:
        square(page, "d3").click()
        says(page, "#status", "Waiting for the server")
    finally:
        release.set()
    has_moves(page, "d3 c3")
    says(page, "#status", "your turn")


def test_slow_searches_freeze_neither_their_pages_nor_another_tab(visit):
    with Served(Slow(), "naive") as server:
        # A browser has six connections to a server, for all its tabs.
        waiting = [visit(server, "#d3&you=black", ready=False) for _ in range(6)]
        for page in waiting:
            says(page, "#status", "slow is thinking")
        other = visit(server, "#&against=naive")
        move(other, "f5")
        has_moves(other, "f5 f4")
        press(waiting[0], "Stop")
        move(waiting[0], "c5")
        has_moves(waiting[0], "d3 c5")
