"""ONNX exports, run as a user would: with NumPy and ONNX Runtime alone."""

import importlib.metadata
import re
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

onnx = pytest.importorskip("onnx", reason="it comes with ONNX Runtime")
onnxruntime = pytest.importorskip("onnxruntime", reason="it is not built for every Python")


def sample(game):
    """Positions with passes and last moves among their moves, and the same as boards."""
    positions = positions_throughout(game, 1200 // game.squares)
    assert set(game.expand(positions)[2].signs.tolist()) == {-1, 0, 1}
    boards = np.array([plain.board_of(position, game.size) for position in positions], np.float32)
    return positions, boards.reshape(-1, game.size, game.size)


def assert_same_values(file, player, tolerance=1e-4):
    model = onnx.load(file)
    onnx.checker.check_model(model, full_check=True)
    assert model.ir_version == 8
    assert not [
        node.op_type
        for node in model.graph.node
        if re.search("Loop|Scan|If|Sequence", node.op_type)
    ]
    inner = onnx.shape_inference.infer_shapes(model).graph.value_info
    assert onnx.TensorProto.DOUBLE not in {each.type.tensor_type.elem_type for each in inner}

    positions, boards = sample(player.game)
    session = onnxruntime.InferenceSession(file)
    (q,) = session.run(["q"], {"board": boards})
    assert q == pytest.approx(player.values(positions), abs=tolerance)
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
        values, after = (each.numpy() for each in QOnBoards(q)(torch.from_numpy(boards)))
    assert values == pytest.approx(q.values(positions), abs=1e-4)
    for board, move, found in zip(boards, values.argmax(axis=1), after, strict=True):
        assert flat(found) == plain.turned(plain.play(flat(board), move))


def flat(board):
    return tuple(board.ravel().astype(int).tolist())


def test_a_marked_move_is_played_if_it_is_legal_and_a_pass_changes_nothing():
    q = agent_with(board=6).q
    boards = sample(q.game)[1][::7]
    boards = np.concatenate([boards, -boards])  # now some movers must pass
    for square in range(36):
        free = boards[boards.reshape(-1, 36)[:, square] == 0]
        marked = free + 2 * np.eye(36, dtype=np.float32)[square].reshape(6, 6)
        after = QOnBoards(q)(torch.from_numpy(marked))[1].numpy() if len(free) else []
        for board, found in zip(map(flat, free), after, strict=True):
            legal = square in plain.moves(board)
            assert flat(found) == (plain.turned(plain.play(board, square)) if legal else board)
    stuck = np.pad(np.float32([[[-1, 1]]]), [(0, 0), (0, 5), (0, 4)])
    assert np.array_equal(QOnBoards(q)(torch.from_numpy(stuck))[1], stuck)


@pytest.mark.slow
@pytest.mark.parametrize(("flags", "megabytes"), [([], 70), (["--small"], 20)])
def test_the_shipped_player_plays_elsewhere(flipq, flags, megabytes):
    assert flipq("export", "pretrained", "a.onnx", *flags).status == 0
    player = load_player("pretrained")
    assert_same_values("a.onnx", player)
    assert Path("a.onnx").stat().st_size < megabytes * 1e6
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
    with pytest.raises(FlipqError, match="--small"):
        export(run, tmp_path / "b.onnx", small=True)
    run = train(tmp_path / "pattern", board=6, games=2000, **QUIET)
    assert_same_values(export(run, tmp_path / "c.onnx", small=True), load_player(run), 0.01)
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


@pytest.mark.parametrize(("library", "old"), [("torch", "2.6.0"), ("onnxscript", "0.5.0")])
def test_a_library_that_is_too_old_is_named_and_the_network_is_not_blamed(
    flipq, monkeypatch, library, old
):
    usual = importlib.metadata.version
    monkeypatch.setattr(
        "importlib.metadata.version", lambda name: old if name == library else usual(name)
    )
    assert flipq("export", "pretrained", "a.onnx").refused(f"needs {library}", "[onnx]")
