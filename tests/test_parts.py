"""What courses teach, on values worked by hand."""

import numpy as np
import plain
import pytest
import torch
from support import agent_with, played, positions_after, positions_throughout, training_with

from flipq.models.heads import SHARPNESS, Distributional, Dueling
from flipq.rl import FlipqError, TabularAgent, make_game
from flipq.rl.games.othello import FEW_DISCS
from flipq.rl.learning import n_step, traps
from flipq.rl.learning.distributional import projected
from flipq.rl.learning.priority import PrioritisedReplay
from flipq.rl.learning.replay import Transitions

Q = np.float32([[0.2, 0.8, -np.inf, -0.4]])
TARGET_Q = np.float32([[0.1, 0.5, -np.inf, 0.9]])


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


def test_n_step_rows_skip_ahead_with_the_signs_and_discounts_between():
    # Two games, ply by ply. Rows 0, 2, 4 and 5 are one, with a pass, which its last mover wins.
    agent = agent_with(agent="tabular", n_step=3, gamma=0.5, initial_q=0.8)
    rows = played(agent, count=6).transitions.take(np.arange(6))
    rows = rows._replace(
        signs=np.int8([-1, -1, 1, 0, -1, 0]),
        rewards=np.float32([0, 0, 0, -0.4, 0, 1]),
        next_positions=agent.q.game.start(6),
        next_moves=np.arange(6),
    )
    stored = n_step.extend(rows, rows, np.array([2, 3, 4, 0, 5, 1]), n_step=3, gamma=0.5)
    assert stored.signs.tolist() == [1, 0, 0, 0, 0, 0]
    assert stored.next_moves[0] == 4
    assert agent.targets(stored) == pytest.approx([0.125 * 0.8, 0.2, -0.25, -0.4, -0.5, 1])


def test_n_step_rows_lead_n_moves_on_in_real_games():
    agent = agent_with(agent="tabular", n_step=3)
    rows = played(agent, count=1).transitions
    assert (rows.next_positions[:-3] == rows.positions[3:]).all()
    assert (rows.signs[:-3] != 0).all()
    assert not rows.signs[-3:].any()


def test_huber_is_the_squared_error_and_then_a_straight_line():
    loss = agent_with(huber=0.5).loss(torch.tensor([0.2, -0.5, 1.5]), torch.zeros(3))
    assert loss.tolist() == pytest.approx([0.04, 0.25, 0.25 + 2 * 0.5 * 1.0])


def test_prioritised_replay_draws_by_error_and_weights_the_bias_away():
    agent = agent_with(agent="tabular", priority=0.5, replay_size=4, lr=0)
    replay, rng = PrioritisedReplay(4, 1, 1, None, alpha=0.5), np.random.default_rng(0)
    rewards = np.float32([0.99, 0.24, 0.03])  # and 0.01 more: priorities of 1, 0.5 and 0.2
    replay.add(Transitions.zeros(3)._replace(moves=np.arange(3), rewards=rewards))
    first = agent.sample(replay, 3000, rng)
    assert np.bincount(first.moves) / 3000 == pytest.approx([1 / 3] * 3, abs=0.03)
    replay.update_priorities(agent.learn(first))
    replay.add(Transitions.zeros(1)._replace(moves=np.array([3])))  # as urgent as the most urgent
    batch = agent.sample(replay, 27_000, rng)
    assert np.bincount(batch.moves) / 10_000 == pytest.approx([1, 0.5, 0.2, 1], abs=0.02)
    assert batch.weights == pytest.approx(np.sqrt([0.2, 0.4, 1, 0.2])[batch.moves])


def test_the_table_weights_its_update():
    agent = agent_with(agent="tabular", lr=0.5)
    batch = Transitions.zeros(1)._replace(rewards=np.float32([0.8]), weights=np.float32([0.25]))
    agent.learn(batch)
    assert agent.q.state()["values"] == pytest.approx([0.1])


def test_a_dueling_head_centres_advantages_on_the_legal_moves():
    planes = torch.zeros(1, 4, 2, 2)
    planes[0, 2, 0] = 1  # only the top row is legal
    head = Dueling(lambda planes: torch.tensor([[0.5, 0.3, -0.1, 0.9, 0.0]]))
    assert head(planes)[0, :2].tolist() == pytest.approx([0.7, 0.3])


def test_a_distributional_head_values_a_move_at_its_mean():
    chances = torch.tensor([[0.5, 0.25, 0.25, 0.1, 0.2, 0.7]])  # of −1, 0 and 1, for two moves
    head = Distributional(lambda planes: chances.log() / SHARPNESS, atoms=3)
    assert head(None)[0].tolist() == pytest.approx([-0.25, 0.6])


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


def test_each_piece_of_an_own_agent_is_what_the_loop_calls():
    class Own(TabularAgent):
        defaults = {"replay_size": 100, "batch_size": 5, "lr": 1}  # noqa: RUF012

        def explore(self, positions, q, rng):
            return (q > -np.inf).argmax(axis=1)

        def sample(self, replay, count, rng):
            return replay.take(np.zeros(count, np.int64))

        def targets(self, batch):
            return np.full(len(batch.moves), 0.625)

    training = training_with(agent=Own, games=1)
    training.run()
    assert {
        name: a.tolist() for name, a in training.agent.q.state().items() if name != "positions"
    } == {
        "moves": [1],
        "values": [0.625],
    }
    with pytest.raises(FlipqError, match="--replay-size"):
        training_with(agent=Own, replay_size=0)


@pytest.mark.parametrize("size", [6, 8])
def test_the_quick_look_for_traps_misses_none(size, monkeypatch):
    game = make_game("othello", size)
    positions = positions_throughout(game, 3000)
    rows = Transitions.zeros(len(positions))._replace(positions=positions)
    quick = traps.find(game, rows, gamma=1)
    monkeypatch.setattr(game, "exposed", lambda p: np.bitwise_count(p[:, 0]) <= FEW_DISCS)
    assert len(quick.moves) > 10
    assert all(map(np.array_equal, quick, traps.find(game, rows, gamma=1)))


def test_every_move_that_allows_a_wipe_out_is_stored_as_lost():
    agent = agent_with(board=8, gamma=0.9, traps=True)
    game, positions = agent.q.game, positions_after(agent.q.game, 7, 4000)
    positions = positions[np.bitwise_count(positions[:, 0]) <= 2][:150]
    rows = Transitions.zeros(len(positions))._replace(positions=positions)
    found = traps.find(game, rows, gamma=0.9)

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
