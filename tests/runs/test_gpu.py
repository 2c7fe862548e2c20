"""Choosing a GPU, training on one, and moving a run between it and the CPU."""

import pytest
import torch
from helpers import QUIET, checkpoint, positions_after, same_arrays

from flipq.rl import DQNAgent, load_player, train
from flipq.rl.support.arrays import unnest

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
SHORT = ("--board", 4, "--games", 64, "--eval-every", 0, "--eval-games", 2, "--out", "run")


def test_more_devices_than_gpus_are_refused(flipq, monkeypatch, tmp_path):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 1)
    ran = flipq("train", *SHORT, "--model", "mlp", "--accelerator", "cuda", "--devices", 2)
    assert ran.refused("--devices 2 needs 2 GPUs", "only 1")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("model", "accelerator", "device"),
    [
        ("pattern", "auto", "cpu"),
        ("mlp", "cpu", "cpu"),
        pytest.param("pattern", "cuda", "cuda", marks=needs_gpu),
        *(pytest.param(m, "auto", "cuda", marks=needs_gpu) for m in ("mlp", "conv", "symmetric")),
    ],
)
def test_a_run_says_where_it_trains(model, accelerator, device, flipq, caplog):
    caplog.set_level("INFO", "flipq")
    assert flipq("train", *SHORT, "--model", model, "--accelerator", accelerator).status == 0
    assert f"for 64 games ({device}), in run" in caplog.text


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_a_full_gpu_ends_the_run_with_a_line(device, flipq, monkeypatch):
    def learn(agent, batch):
        if device == "cpu":
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 4 TiB.")
        torch.empty(2**40, device=device)

    monkeypatch.setattr(DQNAgent, "learn", learn)
    ran = flipq("train", *SHORT, "--model", "mlp", "--accelerator", device)
    assert ran.status == 2
    assert ran.err.splitlines()[-1].startswith("flipq: The GPU is out of memory.")


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_cuda_without_a_gpu_is_refused(flipq):
    assert flipq("train", "--accelerator", "cuda").refused("no CUDA GPU")


@needs_gpu
@pytest.mark.parametrize("first", ["cpu", "cuda"])
@pytest.mark.parametrize(
    "flags",
    [
        {"board": 4},
        {"board": 6},  # RMSprop, whose rows have decay pending when they leave the CPU
        {"board": 6, "model": "conv", "depth": 1},
        {"board": 6, "model": "symmetric", "opponent": ["self", "past"]},
        {"board": 6, "recipe": "textbook", "atoms": 5, "dueling": True, "priority": 0.5},
    ],
    ids=str,
)
def test_a_run_moves_between_gpu_and_cpu(flags, first, tmp_path):
    other = "cuda" if first == "cpu" else "cpu"
    train(tmp_path, games=200, **flags, **QUIET | {"accelerator": first})
    for games, accelerator in [(400, other), (600, first)]:
        before, runs = checkpoint(tmp_path)[1], []
        train(tmp_path, resume=True, games=games, accelerator=accelerator, callbacks=runs.append)
        description, after = checkpoint(tmp_path)
        assert (description.progress.games, runs[-1].player.q.device.type) == (games, accelerator)
        assert not same_arrays(unnest("q", before), unnest("q", after))
        positions, loaded = positions_after(runs[-1].player.game, 6, 20), load_player(tmp_path)
        assert runs[-1].player.values(positions) == pytest.approx(
            loaded.values(positions), abs=0.01
        )
