"""The table of Q-values: look-ups, updates and its cap on memory."""

import numpy as np
import pytest
from helpers import QUIET, agent_with, logged, positions_throughout

from flipq.rl import FlipqError, load_player, train
from flipq.rl.learning.replay import Transitions
from flipq.rl.values.qtable import Table


def test_the_table_agrees_with_a_dictionary_through_collisions_and_when_full():
    q = agent_with(agent="tabular", board=6, initial_q=0.25, table_mb=1).q
    game, rng, known = q.game, np.random.default_rng(0), {}
    table = Table(game, q.spec, capacity=300)
    positions = positions_throughout(game, 6)
    for _ in range(4):
        moves, values = game.random_moves(positions, rng), rng.random(len(positions), np.float32)
        for position, move, entry, value in zip(
            positions, moves, table.find_or_insert(positions, moves), values, strict=True
        ):
            key = position.tobytes(), move
            assert (entry >= 0) == (key in known or len(known) < 300)
            if entry >= 0:
                known[key] = table.entries.values[entry] = value
    rows, moves = np.nonzero(game.legal(positions))
    expected = [
        known.get((positions[row].tobytes(), move), 0.25)
        for row, move in zip(rows, moves, strict=True)
    ]
    assert table.values(positions)[rows, moves].tolist() == expected
    assert table.size == 300


def test_the_table_averages_duplicates_and_never_inserts_on_look_up():
    agent = agent_with(agent="tabular", lr=0.5)
    start = agent.q.game.start(3)
    assert not agent.q.tried(start).any()
    assert agent.q.values(start).max() == agent.q.size == 0
    batch = Transitions.zeros(3)._replace(
        positions=start, moves=np.array([1, 1, 4]), rewards=np.array([1, 0, -1], np.float32)
    )
    agent.learn(batch)
    assert agent.q.values(start)[0, [1, 4, 11]].tolist() == [0.25, -0.5, 0]
    assert agent.q.size == 2


def test_a_full_table_stays_within_its_cap_says_so_and_reports_unseen_positions(tmp_path, caplog):
    run = train(tmp_path, agent="tabular", board=8, games=1500, table_mb=1, **QUIET)
    assert caplog.text.count("The table is full") == 1
    assert sum(array.nbytes for array in load_player(run).q.entries) <= 10**6
    unseen = [row.value for row in logged(run, "table/unseen")]
    assert 0.7 < unseen[-1] < unseen[0] == 1


def test_a_table_too_small_for_a_sweep_or_its_init_is_refused_with_the_size_needed(tmp_path):
    with pytest.raises(FlipqError, match="--table-mb 3 or more"):
        train(tmp_path / "swept", agent="sweep", table_mb=1, **QUIET)
    swept = train(tmp_path / "swept", agent="sweep", table_mb=3, **QUIET)
    with pytest.raises(FlipqError, match="--table-mb 3 or more"):
        train(tmp_path / "more", init=swept, table_mb=2, games=1, **QUIET)


def test_the_table_weights_its_update():
    agent = agent_with(agent="tabular", lr=0.5)
    batch = Transitions.zeros(1)._replace(rewards=np.float32([0.8]), weights=np.float32([0.25]))
    agent.learn(batch)
    assert agent.q.state()["values"] == pytest.approx([0.1])
