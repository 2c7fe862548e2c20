"""The replay buffer, its priorities, and rows that look n steps ahead."""

import numpy as np
import pytest
from helpers import agent_with, played, same_arrays, training_with

from flipq.rl import FlipqError, TabularAgent
from flipq.rl.games import Othello
from flipq.rl.learning import targets
from flipq.rl.learning.replay import Replay, Transitions
from flipq.rl.learning.variants import n_step
from flipq.rl.learning.variants.priority import PrioritisedReplay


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


def test_the_ring_drops_the_oldest_rounds_first():
    replay, counts = Replay(capacity=10, batch_size=1, ratio=1), [3, 0, 7, 4, 9, 10, 1, 25]
    rounds = np.repeat(np.arange(len(counts)), counts)
    for number, count in enumerate(counts):
        replay.add(Transitions.zeros(count)._replace(moves=np.full(count, number)))
        assert sorted(replay.state()["replay/moves"]) == rounds[rounds <= number][-10:].tolist()


@pytest.mark.parametrize("flags", [{}, {"parallel_games": 256}, {"priority": 0.5}])
def test_openings_are_learned_from_as_often_as_endings_in_a_small_replay(flags):
    learned = []

    class Counting(TabularAgent):
        def learn(self, batch):
            learned.append(self.q.game.empties(batch.positions))
            return np.ones(len(batch.moves), np.float32)

    training_with(agent=Counting, board=6, games=6000, replay_size=1000, **flags).run()
    by_stage = np.bincount((np.concatenate(learned) - 1) // 8)
    assert by_stage / by_stage.sum() == pytest.approx([0.25] * 4, abs=0.02)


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


def stored_with(remember, count, **flags):
    own = type("Own", (TabularAgent,), {"remember": remember})
    return played(agent_with(agent=own, board=6, n_step=3, **flags), count=count).transitions


@pytest.mark.parametrize(
    "rows", [slice(None, None, 2), slice(None, None, -1), slice(4, 9), slice(0)], ids=str
)
def test_rows_that_remember_keeps_still_look_n_moves_ahead(rows):
    def some(self, played, following):
        return played.take(np.arange(len(played.moves))[rows])

    whole = played(agent_with(agent="tabular", board=6, n_step=3, gamma=0.9), count=1).transitions
    expected = Transitions._make(column[rows] for column in whole)
    assert same_arrays(stored_with(some, 1, gamma=0.9)._asdict(), expected._asdict())


def test_dropping_rows_of_many_games_leaves_three_step_rows():
    def even_moves(self, played, following):
        return played.take(np.flatnonzero(played.moves % 2 == 0))

    rows, game = stored_with(even_moves, 200), Othello(6)
    plies = game.empties(rows.positions) - game.empties(rows.next_positions)
    assert set(rows.moves % 2) == {0}
    assert set(plies[rows.signs != 0]) == {3}
    assert set(plies[rows.signs == 0]) == {1, 2, 3}


def test_a_reward_that_remember_adds_is_summed_over_the_n_steps():
    def with_bonus(self, played, following):
        assert (played.next_positions[:-1] == played.positions[1:]).all()  # one-step rows
        return played._replace(rewards=played.rewards + np.float32(0.1))

    # The first three moves alternate, so the mover gets two bonuses and the opponent one.
    assert stored_with(with_bonus, 1, gamma=0.5).rewards[0] == pytest.approx(0.1 - 0.05 + 0.025)


def test_n_step_keeps_an_added_final_row_and_refuses_one_that_it_cannot_follow():
    def adding(sign):
        extra = Transitions.zeros(1)._replace(signs=np.int8([sign]), rewards=np.float32([0.5]))
        return lambda self, played, following: Transitions.joined([played, extra])

    assert stored_with(adding(0), 2).rewards[-1] == 0.5
    with pytest.raises(FlipqError, match=r"remember\(\).*--n-step"):
        stored_with(adding(-1), 2)
