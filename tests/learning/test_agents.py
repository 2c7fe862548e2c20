"""Every agent, network and recipe learns."""

import numpy as np
import pytest
from helpers import QUIET, checkpoint

from flipq.models import MODELS
from flipq.rl import grade, load_player, match, train
from flipq.rl.games.tree import levels

SMALL_TEXTBOOK = {"recipe": "textbook", "width": 128, "batch_size": 256, "target_every": 20}
DISTRIBUTIONAL = {"atoms": 3, "margin_weight": 0}  # the chances of a loss, a draw and a win
# Another processor rounds differently, which acts like another seed: every bar here has room.
LEARNERS = [
    *({"model": model, "games": 4000} for model in MODELS),
    {"model": "pattern", "optimiser": "rmsprop", "games": 4000},
    {"model": "pattern", "afterstates": False, "games": 8000},
    {"model": "pattern", "width": 20, "td_lambda": 0, "target_every": 10, "games": 4000},
    SMALL_TEXTBOOK | {"games": 16_000},
    SMALL_TEXTBOOK | {"td_lambda": 0.5, "games": 12_000},
    SMALL_TEXTBOOK | DISTRIBUTIONAL | {"dueling": True, "n_step": 2, "games": 32_000},
    {"priority": 0.6, "huber": 0.5, "opponent": ["self", "past"], "games": 4000},
    {"agent": "tabular", "games": 40_000},
    {
        "agent": "tabular",
        "td_lambda": 0.5,
        "symmetry": True,
        "replay_size": 50_000,
        "replay_ratio": 4,
        "games": 40_000,
    },
]


@pytest.mark.slow
@pytest.mark.parametrize("flags", LEARNERS, ids=str)
def test_every_model_and_recipe_learns(flags, tmp_path):
    # A random mover is right in 49% of the decisive positions.
    assert grade(train(tmp_path, board=4, **flags, **QUIET)).accuracy > 0.72


@pytest.mark.slow
def test_the_classic_recipe_learns_to_beat_a_fixed_opponent(tmp_path):
    run = train(tmp_path, recipe="classic", opponent="naive", games=3000, **QUIET)
    assert match(run, "naive", opening_plies=0).score == 1


@pytest.mark.slow
def test_the_dqn_learns_against_a_fixed_opponent(tmp_path):
    assert (
        match(train(tmp_path, board=6, opponent="greedy", games=5000, **QUIET), "greedy").score
        > 0.85
    )


@pytest.mark.slow
def test_the_dqn_learns_8x8_in_seconds(tmp_path):
    assert match(train(tmp_path, games=12_000, **QUIET), "minimax:3", games=400).score > 0.85


@pytest.mark.slow
@pytest.mark.parametrize(("agent", "games"), [("tabular", 300_000), ("dqn", 100_000)])
def test_4x4_is_won_as_white_against_every_line(agent, games, tmp_path):
    player = load_player(train(tmp_path, agent=agent, board=4, games=games, **QUIET))
    game, positions, whites = player.game, player.game.start(1), np.array([False])
    while len(positions):
        parents, moves, step = game.expand(positions)
        walked = ~whites[parents] | (moves == player.values(positions).argmax(axis=1)[parents])
        for_white = np.where(whites[parents], step.margins, -step.margins)
        assert (for_white[walked & (step.signs == 0)] > 0).all()
        going = walked & (step.signs != 0)
        positions, whites = step.positions[going], (whites[parents] ^ (step.signs < 0))[going]


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags", [{"agent": "tabular", "games": 100_000}, {"agent": "sweep"}], ids=str
)
def test_tic_tac_toe_is_never_lost(flags, tmp_path):
    marks = grade(train(tmp_path, game="tictactoe", **flags, **QUIET))
    assert marks.worst_as_black.margin == marks.worst_as_white.margin == 0


@pytest.mark.slow
def test_the_dqn_learns_tic_tac_toe(tmp_path):
    assert match(train(tmp_path, game="tictactoe", games=15_000, **QUIET), "random").score > 0.85


def test_a_sweep_that_expects_a_helpful_opponent_can_be_beaten(tmp_path):
    marks = grade(
        train(tmp_path, game="tictactoe", agent="sweep", helpful_opponent=True, gamma=0.9, **QUIET)
    )
    assert marks.worst_as_black.margin == marks.worst_as_white.margin == -1


def test_the_sweep_and_the_solver_agree_on_all_of_4x4(tmp_path):
    table = load_player(train(tmp_path, agent="sweep", board=4, margin_weight=1, **QUIET))
    positions = np.vstack([level.positions for level in levels(table.game)])
    assert (16 * table.values(positions) == load_player("perfect", board=4).values(positions)).all()
    assert checkpoint(tmp_path)[0].progress.games == 0
