"""Values worked by hand, and the traps of signs and masks."""

import numpy as np
import pytest
import torch
from support import (
    agent_with,
    played,
    positions_throughout,
    same_arrays,
    settings_for,
    training_with,
)

from flipq.rl import load_player, make_game
from flipq.rl.games.boards import Boards
from flipq.rl.learning import exploration, schedules, targets
from flipq.rl.learning.replay import Replay, Transitions
from flipq.rl.learning.schedules import Progress
from flipq.rl.settings import Settings

INF = np.inf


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
    q, target_q = np.array([[0.1, 0.7, -INF]]), np.array([[0.9, 0.2, -INF]])
    assert targets.best_value(q, target_q).tolist() == [0.2]


@pytest.mark.parametrize(
    ("td_lambda", "expected"), [(0.0, [-0.4, 0.6, 1]), (0.5, [-0.75, 0.8, 1]), (1.0, [-1, 1, 1])]
)
def test_lambda_returns_match_a_game_worked_by_hand(td_lambda, expected):
    # The second move is exploratory (0.1 for 0.4) and forces a pass. With λ = 0.5:
    # y2 = 0.6 + (1 − 0.6) / 2 = 0.8 and y1 = 0.4 + (0.8 − 0.1) / 2 = 0.75.
    # With λ = 1, y1 is clipped.
    # Beside it is a game that is lost with its first move.
    rewards, signs = np.array([[0, -0.5], [0, 0], [1, 0]]), np.array([[-1, 0], [1, 0], [0, 0]])
    best, taken = (
        np.array([[0.2, 0.3], [0.4, 0], [0.6, 0]]),
        np.array([[0.2, 0], [0.1, 0], [0.6, 0]]),
    )
    returns = targets.lambda_returns(rewards, signs, best, taken, 1.0, td_lambda)
    assert returns[:, 0] == pytest.approx(expected)
    assert returns[0, 1] == -0.5


def test_with_lambda_1_and_no_values_every_move_gets_its_own_games_discounted_result():
    agent = agent_with(agent="tabular", td_lambda=1, gamma=0.5, epsilon=1)
    rows = played(agent, count=50).transitions
    # Rows stand ply by ply, so each ply's games that go on are the next ply's rows, in order.
    sequel = dict(zip(np.flatnonzero(rows.signs), range(50, len(rows.moves)), strict=True))
    for row, later in sequel.items():
        assert (rows.next_positions[row] == rows.positions[later]).all()
        assert rows.next_moves[row] == rows.moves[later]
        assert rows.returns[row] == 0.5 * rows.signs[row] * rows.returns[later]
    assert rows.returns[:50].any()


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


@pytest.mark.parametrize("td_lambda", [0, 0.5])
def test_targets_come_from_the_target_network(td_lambda):
    agent = agent_with(recipe="textbook", td_lambda=td_lambda)
    flat = {name: np.zeros_like(array) for name, array in agent.q.state().items()}
    flat[max(name for name in flat if name.endswith("bias"))] += np.arctanh(0.25)
    agent.target.restore(flat)  # it now values every move at 0.25
    rows = played(agent, count=1).transitions
    # Before the last move, y = 0.25 + λ · (reward − 0.25).
    expected = rows.signs[-2] * (0.25 + td_lambda * (rows.rewards[-1] - 0.25))
    assert agent.targets(rows)[-2] == pytest.approx(expected)


def test_the_target_network_lags_until_it_is_copied():
    agent = agent_with(recipe="textbook", target_every=3)
    batch, equal = played(agent, count=8).transitions, []
    for _ in range(4):
        agent.learn(batch)
        equal.append(same_arrays(agent.q.state(), agent.target.state()))
    assert equal == [False, False, True, False]


class Constant(torch.nn.Module):
    def __init__(self, size, outputs):
        super().__init__()
        self.value, self.outputs = torch.nn.Parameter(torch.zeros(1)), outputs

    def forward(self, planes):
        return self.value.expand(len(planes), self.outputs)


