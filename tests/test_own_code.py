"""A user's own network, and the GPU."""

import pytest
import torch
from support import QUIET, checkpoint, same_arrays

from flipq.rl import FlipqError, export, grade, load_player, train
from flipq.rl.recipes import GPU


class Own(torch.nn.Sequential):
    def __init__(self, size, outputs, hidden=32):
        nn = torch.nn
        layers = nn.Flatten(), nn.Linear(4 * size * size, hidden), nn.BatchNorm1d(hidden), nn.ReLU()
        super().__init__(*layers, nn.Dropout(0.1), nn.Linear(hidden, outputs))


def test_an_own_network_learns_repeats_and_loads_only_with_its_class(tmp_path):
    first, second = (
        train(tmp_path / name, board=4, games=4000, network=Own, **QUIET) for name in "ab"
    )
    assert same_arrays(checkpoint(first)[1], checkpoint(second)[1])
    file = export(first, tmp_path / "own.safetensors")
    assert grade(load_player(file, network=Own)).accuracy > 0.7
    with pytest.raises(FlipqError, match="custom network 'Own'"):
        load_player(file)
    with pytest.raises(FlipqError, match="do not fit Own"):
        load_player(file, network=lambda size, outputs: Own(size, outputs, 8))
    assert checkpoint(train(first, resume=True, network=Own, games=4100))[0].progress.games == 4100


def test_a_network_with_the_wrong_output_is_told_so(tmp_path):
    with pytest.raises(FlipqError, match="must return the shape"):
        train(tmp_path, board=4, network=lambda size, outputs: Own(size, 3), **QUIET)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_cuda_without_a_gpu_is_refused(flipq):
    assert flipq("train", "--accelerator", "cuda").refused("no CUDA GPU")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("model", ["pattern", "conv"])
def test_a_run_moves_between_gpu_and_cpu(model, tmp_path):
    train(tmp_path, board=4, model=model, games=200, accelerator="cuda", **QUIET)
    assert checkpoint(tmp_path)[0].settings.batch_size == GPU["batch_size"]
    for games, accelerator in [(400, "cpu"), (600, "cuda")]:
        train(tmp_path, resume=True, games=games, accelerator=accelerator)
        assert checkpoint(tmp_path)[0].progress.games == games
