"""The pattern network's kernels, which must follow it or step aside."""

from contextlib import nullcontext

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
    with_large_rows,
)

from flipq.models import lines
from flipq.models.pattern import PatternNetwork
from flipq.rl import DQNAgent, FlipqError, load_player, make_game, train
from flipq.rl.kernels.agreement import compile_checked
from flipq.rl.kernels.gradients import sparse_gradients

FORWARD, HEAD = PatternNetwork.forward, PatternNetwork.head
SHAPES = [
    (4, 64, {"phases": 5}),
    (6, 32, {}),
    (8, 32, {}),
    (4, 32, {"lines": lines.shapes(4) * 3, "hidden": 48}),  # 51 lines, with moves among them
    (4, 32, {"lines": [([0, 1], lines.DISCS)], "hidden": 5}),  # fewer lines than threads
]


@pytest.mark.parametrize(("size", "width", "architecture"), SHAPES)
@pytest.mark.parametrize(("threads", "sparse"), [(1, False), (3, True)])
def test_the_kernels_equal_the_module_in_values_and_gradients(
    size, width, architecture, threads, sparse
):
    torch.manual_seed(0)
    game = make_game("othello", size)
    network = with_large_rows(PatternNetwork(size, 1, width, 1, **architecture))
    positions = positions_throughout(game, 5)
    weights = torch.randn(len(positions), 1)
    expected = network(torch.from_numpy(game.planes(positions)))
    gradients = torch.autograd.grad((weights * expected).sum(), list(network.parameters()))
    torch.set_num_threads(threads)
    compiled = compile_checked(game, network, learning=True)
    with sparse_gradients() if sparse else nullcontext():  # two passes, whose gradients must add up
        halves = torch.cat([compiled.forward(half) for half in np.array_split(positions, 2)])
        (weights * halves).sum().backward()
    torch.set_num_threads(1)
    assert network.table.grad.is_sparse == sparse
    assert compiled.values(positions) == pytest.approx(expected.detach().numpy(), abs=1e-5)
    with compiled.frozen(games=1000):
        assert compiled.values(positions) == pytest.approx(expected.detach().numpy(), abs=1e-3)
    for parameter, gradient in zip(network.parameters(), gradients, strict=True):
        torch.testing.assert_close(parameter.grad.to_dense(), gradient, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("entry", [-40, 1e-3, 40])
def test_a_16_bit_sum_does_not_overflow_when_every_row_is_the_largest(entry):
    q, positions = agent_with().q, positions_throughout(make_game("othello", 4), 2)
    q.network.table.data[:] = entry
    q.network.hidden.weight.data /= (100 * entry) ** 2  # which keeps the values away from ±1
    q.network.skip.weight.data /= 100 * entry
    exact = q.compiled.values(positions)
    with q.frozen(games=1000):
        assert q.compiled.values(positions) == pytest.approx(exact, abs=1e-3)
    assert 0 < np.abs(exact).max() < 0.9


def test_self_play_follows_weights_that_were_changed_behind_torchs_back():
    q, positions = agent_with().q, positions_throughout(make_game("othello", 4), 2)
    with q.frozen(games=1000):
        before = q.compiled.values(positions)
    q.network.table.detach().numpy()[:] += 0.02
    expected = q.network(q.planes(positions)).detach().numpy()
    assert np.abs(expected - before).min() > 0.01
    assert q.compiled.values(positions) == pytest.approx(expected, abs=1e-5)
    with q.frozen(games=1000):
        assert q.compiled.values(positions) == pytest.approx(expected, abs=1e-3)
    q.network.table.data[:] = np.nan
    with q.frozen(games=1000), pytest.raises(FlipqError, match="NaN"):
        q.values(positions)


def test_an_agent_with_an_optimiser_of_its_own_gets_dense_gradients():
    agent = agent_with(optimiser="rmsprop")
    batch = played(agent).transitions
    agent.learn(batch)
    agent.predict(batch).sum().backward()
    assert agent.q.network.table.grad.layout == torch.strided


def test_a_term_on_the_table_in_a_users_loss_is_learned_from_too():
    class Shrinking(DQNAgent):
        def loss(self, predictions, targets):
            return super().loss(predictions, targets) + self.q.network.table.sum()

    agent = agent_with(agent=Shrinking, optimiser="rmsprop", weight_decay=0, lr=0.01)
    before = agent.q.network.table.detach().clone()
    agent.learn(played(agent).transitions)
    torch.testing.assert_close(agent.q.network.table.detach(), before - 0.01)


def test_playing_and_training_follow_an_edit_to_forward(monkeypatch, caplog, tmp_path):
    positions, flags = make_game().start(1), QUIET | {"board": 4, "games": 200, "target_every": 5}
    before = load_player("pretrained").values(positions)
    usual = checkpoint(train(tmp_path / "usual", **flags))[1]
    assert not caplog.messages

    monkeypatch.setattr(PatternNetwork, "forward", lambda net, planes: FORWARD(net, planes) / 2)
    assert load_player("pretrained").values(positions) == pytest.approx(before / 2, abs=1e-5)
    run = train(tmp_path / "halved", **flags)
    assert len(caplog.messages) == caplog.text.count("other values than its `forward`") == 2
    assert not same_arrays(checkpoint(run)[1], usual)


def faint_at_first(network, plain, active, discs):
    return HEAD(network, plain, active + active**3, discs)


def without_a_gradient(network, planes):
    values = FORWARD(network, planes)
    return (values + values.detach()) / 2


def with_dropout(network, planes):
    return torch.nn.functional.dropout(FORWARD(network, planes), 0.5, network.training)


@pytest.mark.parametrize(
    ("method", "edit", "cause"),
    [
        ("head", faint_at_first, "other values"),
        ("forward", without_a_gradient, "other gradients"),
        ("forward", with_dropout, "other gradients"),
    ],
)
def test_an_edit_that_a_new_networks_values_hide_is_noticed(
    method, edit, cause, monkeypatch, caplog
):
    monkeypatch.setattr(PatternNetwork, method, edit)
    assert agent_with().q.compiled is None
    assert cause in caplog.text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"width": 20}, "width"),
        ({"outputs": 16}, "afterstates"),
        ({"lines": [(range(11), lines.DISCS)]}, "16 bits"),
    ],
    ids=str,
)
def test_a_network_that_the_kernels_do_not_fit_says_so_in_one_line(arguments, cause, caplog):
    network = PatternNetwork(**{"size": 4, "outputs": 1, "width": 32, "depth": 1} | arguments)
    assert compile_checked(make_game("othello", 4), network, learning=False) is None
    (message,) = caplog.messages
    assert cause in message


def test_a_network_with_a_further_layer_says_so(caplog):
    network = PatternNetwork(4, 1, 32, 1)
    network.further = torch.nn.Linear(2, 2)
    assert compile_checked(make_game("othello", 4), network, learning=False) is None
    assert "layers" in caplog.text
