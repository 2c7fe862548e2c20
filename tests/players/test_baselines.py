"""The fixed players: naive, greedy, minimax and the ten levels."""

import os
import signal
import threading
from itertools import pairwise

import numpy as np
import plain
import pytest
from helpers import positions_after, positions_throughout, posix_only

from flipq.rl import Turn, load_player, make_game, match
from flipq.rl.games import tree
from flipq.rl.players import baselines
from flipq.rl.search.deepening import compiled_weights


def choices(player, game, positions):
    return player.choose(Turn(game, positions, np.random.default_rng(0))).tolist()


@pytest.mark.parametrize(
    ("name", "estimate"),
    [("minimax", plain.discs_estimate), ("positional", plain.positional_estimate)],
)
@pytest.mark.parametrize(("size", "depth", "each"), [(4, 5, 3), (4, 1, 8), (6, 3, 1), (8, 2, 1)])
def test_alpha_beta_gives_plain_minimax_values_through_passes(name, estimate, size, depth, each):
    game, player = make_game("othello", size), load_player(f"{name}:{depth}", board=size)
    many = positions_throughout(game, 30)
    parents, _, step = game.expand(many)
    before_a_pass = many[parents[step.signs > 0]][:8]
    positions = np.vstack([positions_throughout(game, each)[:: size // 4], before_a_pass])
    expected = np.full((len(positions), game.squares), -np.inf)
    for row, board in enumerate(plain.board_of(position, size) for position in positions):
        for move in plain.moves(board):
            expected[row, move] = -plain.minimax(plain.play(board, move), depth - 1, estimate)
    assert len(before_a_pass)
    assert (player.values(positions) == expected).all()
    assert choices(player, game, positions) == expected.argmax(axis=1).tolist()


def test_naive_takes_the_first_move_and_greedy_the_first_that_flips_most():
    game = make_game()
    positions = positions_throughout(game, 2)
    boards = [plain.board_of(position, 8) for position in positions]
    assert choices(load_player("naive"), game, positions) == [
        plain.moves(board)[0] for board in boards
    ]
    most = [max(plain.moves(b), key=lambda move, b=b: len(plain.flipped(b, move))) for b in boards]
    assert choices(load_player("greedy"), game, positions) == most


@posix_only
@pytest.mark.parametrize(
    ("name", "plies"),
    [
        ("perfect", 34),
        ("positional:12", 25),
        ("search:14:pretrained", 20),
        ("search:60s:pretrained", 20),
    ],
)
def test_ctrl_c_stops_a_search_of_hours_and_the_player_goes_on(name, plies):
    game, player = make_game(), load_player(name)
    ending = positions_after(game, 56, 3)
    before = player.values(ending)
    if name == "perfect":
        player.guide_by(*guide(game))  # else Ctrl-C would come while torch is imported
        player.values(ending)
    threads = threading.active_count()
    timer = threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        player.values(positions_after(game, plies, 500))
    timer.join()
    assert threading.active_count() <= threads
    assert (player.values(ending) == before).all()


def guide(game):
    q = load_player("pretrained", board=game.size).q
    return q, compiled_weights(q)


def test_plain_minimax_gives_the_same_values_in_small_batches(monkeypatch):
    game = make_game("tictactoe")
    player, positions = baselines.minimax(game, 4), tree.levels(game)[3].positions
    whole = player.values(positions)
    monkeypatch.setattr(tree, "BATCH", 100)
    assert np.array_equal(player.values(positions), whole)


@pytest.mark.parametrize("board", [4, 6, 8])
def test_level_1_is_a_little_better_than_chance(board):
    assert 0.55 <= match("level:1", "random", board=board, games=2000).score <= 0.75


@pytest.mark.slow
@pytest.mark.parametrize(("board", "games", "top"), [(4, 6000, 10), (6, 300, 9), (8, 60, 9)])
def test_each_level_beats_the_one_below(board, games, top):
    """Level 10 thinks too long for a test on the larger boards."""
    levels = [load_player(f"level:{level}", board=board) for level in range(1, top + 1)]
    for weaker, stronger in pairwise(levels):
        assert match(stronger, weaker, board=board, games=games).score > 0.5, stronger.name


def test_a_level_errs_by_grabbing_discs_and_seldom_by_much():
    game, rng = make_game(), np.random.default_rng(0)
    positions = positions_after(game, 24, 400)
    discs = np.array([advice.discs for advice in load_player("pretrained").advice_on(positions)])
    flips, rows, best = game.flip_counts(positions), np.arange(len(discs)), discs.argmax(axis=1)

    def errors(name):
        moves = load_player(name).choose(Turn(game, positions, rng))
        wrong = moves != best
        lost, grabbed = (table[rows, moves] - table[rows, best] for table in (-discs, flips))
        return lost[wrong].mean(), grabbed[wrong].mean()

    (lost, grabbed), (lost_by_chance, grabbed_by_chance) = errors("level:5"), errors("random")
    assert lost < lost_by_chance / 2
    assert grabbed > grabbed_by_chance + 0.5
