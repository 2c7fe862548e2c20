"""Targets and losses, on values worked by hand, and the traps of signs and masks."""

import numpy as np
import pytest
import torch
from helpers import agent_with, played, positions_throughout, same_arrays

from flipq.models.heads import SHARPNESS
from flipq.rl.learning import targets
from flipq.rl.learning.variants.distributional import projected

Q = np.float32([[0.2, 0.8, -np.inf, -0.4]])
TARGET_Q = np.float32([[0.1, 0.5, -np.inf, 0.9]])


def backup(reward, sign, value, gamma=1.0):
    return targets.backup(np.array([reward]), np.array([sign]), np.array([value]), gamma)[0]


def test_value_changes_sign_when_the_opponent_moves_next():
    assert backup(0.0, -1, 0.5, gamma=0.9) == pytest.approx(-0.45)


def test_value_keeps_its_sign_when_the_opponent_must_pass():
    assert backup(0.0, 1, 0.5) == 0.5


def test_the_end_of_a_game_is_its_reward_though_no_move_is_legal():
    assert backup(0.75, 0, -np.inf) == 0.75


def test_a_draw_is_worth_nothing_and_a_larger_margin_more():
    rewards = agent_with(margin_weight=0.5).q.rewards(np.array([-16, -4, 0, 2, 10]))
    assert rewards.tolist() == [-1, -0.625, 0, 0.5625, 0.8125]


def test_double_q_picks_with_one_network_and_values_with_the_other():
    q, target_q = np.array([[0.1, 0.7, -np.inf]]), np.array([[0.9, 0.2, -np.inf]])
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


def test_afterstate_values_are_the_true_reward_at_the_end_and_signed_before_it():
    q = agent_with(model="mlp").q
    positions = positions_throughout(q.game, 20)
    parents, moves, step = q.game.expand(positions)
    later = q.network(torch.from_numpy(q.game.planes(step.positions)))[:, 0].detach().numpy()
    expected = np.select([step.signs < 0, step.signs > 0], [-later, later], q.rewards(step.margins))
    assert q.values(positions)[parents, moves] == pytest.approx(expected, abs=1e-6)
    assert q.taken(positions[parents], moves).detach().numpy() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("agent", ["tabular", "dqn"])
@pytest.mark.parametrize(
    ("bootstrap", "value"),
    [("max", 0.5), ("sarsa", 0.1), ("expected-sarsa", 0.1 * 0.1 + 0.8 * 0.5 + 0.1 * 0.9)],
)
def test_a_position_is_worth_its_best_its_played_or_its_mean_move(agent, bootstrap, value):
    learner = agent_with(agent=agent, bootstrap=bootstrap, epsilon=0.3, temperature=0)
    assert learner.position_value(Q, TARGET_Q, moves=np.array([0])) == pytest.approx([value])


def test_sarsa_backs_up_the_move_that_was_really_played_next():
    agent = agent_with(agent="tabular", bootstrap="sarsa", gamma=0.5)
    rows = played(agent, count=1).transitions
    values = np.linspace(-0.9, -0.1, len(rows.moves), dtype=np.float32)  # worse than untried moves
    agent.q.restore({"positions": rows.positions, "moves": rows.moves, "values": values})
    assert agent.targets(rows) == pytest.approx(
        [*(0.5 * rows.signs[:-1] * values[1:]), rows.rewards[-1]]
    )


def test_huber_is_the_squared_error_and_then_a_straight_line():
    loss = agent_with(huber=0.5).loss(torch.tensor([0.2, -0.5, 1.5]), torch.zeros(3))
    assert loss.tolist() == pytest.approx([0.04, 0.25, 0.25 + 2 * 0.5 * 1.0])


def test_a_return_between_two_atoms_is_shared_by_nearness():
    shared = projected(np.array([[-0.25, 0.0, 0.5]]), np.array([[0.4, 0.1, 0.5]]))
    assert shared[0] == pytest.approx([0.4 * 0.25, 0.4 * 0.75 + 0.1 + 0.25, 0.25])


def test_a_distribution_is_mirrored_when_the_opponent_moves_next():
    class Fixed(torch.nn.Module):
        def __init__(self, size, outputs):
            super().__init__()
            self.logits = torch.nn.Parameter(torch.tensor([0.1, 0.2, 0.7]).log() / SHARPNESS)

        def forward(self, planes):
            return self.logits.repeat(len(planes), 16)

    agent = agent_with(model=Fixed, atoms=3)
    batch = played(agent, count=3).transitions.take(np.arange(3))
    batch = batch._replace(signs=np.int8([-1, 1, 0]), rewards=np.float32([0, 0, -0.5]))
    targets = np.array([[0.7, 0.2, 0.1], [0.1, 0.2, 0.7], [0.5, 0.5, 0]])
    assert agent.targets(batch) == pytest.approx(targets, abs=1e-6)
    loss = agent.loss(agent.predict(batch), torch.tensor(targets, dtype=torch.float32))
    assert loss[2].item() == pytest.approx(-(np.log(0.1) + np.log(0.2)) / 2)
    assert agent.learn(batch) == pytest.approx([-1.2, 0, -1.1], abs=1e-6)
