"""RMSprop, against torch's own and against hand-worked values."""

import copy

import pytest
import torch
from helpers import ROOT, checkpoint
from torch import nn

from flipq.rl.kernels.gradients import EPSILON
from flipq.rl.learning.optimisers import RMSprop


@pytest.mark.parametrize("shape", [(2, 2), (2049, 32)])
def test_a_steady_gradient_moves_a_weight_by_the_learning_rate_and_decay_reaches_the_rest(shape):
    layer = nn.Embedding.from_pretrained(torch.ones(shape), freeze=False, sparse=True)
    optimiser = RMSprop(layer, weight_decay=0)
    for _ in range(50):
        optimiser.step(7 * layer(torch.tensor([0])).sum(), lr=0.01)
    assert layer.weight[:2, 0].tolist() == pytest.approx([0.5, 1], abs=1e-5)

    optimiser = RMSprop(layer, weight_decay=0.5)
    for _ in range(30):
        optimiser.step(layer(torch.tensor([0])).sum(), lr=0.01)
    optimiser.step(
        0 * layer(torch.tensor([1])).sum(), lr=0.01
    )  # reading a row brings it up to date
    assert layer.weight[1, 0].item() == pytest.approx(0.995**31)


@pytest.mark.parametrize(
    ("width", "sparse", "in_the_kernel"), [(32, True, True), (32, False, True), (31, True, False)]
)
@pytest.mark.parametrize("moves", [1024, 400_000])  # so many that the levels start again, twice
def test_it_follows_adamw_without_momentum(width, sparse, in_the_kernel, moves):
    torch.manual_seed(0)
    table = nn.Embedding(2049, width)
    peer, table.sparse = copy.deepcopy(table), sparse
    own, betas = RMSprop(table, weight_decay=0.3), (0.0, 0.99 ** (moves / 4096))
    adam = torch.optim.AdamW(peer.parameters(), 0.01, betas, EPSILON, weight_decay=0.3)
    for _ in range(48):
        rows, slopes = torch.randperm(2000)[:300], torch.randn(300, width)
        own.step((slopes * table(rows)).sum(), lr=0.01, moves=moves)
        adam.zero_grad()
        (slopes * peer(rows)).sum().backward()
        adam.step()
    assert bool(own.levels) == in_the_kernel
    assert torch.allclose(table.weight, peer.weight, atol=1e-4) != (sparse and in_the_kernel)
    own.catch_up()
    torch.testing.assert_close(table.weight, peer.weight, atol=1e-4, rtol=0)


def test_a_run_of_version_3_gets_the_count_that_its_sums_stand_for():
    state, count = checkpoint(ROOT / "tests" / "stored" / "v3" / "pattern")[1], 0
    for step in range(1, state["rank/0/updates"][0] + 1):
        count = (count + 1) * (1 if step % 16 else 0.99**16)
    assert count > 16
    assert state["rank/0/rmsprop/count"] == pytest.approx([count])


@pytest.mark.parametrize("shape", [(2, 2), (2049, 32)])
def test_a_decay_that_leaves_nothing_keeps_the_weights_finite(shape):
    layer = nn.Embedding.from_pretrained(torch.ones(shape), freeze=False, sparse=True)
    optimiser = RMSprop(layer, weight_decay=1)
    for _ in range(3):
        optimiser.step(layer(torch.tensor([0])).sum(), lr=1)
    assert layer.weight[0, 0].item() == pytest.approx(-1, abs=1e-3)  # the last step alone
    assert layer.weight.isfinite().all()


def test_the_pending_decay_is_applied_once_where_the_kernel_cannot_go_on():
    """The kernel takes neither a GPU's tensors nor float64, which stands in for them here."""
    layer = nn.Embedding.from_pretrained(torch.ones(2049, 32), freeze=False, sparse=True)
    first = RMSprop(layer, weight_decay=0.5)
    for _ in range(30):
        first.step(layer(torch.tensor([0])).sum(), lr=0.01)
    moved = copy.deepcopy(layer).double()
    second = RMSprop(moved, weight_decay=0.5)
    second.restore(first.state())
    second.step(moved(torch.tensor([0])).sum(), lr=0.01)
    second.catch_up()
    assert not second.levels
    assert moved.weight[1, 0].item() == pytest.approx(0.995**31, rel=1e-5)
