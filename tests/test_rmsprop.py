"""RMSprop, against torch's own and against hand-worked values."""

import copy

import numpy as np
import pytest
import torch
from torch import nn

from flipq.rl.learning import rmsprop
from flipq.rl.learning.rmsprop import DECAY_EVERY, RMSprop


def test_a_steady_gradient_moves_a_weight_by_the_learning_rate_and_decay_reaches_the_rest():
    layer = nn.Embedding.from_pretrained(torch.ones(2, 2), freeze=False, sparse=True)
    optimiser, steps = RMSprop(layer, weight_decay=0), 3 * DECAY_EVERY + 5
    for _ in range(steps):
        optimiser.step(7 * layer(torch.tensor(0)).sum(), lr=0.01)
    assert layer.weight[:, 0].tolist() == pytest.approx([1 - 0.01 * steps, 1], abs=1e-5)

    optimiser = RMSprop(layer, weight_decay=0.5)
    for _ in range(2 * DECAY_EVERY):
        optimiser.step(layer(torch.tensor(0)).sum(), lr=0.01)
    assert layer.weight[1, 0].item() == pytest.approx(0.995 ** (2 * DECAY_EVERY))


@pytest.mark.parametrize(("width", "in_the_kernel"), [(32, True), (31, False)])
def test_it_follows_adam_without_momentum(width, in_the_kernel, monkeypatch):
    calls, kernel = [], rmsprop._descend
    monkeypatch.setattr(rmsprop, "_descend", lambda *arrays: calls.append(kernel(*arrays)))
    torch.manual_seed(0)
    table = nn.Embedding(2049, width)
    peer, first = copy.deepcopy(table), table.weight.detach().clone()
    own = RMSprop(table, weight_decay=0)
    adam = torch.optim.Adam(peer.parameters(), 0.01, betas=(0.0, 0.99), eps=rmsprop.EPSILON)
    for _ in range(3 * DECAY_EVERY):
        rows = torch.randint(2000, (300,))
        own.step(table(rows).square().sum(), lr=0.01)
        adam.zero_grad()
        peer(rows).square().sum().backward()
        adam.step()
    assert bool(calls) == in_the_kernel
    assert torch.equal(table.weight[2000:], first[2000:])
    moved, expected = (weight.detach() - first for weight in (table.weight, peer.weight))
    assert (moved - expected).norm() < 0.02 * expected.norm()  # it forgets in bulk, Adam each step


def test_the_kernel_equals_the_plain_step():
    rng = np.random.default_rng(0)
    arrays = rng.random((3, 4096, 32), np.float32) ** 8
    arrays[1] *= rng.choice([0, 0, 1, -1], (4096, 1)) * rng.choice([0, 1], (4096, 32))
    fast, plain = torch.tensor(arrays), torch.tensor(arrays).double()
    for weight, gradient, squares in (fast, plain):
        rmsprop.descend(weight, gradient, squares, count=3, lr=0.1)
    assert not plain[1].any()
    torch.testing.assert_close(fast, plain.float())
