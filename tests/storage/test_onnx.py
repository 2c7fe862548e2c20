"""ONNX exports, run as a user would: with NumPy and ONNX Runtime alone."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import plain
import pytest
import torch
from helpers import QUIET, ROOT, agent_with, positions_throughout
from torch import nn

from flipq.rl import FlipqError, export, load_player, train
from flipq.rl.storage.onnx_file import QOnBoards

onnxruntime = pytest.importorskip("onnxruntime", reason="it is not built for every Python")


def sample(game):
    """Positions with passes and last moves among their moves, and the same as boards."""
    positions = positions_throughout(game, 1200 // game.squares)
    assert set(game.expand(positions)[2].signs.tolist()) == {-1, 0, 1}
    boards = np.array([plain.board_of(position, game.size) for position in positions], np.float32)
    return positions, boards.reshape(-1, game.size, game.size)


def assert_same_values(file, player):
    positions, boards = sample(player.game)
    session = onnxruntime.InferenceSession(file)
    (q,) = session.run(["q"], {"board": boards})
    assert q == pytest.approx(player.values(positions), abs=1e-4)
    assert session.run(["q"], {"board": boards[-1:]})[0] == pytest.approx(q[-1:], abs=1e-5)
    assert (session.run(["q"], {"board": np.ones_like(boards[:1])})[0] == -np.inf).all()


@pytest.mark.parametrize(
    "settings", [{}, {"board": 6}, {"board": 8}, {"model": "mlp", "atoms": 5, "dueling": True}]
)
def test_the_rules_in_torch_are_the_games(settings):
    q = agent_with(**settings).q
    with torch.no_grad():
        for weight in q.network.parameters():
            weight.normal_(0, 0.08, generator=torch.Generator().manual_seed(0))
        positions, boards = sample(q.game)
        values = QOnBoards(q)(torch.from_numpy(boards)).numpy()
    assert values == pytest.approx(q.values(positions), abs=1e-4)


@pytest.mark.slow
def test_the_shipped_player_plays_elsewhere(flipq):
    assert flipq("export", "pretrained", "a.onnx").status == 0
    player = load_player("pretrained")
    assert_same_values("a.onnx", player)
    assert str(ROOT).encode() not in Path("a.onnx").read_bytes()
    said = subprocess.check_output([sys.executable, ROOT / "examples/onnx_player.py", "a.onnx"])
    assert said[:2] in (b"d3", b"c4", b"f5", b"e6")
    assert float(said.split()[-1]) == pytest.approx(
        player.values(player.game.start(1)).max(), abs=1e-3
    )


class Own(nn.Module):
    def __init__(self, size, outputs):
        super().__init__()
        self.layers = nn.Sequential(
            nn.BatchNorm2d(4), nn.Flatten(), nn.Linear(4 * size**2, outputs)
        )

    def forward(self, planes):
        return self.layers(planes).view(planes.shape[0], -1).tanh().squeeze(1)


class Branching(Own):
    def forward(self, planes):
        return super().forward(planes) * (1 if planes.sum() > 9 else -1)


@pytest.mark.slow
def test_other_networks_are_covered(tmp_path):
    for name, settings in enumerate([{"model": "conv"}, {"recipe": "textbook"}, {"model": Own}]):
        run = train(tmp_path / str(name), board=4, games=100, **settings, **QUIET)
        assert_same_values(export(run, tmp_path / "a.onnx", overwrite=True), load_player(run))
    run = train(tmp_path / "branching", board=4, games=1, model=Branching, **QUIET)
    with pytest.raises(FlipqError, match="Branching cannot be exported"):
        export(run, tmp_path / "b.onnx")


def test_what_onnx_cannot_hold_is_refused_by_name(flipq, trained):
    train("noughts", game="tictactoe", games=1, **QUIET)
    Path("notes.onnx").write_text("my notes")
    assert flipq("export", trained["tabular"], "a.onnx").refused("a table")
    assert flipq("export", "noughts", "a.onnx").refused("tictactoe")
    assert flipq("export", trained["dqn"], "a.onnx", "--half").refused("--half")
    assert flipq("export", trained["dqn"], "notes.onnx").refused("--overwrite")
    assert not Path("a.onnx").exists()
