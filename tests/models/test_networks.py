"""The built-in networks' lines and heads, and networks that users write."""

import numpy as np
import pytest
import torch
from helpers import (
    CONNECT_FOUR,
    QUIET,
    checkpoint,
    positions_throughout,
    same_arrays,
    with_large_rows,
)
from torch import nn

from flipq.models import lines
from flipq.models.heads import SHARPNESS, ByStage, Distributional, Dueling
from flipq.models.pattern import PatternNetwork
from flipq.models.symmetric import SymmetricNetwork
from flipq.rl import FlipqError, ValuePlayer, export, grade, load_player, make_game, match, train
from flipq.rl.games.symmetry import transform

pytestmark = pytest.mark.usefixtures("forget")


@pytest.mark.parametrize("board", [4, 6, 8])
def test_a_new_network_has_the_shipped_players_lines(board):
    def squares(lines):
        return sorted((sorted(line), list(digits)) for line, digits in lines)

    shipped = load_player("pretrained", board=board).q.network.architecture["lines"]
    assert squares(lines.shapes(board)) == squares(shipped)


def test_pattern_rows_are_exact_in_low_precision():
    game, network = make_game(), PatternNetwork(8, 1, 8, 1)
    planes = torch.from_numpy(game.planes(positions_throughout(game, 2)))
    rows = network.rows(planes)
    assert len(rows.unique(dim=0)) > 100
    with torch.autocast("cpu", torch.bfloat16):
        assert torch.equal(network.rows(planes.bfloat16()), rows)


def symmetric_network(size):
    network = SymmetricNetwork(size, 1, 8, 1)
    nn.init.normal_(network.read.weight, std=0.2)
    return network


@pytest.mark.parametrize("size", [4, 6, 8])
@pytest.mark.parametrize(
    "make", [lambda size: with_large_rows(PatternNetwork(size, 1, 8, 1)), symmetric_network]
)
def test_a_position_and_its_mirror_images_have_one_value(size, make):
    torch.manual_seed(0)
    game, network = make_game("othello", size), make(size)
    positions = positions_throughout(game, 2)
    values = network(torch.from_numpy(game.planes(positions)))
    assert values.std() > 0.01
    for symmetry in range(8):
        planes = game.planes(transform(game, positions, np.full(len(positions), symmetry)))
        torch.testing.assert_close(network(torch.from_numpy(planes)), values)


def test_turning_the_symmetric_networks_weights_is_turning_the_board():
    torch.manual_seed(0)
    network, game = symmetric_network(6), make_game("othello", 6)
    planes = torch.from_numpy(game.planes(positions_throughout(game, 2)))
    views = [view.rot90(turns, (2, 3)) for view in (planes, planes.flip(3)) for turns in range(4)]
    readings = torch.stack([network.read(view.flatten(1)).relu() ** 2 for view in views])
    torch.testing.assert_close(network(planes), network.head(readings.mean(0), planes))


def test_the_last_layer_is_chosen_by_the_number_of_discs():
    head = ByStage(features=1, hidden=1, outputs=1)
    for weights in head.parameters():
        nn.init.zeros_(weights)
    head.last.bias.data = torch.arange(8) / 10
    planes = torch.zeros(5, 4, 64)
    planes[:, 2:] = 1  # legal moves are not discs
    for row, discs in enumerate([4, 8, 9, 33, 64]):
        planes[row, 0, :2] = planes[row, 1, 2:discs] = 1
    values = head(torch.ones(5, 1), planes.view(5, 4, 8, 8))
    assert values.atanh()[:, 0].tolist() == pytest.approx([0, 0, 0.1, 0.4, 0.7])


@pytest.mark.parametrize(
    "flags",
    [
        {"model": "mlp"},
        {"model": "conv"},
        {"model": "conv", "depth": 2},
        {"model": "symmetric"},
        {"model": "symmetric", "afterstates": False},
    ],
    ids=str,
)
def test_a_plain_network_learns_and_its_export_has_its_values(flags, tmp_path):
    run = train(tmp_path / "run", board=4, games=6000, **flags, **QUIET)
    player, exported = load_player(run), load_player(export(run, tmp_path / "a.safetensors"))
    assert grade(player).accuracy > 0.72  # random play has 0.53
    positions = positions_throughout(player.game, 3)
    assert (exported.values(positions) == player.values(positions)).all()


def test_the_symmetric_network_refuses_a_game_without_the_symmetries():
    with pytest.raises(FlipqError, match="all eight symmetries"):
        train(game=CONNECT_FOUR, model="symmetric")


def test_a_dueling_head_centres_advantages_on_the_legal_moves():
    planes = torch.zeros(1, 4, 2, 2)
    planes[0, 2, 0] = 1  # only the top row is legal
    head = Dueling(lambda planes: torch.tensor([[0.5, 0.3, -0.1, 0.9, 0.0]]))
    assert head(planes)[0, :2].tolist() == pytest.approx([0.7, 0.3])


def test_a_distributional_head_values_a_move_at_its_mean():
    chances = torch.tensor([[0.5, 0.25, 0.25, 0.1, 0.2, 0.7]])  # of −1, 0 and 1, for two moves
    head = Distributional(lambda planes: chances.log() / SHARPNESS, atoms=3)
    assert head(None)[0].tolist() == pytest.approx([-0.25, 0.6])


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
    assert isinstance(player.q.network, Own)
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
    assert [type(load_player(run).q.network[1]) for run in runs] == [nn.Tanh, nn.Sigmoid]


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
    learned.q.network.output.bias.data[:] = torch.nan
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
