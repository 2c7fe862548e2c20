"""Values worked by hand, and the traps of signs and masks."""

import numpy as np
import pytest
import torch
from support import positions_throughout

from flipq.rl import load_player, make_game
from flipq.rl.games.boards import Boards
from flipq.rl.learning import schedules, targets
from flipq.rl.learning.collector import collect
from flipq.rl.learning.exploration import Explorer, sample_moves
from flipq.rl.learning.replay import Replay, Transitions
from flipq.rl.learning.schedules import Progress
from flipq.rl.recipes import resolve
from flipq.rl.runs.agents import new_agent

INF = np.inf


def agent_with(**flags):
    return new_agent(resolve({"board": 4} | flags))


def played(agent, opponent=None, count=300):
    return collect(agent, opponent, np.arange(count), 1.0, np.random.default_rng(0))


def backup(reward, sign, value, gamma=1.0):
    return targets.backup(np.array([reward]), np.array([sign]), np.array([value]), gamma)[0]


def test_value_changes_sign_when_the_opponent_moves_next():
    assert backup(0.0, -1, 0.5, gamma=0.9) == pytest.approx(-0.45)


def test_value_keeps_its_sign_when_the_opponent_must_pass():
    assert backup(0.0, 1, 0.5) == 0.5


def test_the_end_of_a_game_is_its_reward_though_no_move_is_legal():
    assert backup(0.75, 0, -INF) == 0.75


def test_a_draw_is_worth_nothing_and_a_larger_margin_more():
    rewards = agent_with(margin_weight=0.5).q.rewards(np.array([-16, -4, 0, 2, 10]))
    assert rewards.tolist() == [-1, -0.625, 0, 0.5625, 0.8125]


def test_double_q_picks_with_one_network_and_values_with_the_other():
    q, judge = np.array([[0.1, 0.7, -INF]]), np.array([[0.9, 0.2, -INF]])
    assert targets.best_value(q, judge).tolist() == [0.2]


@pytest.mark.parametrize(
    ("td_lambda", "expected"), [(0.0, [-0.4, 0.6, 1]), (0.5, [-0.75, 0.8, 1]), (1.0, [-1, 1, 1])]
)
def test_lambda_returns_match_a_game_worked_by_hand(td_lambda, expected):
    # The second move is exploratory (0.1 for 0.4) and forces a pass. With λ = 0.5:
    # y2 = 0.6 + (1 − 0.6) / 2 = 0.8 and y1 = 0.4 + (0.8 − 0.1) / 2 = 0.75.
    # With λ = 1, y1 is clipped.
    columns = [0, 0, 1, 0], [-1, 1, 0, 0], [0.2, 0.4, 0.6, 0], [0.2, 0.1, 0.6, 0]
    returns = targets.lambda_returns(*(np.array(c)[:, None] for c in columns), 1.0, td_lambda)
    assert returns[:, 0] == pytest.approx([*expected, 0])


@pytest.mark.parametrize(
    "flags",
    [
        {"agent": "tabular", "initial_q": -0.5},
        {"recipe": "textbook", "target_every": 0},
        {"td_lambda": 0},
    ],
    ids=str,
)
def test_the_bootstrap_takes_the_best_legal_move_of_the_next_position(flags):
    agent = agent_with(**flags)
    batch = played(agent, count=30).transitions
    q, legal = agent.q.values(batch.next_positions), agent.q.game.legal(batch.next_positions)
    assert (np.isfinite(q) == legal).all()
    expected = [
        sign * max(q[row, legal[row]]) if sign else batch.rewards[row]
        for row, sign in enumerate(batch.signs)
    ]
    assert agent.targets(batch) == pytest.approx(expected)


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
    [(0, [0, 0.5, 0, 0.5]), (INF, [1 / 3, 1 / 3, 0, 1 / 3]), (1 / np.log(2), [0.2, 0.4, 0, 0.4])],
)
def test_exploration_is_a_softmax_over_legal_moves_with_random_ties(temperature, shares):
    q = np.tile(np.array([-1, 0, -INF, 0], np.float32), (1000, 1))
    moves = sample_moves(q, np.full(1000, float(temperature)), np.arange(1000) / 1000)
    assert np.bincount(moves) / 1000 == pytest.approx(shares, abs=0.002)


def test_greed_makes_some_sides_grab_discs_and_leaves_the_values_alone():
    game, flipped = make_game(), []
    boards = Boards.after(game, np.tile([37, 43, 18, 19, 26, 29], (2000, 1)))  # f5 d6 c3 d3 c4 f4
    q = np.where(game.legal(boards.positions), np.float32(0), np.float32(-INF))
    for greed in (0, 1):
        explorer = Explorer(
            resolve({"greed": greed, "opening_plies": 0}), 0, 2000, np.random.default_rng(0)
        )
        flipped.append(
            targets.value_of(
                game.flip_counts(boards.positions), explorer.moves(boards, np.arange(2000), q)
            ).mean()
        )
    assert flipped[1] > flipped[0] + 0.1
    assert q.max() == 0


def test_replay_mirrors_a_board_with_its_move():
    agent = agent_with(symmetry=True)
    replay = Replay(agent.q.game, agent.q.settings)
    replay.add(played(agent, count=1).transitions)
    (batch,) = replay.batches(np.random.default_rng(0))
    assert (agent.q.game.step(batch.positions, batch.moves).positions == batch.next_positions).all()
    assert len(np.unique(batch.positions, axis=0)) > 6 * len(replay)


def test_the_ring_keeps_exactly_the_latest_rows():
    replay, added = Replay(make_game(), resolve({"replay_size": 10})), 0
    for count in [3, 0, 7, 4, 9, 25, 10, 1]:
        replay.add(Transitions.zeros(count)._replace(moves=np.arange(added, added + count)))
        added += count
        assert sorted(replay.state()["moves"]) == list(range(added))[-10:]


def test_schedules_follow_the_share_of_the_budget():
    settings = resolve(
        {"games": 1000, "lr": 0.1, "lr_decay": 0.2, "epsilon": 0.5, "epsilon_end": 0.1}
    )
    assert schedules.learning_rate(settings, Progress(games=500)) == pytest.approx(0.06)
    assert schedules.epsilon(settings, Progress(games=250)) == pytest.approx(0.4)
    assert schedules.round_size(settings, Progress(games=990)) == 10
    classic = resolve({"recipe": "classic"})
    assert [schedules.epsilon(classic, Progress(moves=m)) for m in (9999, 10_000, 39_999)] == [
        0.2,
        0.1,
        0.05,
    ]


def test_afterstate_values_are_the_true_reward_at_the_end_and_signed_before_it():
    q = agent_with(model="mlp").q
    positions = positions_throughout(q.game, 20)
    parents, moves, step = q.game.expand(positions)
    later = q.network(torch.from_numpy(q.game.planes(step.positions)))[:, 0].detach().numpy()
    expected = np.select([step.signs < 0, step.signs > 0], [-later, later], q.rewards(step.margins))
    assert q.values(positions)[parents, moves] == pytest.approx(expected, abs=1e-6)
    assert q.taken(positions[parents], moves).detach().numpy() == pytest.approx(expected, abs=1e-6)
