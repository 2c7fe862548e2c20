"""Playing a round on one thread while another learns."""

import copy
import signal

import numpy as np
import pytest
import torch
from helpers import (
    QUIET,
    agent_with,
    checkpoint,
    played,
    positions_throughout,
    same_arrays,
    training_with,
)

from flipq.rl import DQNAgent, grade, train
from flipq.rl.learning.collector import collect
from flipq.rl.learning.overlap import can_overlap

TWO_THREADS = QUIET | {"threads": 2, "board": 6, "parallel_games": 128, "replay_ratio": 0.5}


@pytest.fixture
def two_threads():
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(threads)


@pytest.mark.parametrize("model", ["pattern", "conv"])
def test_a_snapshot_keeps_its_values_while_the_network_learns(model):
    training = training_with(board=6, model=model, games=600)
    q = training.agent.q
    positions, snapshot = positions_throughout(q.game, 2), q.snapshot()
    before = snapshot.values(positions)
    np.testing.assert_allclose(before, q.values(positions), atol=0.002)
    training.run()
    assert (snapshot.values(positions) == before).all()
    assert not np.allclose(before, q.values(positions), atol=0.02)


def test_a_round_is_played_as_on_one_thread_by_the_weights_before_its_updates(two_threads):
    plain, overlapped = (training_with(board=6, model="mlp", games=10_000) for _ in range(2))
    numbers = np.arange(128)
    for training in (plain, overlapped):  # some moves are waiting to be learned from
        training.replay.add(played(training.agent).transitions)
    before = copy.deepcopy(overlapped.agent.q.state())
    expected = collect(plain.agent, plain.opponents, numbers, np.random.default_rng(1).spawn(1)[0])
    report = overlapped.round(numbers, np.random.default_rng(1), flush=False)
    assert (report.games.transitions.moves == expected.transitions.moves).all()
    assert not same_arrays(before, overlapped.agent.q.state())
    assert torch.get_num_threads() == 2


@pytest.mark.parametrize("model", ["pattern", "conv"])
def test_a_run_on_two_threads_resumes_bit_for_bit(model, tmp_path):
    def interrupt(run):
        if run.games > 1700:
            signal.raise_signal(signal.SIGINT)

    flags = TWO_THREADS | {"model": model, "games": 2400}
    whole = train(tmp_path / "whole", **flags)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "cut", callbacks=[interrupt], **flags)
    assert checkpoint(tmp_path / "cut")[0].progress.games < 2200
    assert same_arrays(checkpoint(train(tmp_path / "cut", resume=True))[1], checkpoint(whole)[1])


def test_it_learns_on_two_threads(tmp_path):
    assert grade(train(tmp_path, board=4, games=20_000, **QUIET | {"threads": 2})).accuracy > 0.85


def test_only_flipqs_own_code_runs_on_two_threads_at_once():
    class Mine(DQNAgent):
        pass

    def network(size, outputs):
        return torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(4 * size**2, outputs))

    assert can_overlap(agent_with())
    for flags in ({"agent": Mine}, {"model": network}, {"opponent": ["random"]}):
        assert not can_overlap(agent_with(**flags))
