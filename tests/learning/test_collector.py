"""Playing the games to learn from: the rows stored, exploration and traps."""

import numpy as np
import plain
import pytest
from helpers import agent_with, played, positions_after, positions_throughout

from flipq.rl import load_player, make_game
from flipq.rl.games.boards import Boards
from flipq.rl.games.othello import FEW_DISCS
from flipq.rl.learning import exploration
from flipq.rl.learning.collector import find_traps
from flipq.rl.learning.flags import checked
from flipq.rl.learning.replay import Transitions


def test_self_play_stores_what_the_rules_give_from_the_movers_view():
    agent = agent_with()
    rows = played(agent).transitions
    step = agent.q.game.step(rows.positions, rows.moves)
    assert set(rows.signs) == {-1, 0, 1}
    assert (rows.signs == step.signs).all()
    assert (rows.next_positions == step.positions).all()
    assert (np.sign(rows.rewards) == np.sign(step.margins)).all()
    assert (rows.returns[rows.signs == 0] == rows.rewards[rows.signs == 0]).all()


def test_a_fixed_opponents_replies_are_part_of_the_step():
    games = played(agent_with(), load_player("perfect", board=4))
    assert set(games.transitions.signs) == {0, 1}
    assert games.seats.tolist() == [1, -1] * 150
    assert (games.margins[games.seats == 1] <= -10).all()
    final = games.transitions.rewards[games.transitions.signs == 0]
    assert sorted(np.sign(final)) == sorted(np.sign(games.margins))


@pytest.mark.parametrize(
    ("temperature", "shares"),
    [
        (0, [0, 0.5, 0, 0.5]),
        (np.inf, [1 / 3, 1 / 3, 0, 1 / 3]),
        (1 / np.log(2), [0.2, 0.4, 0, 0.4]),
    ],
)
def test_exploration_is_a_softmax_over_legal_moves_with_random_ties(temperature, shares):
    q = np.tile(np.array([-1, 0, -np.inf, 0], np.float32), (1000, 1))
    moves = exploration.sample_moves(q, np.full(1000, float(temperature)), np.arange(1000) / 1000)
    assert np.bincount(moves) / 1000 == pytest.approx(shares, abs=0.002)


@pytest.mark.parametrize(
    ("epsilon", "temperature", "shares"),
    [(0.3, 0, [0.1, 0.45, 0, 0.45]), (0.3, 1 / np.log(2), [0.24, 0.38, 0, 0.38])],
)
def test_moves_are_drawn_with_the_chances_that_exploration_states(epsilon, temperature, shares):
    q = np.tile(np.array([-1, 0, -np.inf, 0], np.float32), (40_000, 1))
    assert exploration.chances(q[:1], epsilon, temperature)[0] == pytest.approx(shares)
    moves = exploration.sample(q, epsilon, temperature, np.random.default_rng(0))
    assert np.bincount(moves) / len(q) == pytest.approx(shares, abs=0.01)


@pytest.mark.parametrize(
    ("flags", "share"),
    [({}, 0.25), ({"greed_share": 0.2, "greed_plies": 7}, 0.1), ({"greed_plies": 6}, 0)],
)
def test_greed_makes_some_sides_grab_discs_and_leaves_the_values_alone(flags, share):
    game, games = make_game(), np.arange(2000)
    boards = Boards.after(game, np.tile([37, 43, 18, 19, 26, 29], (2000, 1)))  # f5 d6 c3 d3 c4 f4
    q = np.where(game.legal(boards.positions), np.float32(0), np.float32(-np.inf))
    greed = exploration.Greed(
        boards,
        checked({"greed": 1, "greed_share": 0.5, "greed_plies": 0} | flags),
        np.random.default_rng(0),
    )
    seen = greed.with_bonus(games, q)
    greedy = seen.max(axis=1) > 0
    assert greedy.mean() == pytest.approx(share, rel=0.12)
    assert (seen[greedy].argmax(axis=1) == game.flip_counts(boards.positions[:1]).argmax()).all()
    assert q.max() == 0


def test_only_a_games_opening_is_random():
    agent = agent_with(agent="tabular", board=6, opening_plies=2)
    agent.explore = lambda positions, q, rng: q.argmax(axis=1)
    rows = played(agent, count=900).transitions
    strayed = rows.moves != agent.q.game.legal(rows.positions).argmax(axis=1)
    # Two thirds of the games open at random, and three of the four first moves are not the first.
    assert strayed[:900].mean() == pytest.approx(2 / 3 * 3 / 4, abs=0.05)
    assert strayed[900:1800].any()
    assert not strayed[1800:].any()


@pytest.mark.parametrize("size", [6, 8])
def test_the_quick_look_for_traps_misses_none(size, monkeypatch):
    game = make_game("othello", size)
    positions = positions_throughout(game, 3000)
    rows = Transitions.zeros(len(positions))._replace(positions=positions)
    quick = find_traps(game, rows, gamma=1)
    monkeypatch.setattr(game, "exposed", lambda p: np.bitwise_count(p[:, 0]) <= FEW_DISCS)
    assert len(quick.moves) > 10
    assert all(map(np.array_equal, quick, find_traps(game, rows, gamma=1)))


def test_every_move_that_allows_a_wipe_out_is_stored_as_lost():
    agent = agent_with(board=8, gamma=0.9, traps=True)
    game, positions = agent.q.game, positions_after(agent.q.game, 7, 4000)
    positions = positions[np.bitwise_count(positions[:, 0]) <= 2][:150]
    rows = Transitions.zeros(len(positions))._replace(positions=positions)
    found = find_traps(game, rows, gamma=0.9)

    expected = []
    for position in positions:
        board = plain.board_of(position, game.size)
        for move in plain.moves(board):
            after = plain.play(board, move)
            ends = [plain.position_of(plain.play(after, reply)) for reply in plain.moves(after)]
            if any(0 in end for end in ends):
                expected.append((position.tolist(), move))
    assert expected
    assert list(zip(found.positions.tolist(), found.moves.tolist(), strict=True)) == expected
    assert agent.targets(found) == pytest.approx(np.full(len(expected), -0.9))
