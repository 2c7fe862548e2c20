"""Users' own networks, agents, games and players, as objects and as files."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from support import LAST, QUIET, checkpoint, positions_throughout, same_arrays
from torch import nn

from flipq.rl import FlipqError, ValuePlayer, export, grade, load_player, make_game, match, train
from flipq.rl.support import usercode

TINY = ["--board", 4, "--games", 60, "--eval-every", 0, "--eval-opponent", "none", "--out", "run"]
OWN = """
from pathlib import Path

from torch import nn

from flipq.rl import DQNAgent
from flipq.rl.games import TicTacToe

Path("ran").touch()

class Net(nn.Sequential):
    defaults = {"lr": 0.02}

    def __init__(self, size, outputs):
        super().__init__(nn.Flatten(), nn.Linear(4 * size * size, outputs))

class Agent(DQNAgent):
    pass

class Broken(DQNAgent):
    def targets(self, batch):
        return open("my-missing-file")

class Misere(TicTacToe):
    def final_margins(self, positions):
        return -super().final_margins(positions)
"""


@pytest.fixture(autouse=True)
def forget(monkeypatch, tmp_path):
    """Calling this makes the process as ignorant of own code as a new one."""

    def forget():
        monkeypatch.setattr(usercode, "_modules", {})
        monkeypatch.setattr(usercode, "_classes", {})
        (tmp_path / "ran").unlink(missing_ok=True)

    monkeypatch.setattr(sys, "path", list(sys.path))
    forget()
    return forget


class Own(nn.Sequential):
    def __init__(self, size, outputs, hidden=32):
        layers = nn.Flatten(), nn.Linear(4 * size * size, hidden), nn.BatchNorm1d(hidden), nn.ReLU()
        super().__init__(*layers, nn.Dropout(0.1), nn.Linear(hidden, outputs))


def test_an_own_network_learns_repeats_and_loads_only_with_its_class(tmp_path, forget):
    first, second = (
        train(tmp_path / name, board=4, games=4000, network=Own, **QUIET) for name in "ab"
    )
    assert same_arrays(checkpoint(first)[1], checkpoint(second)[1])
    file = export(first, tmp_path / "own.safetensors")
    forget()
    with pytest.raises(FlipqError, match=r"custom network.* 'Own'"):
        load_player(file)
    player = load_player(file, network=Own)
    assert isinstance(player.network, Own)
    assert grade(player).accuracy > 0.7
    assert checkpoint(train(first, resume=True, network=Own, games=4100))[0].progress.games == 4100


def test_a_wrong_class_is_named_as_that_and_costs_no_checkpoint(tmp_path):
    class Narrow(Own):
        def __init__(self, size, outputs):
            super().__init__(size, outputs, 8)

    train(tmp_path, board=4, games=60, network=Own, **QUIET)
    files = sorted(tmp_path.glob("check*"))
    for use in (load_player, lambda run, network: train(run, resume=True, network=network)):
        with pytest.raises(FlipqError, match=r"do not fit Narrow \(1.weight is \(8, 64\)") as error:
            use(tmp_path, network=Narrow)
        assert "damaged" not in str(error.value)
    assert sorted(tmp_path.glob("check*")) == files


def test_two_classes_of_one_name_are_not_mixed_up(tmp_path):
    def ending_in(last):
        return lambda size, outputs: nn.Sequential(Own(size, outputs), last)

    runs = [
        train(tmp_path / str(last), board=4, games=1, network=ending_in(last), **QUIET)
        for last in (nn.Tanh(), nn.Sigmoid())
    ]
    assert [type(load_player(run).network[1]) for run in runs] == [nn.Tanh, nn.Sigmoid]


class Viewing(nn.Module):
    """It cannot take an empty batch, and gives (batch,), not (batch, 1)."""

    def __init__(self):
        super().__init__()
        self.rows = nn.Embedding(2, 1, sparse=True)

    def forward(self, planes):
        return self.rows(planes.view(len(planes), -1).long()).mean((1, 2))


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "layers",
    [
        lambda: [nn.Flatten(), nn.Linear(64, 8), nn.BatchNorm1d(8), nn.Linear(8, 1)],
        lambda: [nn.Flatten(), nn.utils.weight_norm(nn.Linear(64, 1))],
        lambda: [nn.Flatten(), nn.utils.spectral_norm(nn.Linear(64, 1))],
        lambda: [nn.LazyConv2d(2, 3), nn.LazyBatchNorm2d(), nn.Flatten(), nn.LazyLinear(1)],
        lambda: [Viewing()],
    ],
    ids=["batch norm", "weight norm", "spectral norm", "lazy", "sparse"],
)
def test_ordinary_layers_train_on_any_batch_and_with_a_target_network(layers, tmp_path):
    flags = {"replay_size": 0, "batch_size": 9, "target_every": 2, "td_lambda": 0, "games": 20}
    run = train(tmp_path, board=4, network=lambda *_: nn.Sequential(*layers()), **flags, **QUIET)
    first = load_player(run / "checkpoint-previous.safetensors").q.state()
    assert not same_arrays(load_player(run).q.state(), first)
    train(run, resume=True, games=21)


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        (lambda size, outputs: Own(size, 3), "must return the shape"),
        (Own(4, 1), "not an instance"),
        (lambda: Own(4, 1), "cannot be built from"),
        (lambda size, outputs: None, "torch.nn.Module"),
    ],
)
def test_a_slip_with_a_network_is_named(network, cause, tmp_path):
    with pytest.raises(FlipqError, match=cause):
        train(tmp_path, board=4, network=network, **QUIET)


def test_values_that_are_nan_get_no_score_and_no_grade():
    class Blank(ValuePlayer):
        def values(self, positions):
            return np.where(self.game.legal(positions), np.nan, -np.inf)

    learned = load_player("pretrained", board=6)
    learned.network.output.bias.data[:] = torch.nan
    for player in (learned, Blank(make_game("othello", 6))):
        for measure in (lambda player: match(player, "random"), lambda p: grade(p, positions=5)):
            with pytest.raises(FlipqError, match="NaN"):
                measure(player)


@pytest.mark.parametrize("name", ["pretrained", "search:2:pretrained", "greedy", "minimax:2"])
def test_a_player_takes_one_position_and_refuses_another_boards(name):
    player = load_player(name, board=6)
    start = player.game.start(1)
    assert (player.values(start[0]) == player.values(start)).all()
    for other in (4, 8):
        with pytest.raises(FlipqError, match="not from 6x6"):
            player.values(positions_throughout(make_game("othello", other), 1))


def test_a_stored_file_names_its_code_and_never_runs_it(flipq, forget):
    Path("evil.py").write_text(OWN)
    assert flipq("train", "--model", "evil.py:Net", "--agent", "evil.py:Agent", *TINY).status == 0
    assert checkpoint("run")[0].settings["lr"] == 0.02
    forget()
    assert flipq("export", "run", "net.safetensors").status == 0
    for command in [
        "match net.safetensors random",
        "match search:2:run random",
        "grade run",
        "train --resume --out run",
        "train --init net.safetensors --games 1",
        "train --opponent run --board 4 --games 1",
    ]:
        assert flipq(*command.split()).refused("evil.py:", "--code evil.py")
    with pytest.raises(FlipqError, match=r"evil\.py:Net"):
        load_player("net.safetensors")
    assert not Path("ran").exists()

    Path("moved").mkdir()
    shutil.move("evil.py", "moved")
    assert flipq("match", "net.safetensors", "random", "--code", "moved/evil.py").status == 0
    assert Path("ran").exists()
    assert flipq("train", "--resume", "--out", "run", "--games", 70).status == 0
    forget()
    assert type(load_player("run", code="moved/evil.py").network).__name__ == "Net"


def test_a_stored_opponent_is_not_run_either(flipq, forget):
    Path("last.py").write_text(LAST)
    assert flipq("train", "--agent", "tabular", "--opponent", "last.py:Last", *TINY).status == 0
    forget()
    assert flipq("train", "--resume", "--out", "run").refused("--code last.py")
    assert flipq("match", "run", "random").status == 0


def test_an_own_game_trains_and_plays_from_its_file_or_as_a_class(flipq, forget):
    Path("own.py").write_text(OWN)
    assert flipq("train", "--game", "own.py:Misere", "--agent", "sweep", *TINY[4:]).status == 0
    kind = usercode.load("own.py:Misere", object)
    forget()
    assert flipq("match", "run", "random").refused("own.py:Misere")
    assert match("run", "perfect", game=kind).score == 0.5
    forget()
    (result,) = flipq("match", "run", "random", "--game", "own.py:Misere", "--json").lines
    assert result["wins"] > result["losses"]


def test_an_error_in_own_code_keeps_its_traceback(flipq):
    Path("own.py").write_text(OWN)
    with pytest.raises(FileNotFoundError) as error:
        flipq("train", "--agent", "own.py:Broken", *TINY)
    assert error.traceback[-1].path.name == "own.py"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train --model own.py:Missing", "defines no Missing"),
        ("train --agent own.py:Net", "subclass of Agent"),
        ("train --game own.py:Net", "subclass of Game"),
        ("train --agent own.py", "Agent and Broken"),
        ("match own.py random", "has none"),
    ],
)
def test_a_name_that_is_not_in_the_file_or_of_the_wrong_kind_is_named(flipq, command, cause):
    Path("own.py").write_text(OWN)
    assert flipq(*command.split()).refused(cause)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_cuda_without_a_gpu_is_refused(flipq):
    assert flipq("train", "--accelerator", "cuda").refused("no CUDA GPU")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("model", ["pattern", "conv"])
def test_a_run_moves_between_gpu_and_cpu(model, tmp_path):
    train(tmp_path, board=4, model=model, games=200, **QUIET | {"accelerator": "cuda"})
    for games, accelerator in [(400, "cpu"), (600, "cuda")]:
        train(tmp_path, resume=True, games=games, accelerator=accelerator)
        assert checkpoint(tmp_path)[0].progress.games == games
