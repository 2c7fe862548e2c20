"""Choosing a GPU, and training on one. `test_starting.py` moves runs between it and the CPU."""

import pytest
import torch

from flipq.rl import DQNAgent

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
