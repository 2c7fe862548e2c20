"""Noisy layers explore in training games, and BatchNorm and dropout do not."""

import numpy as np
import pytest
import torch
from helpers import agent_with, played, same_arrays
from torch import nn

GREEDY = {"board": 6, "epsilon": 0, "temperature": 0, "opening_plies": 0, "greed": 0}


class NoisyInForward(nn.Linear):
    def forward(self, x):
        return super().forward(x) + self.training * torch.randn(self.out_features)


class NoisyWhenReset(nn.Linear):
    def __init__(self, inputs, outputs):
        super().__init__(inputs, outputs)
        self.register_buffer("noise", torch.zeros(outputs))

    def reset_noise(self):
        self.noise.normal_()

    def forward(self, x):
        return super().forward(x) + self.training * self.noise


class OwnDropout(nn.Linear):
    def forward(self, x):
        return nn.functional.dropout(super().forward(x), training=self.training)


def agent_of(layer):
    class Net(nn.Sequential):
        def __init__(self, size, outputs):
            hidden = layer(4 * size * size, 16), nn.BatchNorm1d(16), nn.Dropout(), nn.ReLU()
            super().__init__(nn.Flatten(), *hidden, nn.Linear(16, outputs), nn.Tanh())

    return agent_with(model=Net, traps=False, **GREEDY)


@pytest.mark.parametrize(
    ("layer", "explores"),
    [(NoisyInForward, True), (NoisyWhenReset, True), (nn.Linear, False), (OwnDropout, False)],
)
def test_only_a_noisy_layer_leaves_the_greedy_move(layer, explores):
    agent = agent_of(layer)
    norm = agent.q.network[2]
    before = {name: value.numpy().copy() for name, value in norm.state_dict().items()}
    rows = played(agent, count=40).transitions
    values = agent.q.values(rows.positions)
    behind = values.max(axis=1) - values[np.arange(len(values)), rows.moves]
    assert ((behind > 1e-4).mean() > 0.1) if explores else (behind < 1e-4).all()
    assert np.array_equal(values, agent.q.values(rows.positions))  # a match has no noise
    assert same_arrays(before, {name: value.numpy() for name, value in norm.state_dict().items()})