@pytest.mark.parametrize(
    ("flags", "weights", "gradient"),
    [
        # Q is 0 and the targets are 0.5 and −1, so the squared errors' slopes are −1 and +2.
        ({"surprise": 0}, [1, 1], (-1 + 2) / 2),
        ({"surprise": 8}, [1, 1], (-1 * (1 + 8 * 0.25) + 2 * (1 + 8 * 1)) / 2),
        ({"surprise": 0}, [1, 0.25], (-1 + 2 * 0.25) / 2),
        ({"huber": 0.6}, [1, 1], (-1 + 2 * 0.6) / 2),
    ],
    ids=str,
)
def test_an_update_follows_the_weighted_loss(flags, weights, gradient):
    agent = agent_with(model=Constant, afterstates=False, **flags)
    batch = played(agent, count=2).transitions.take(np.arange(2))
    batch = batch._replace(returns=np.float32([0.5, -1]), weights=np.float32(weights))
    assert agent.learn(batch) == pytest.approx([0.5, -1])
    assert agent.q.network.value.grad.item() == pytest.approx(gradient)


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
    moves = exploration.sample_moves(q, np.full(1000, float(temperature)), np.arange(1000) / 1000)
    assert np.bincount(moves) / 1000 == pytest.approx(shares, abs=0.002)


@pytest.mark.parametrize(
    ("epsilon", "temperature", "shares"),
    [(0.3, 0, [0.1, 0.45, 0, 0.45]), (0.3, 1 / np.log(2), [0.24, 0.38, 0, 0.38])],
)
def test_moves_are_drawn_with_the_chances_that_exploration_states(epsilon, temperature, shares):
    q = np.tile(np.array([-1, 0, -INF, 0], np.float32), (40_000, 1))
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
    q = np.where(game.legal(boards.positions), np.float32(0), np.float32(-INF))
    greed = exploration.Greed(boards, Settings(greed=1, **flags), np.random.default_rng(0))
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


def test_replay_mirrors_a_board_with_its_move():
    training = training_with(symmetry=True)
    game, replay = training.agent.q.game, training.replay
    replay.add(played(training.agent, count=1).transitions)
    replay.ratio = 100
    batch = Transitions.joined(
        [*replay.batches(training.agent.sample, np.random.default_rng(0), True)]
    )
    assert (game.step(batch.positions, batch.moves).positions == batch.next_positions).all()
    replies = targets.value_of(game.legal(batch.next_positions), batch.next_moves)
    assert (replies == (batch.signs != 0)).all()
    assert len(np.unique(batch.positions, axis=0)) > 6 * len(replay)


def test_the_ring_keeps_exactly_the_latest_rows():
    replay, added = Replay(capacity=10, batch_size=1, ratio=1), 0
    for count in [3, 0, 7, 4, 9, 25, 10, 1]:
        replay.add(Transitions.zeros(count)._replace(moves=np.arange(added, added + count)))
        added += count
        assert sorted(replay.state()["replay/moves"]) == list(range(added))[-10:]


@pytest.mark.parametrize("parallel_games", [1, 16, 256])
def test_updates_keep_to_the_replay_ratio_however_many_games_a_round_has(parallel_games):
    flags = {"recipe": "textbook", "width": 8, "replay_ratio": 2.5, "games": 300}
    training, sizes = training_with(parallel_games=parallel_games, **flags), []
    learn = training.agent.learn
    training.agent.learn = lambda batch: sizes.append(len(batch.moves)) or learn(batch)
    measures = []
    training.run([lambda training, report: measures.append(report.measures)])
    assert sum(sizes) == int(2.5 * training.progress.moves)
    assert 0.8 * 512 < np.mean(sizes) <= max(sizes) <= 512  # so the target network keeps pace too
    assert measures[-1]["train/replay_ratio"] == pytest.approx(2.5, abs=0.001)


def test_schedules_follow_the_share_of_the_budget():
    settings = settings_for(games=1000, lr=0.1, lr_decay=0.2, epsilon=0.5, epsilon_end=0.1)
    assert schedules.learning_rate(settings, Progress(games=500)) == pytest.approx(0.06)
    assert schedules.learning_rate(settings, Progress(), processes=4) == pytest.approx(0.2)
    assert schedules.epsilon(settings, Progress(games=250)) == pytest.approx(0.4)
    assert schedules.round_size(settings, Progress(games=990)) == 10
    classic = settings_for(recipe="classic")
    steps = [schedules.epsilon(classic, Progress(moves=m)) for m in (9999, 10_000, 39_999)]
    assert steps == [0.2, 0.1, 0.05]


def test_afterstate_values_are_the_true_reward_at_the_end_and_signed_before_it():
    q = agent_with(model="mlp").q
    positions = positions_throughout(q.game, 20)
    parents, moves, step = q.game.expand(positions)
    later = q.network(torch.from_numpy(q.game.planes(step.positions)))[:, 0].detach().numpy()
    expected = np.select([step.signs < 0, step.signs > 0], [-later, later], q.rewards(step.margins))
    assert q.values(positions)[parents, moves] == pytest.approx(expected, abs=1e-6)
    assert q.taken(positions[parents], moves).detach().numpy() == pytest.approx(expected, abs=1e-6)
