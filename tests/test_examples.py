"""The files in examples/, and the notebook."""

import json
import re
import runpy
import shlex
import subprocess
import sys

import nbformat
import numpy as np
import pytest
from helpers import CONNECT_FOUR, ROOT, tensorboard_curves
from nbclient import NotebookClient

from flipq.rl import make_game, match
from flipq.rl.games.boards import random_games

EXAMPLES = ROOT / "examples"
# test_check.py marks the exercise, which is unfinished. The other two are programs of their own.
OTHERS = {EXAMPLES / name for name in ("exercise.py", "onnx_player.py", "dqn.py")}
RUNNABLE = set(EXAMPLES.glob("*.py")) - OTHERS


@pytest.mark.parametrize("file", sorted(RUNNABLE), ids=lambda file: file.name)
def test_the_command_at_the_top_of_an_example_runs(file, flipq):
    (line,) = re.findall(r"^ *flipq (.*)", file.read_text("utf-8"), re.MULTILINE)
    line = re.sub(r"--(games|minutes) \d+", "--games 64", line)
    words = [word.replace("examples/", f"{EXAMPLES}/") for word in shlex.split(line)]
    ran = flipq(*words, *(["--eval-every", 0, "--eval-games", 2] if words[0] == "train" else []))
    assert ran.status == 0, ran.err
    assert "64 games" in ran.out


def test_the_single_file_dqn_ends_with_its_score_and_logs_a_curve(tmp_path):
    assert len((EXAMPLES / "dqn.py").read_text("utf-8").splitlines()) <= 200
    command = [sys.executable, EXAMPLES / "dqn.py", "--seed", "1", "--seconds"]
    ran = subprocess.run([*command, "0.01"], cwd=tmp_path, capture_output=True, check=True)
    result = json.loads(ran.stdout.splitlines()[-1])
    assert (result["opponent"], result["games"]) == ("positional:2", 1000)
    assert result["ci95"][0] <= result["score"] <= result["ci95"][1]
    (folder,) = (tmp_path / "checkpoints").iterdir()
    assert tensorboard_curves(folder).keys() == {"train/loss", "score/positional:2"}


def test_the_single_file_dqns_targets_are_hand_worked_lambda_returns():
    example = runpy.run_path(str(EXAMPLES / "dqn.py"))
    assert example["LAMBDA"] == 0.8

    def ply(move, reward, sign, q):
        return *map(np.array, ([0], [[0, 0]], [move], [reward], [sign])), np.array([q])

    # The second mover explores, moves again after a pass, and wins.
    plies = [ply(0, 0, -1, [0.1, 0]), ply(1, 0, 1, [0.5, 0.2]), ply(0, 0.6, 0, [0.6, -np.inf])]
    _, moves, targets = example["with_targets"](plies)
    assert moves.tolist() == [0, 1, 0]
    assert targets == pytest.approx([0.6, 0.6, -(0.5 + 0.8 * (0.6 - 0.2))])


def test_connect_four_has_the_published_number_of_positions():
    game = make_game(CONNECT_FOUR)
    positions, counts = game.start(1), []
    for _ in range(8):
        positions = np.unique(game.expand(positions)[2].positions, axis=0)
        counts.append(len(positions))
    assert counts == [7, 49, 238, 1120, 4263, 16422, 54859, 184275]


def plain_winner(moves):
    """Connect Four square by square: 1, -1 or 0. No move may follow a win, or float."""
    owners = {}
    for ply, move in enumerate(moves):
        row, column = divmod(move, 7)
        assert row == 5 or (row + 1, column) in owners
        mover = owners[row, column] = (-1) ** ply
        for down, right in [(0, 1), (1, 0), (1, 1), (1, -1)]:
            line = [owners.get((row + n * down, column + n * right)) for n in range(-3, 4)]
            if any(line[start : start + 4] == [mover] * 4 for start in range(4)):
                assert ply == len(moves) - 1
                return mover
    assert len(owners) == 42
    return 0


def test_connect_four_ends_as_the_plain_rules_say():
    boards = random_games(make_game(CONNECT_FOUR), 1000, 42, np.random.default_rng(0))
    winners = [plain_winner(moves[moves >= 0].tolist()) for moves in boards.history]
    assert boards.margins.tolist() == winners
    assert set(winners) == {1, -1, 0}


def test_the_example_player_beats_random():
    assert match(f"{EXAMPLES / 'player.py'}", "random", board=6, games=200).ci95[0] > 0.6


def test_the_monte_carlo_targets_are_the_results_of_the_games():
    from flipq.rl.learning.replay import Transitions
    from flipq.rl.support import usercode

    agent = object.__new__(usercode.supply(EXAMPLES / "agent.py").MonteCarlo)
    agent.q = type("Values", (), {"game": make_game("othello", 4)})
    # Two games, interleaved. In the first, the second mover moves twice and loses.
    rewards, signs = np.array([0, 0, 0, 0.5, -1], np.float32), np.array([-1, -1, 1, 0, 0], np.int8)
    played = Transitions.zeros(5)._replace(rewards=rewards, signs=signs)
    rows = agent.remember(played, following=np.array([2, 3, 4, 0, 0]))
    assert agent.targets(rows).tolist() == [1, -0.5, -1, 0.5, -1]


@pytest.mark.slow
def test_a_game_of_ones_own_is_compared_in_other_processes(flipq):
    small = ["--games", 64, "--seeds", 1, "--eval-every", 0, "--eval-games", 2, "--match-games", 2]
    arms = ["--agent", "tabular", "--grid", "lr=0.1,0.5", "--eval-opponent", "random"]
    ran = flipq("compare", "--game", CONNECT_FOUR, *small, *arms, "--jobs", 2)
    assert ran.status == 0, ran.err
    assert ran.out.startswith("connect4.py:ConnectFour, 64 games")
    assert "| lr=0.5 " in ran.out


@pytest.mark.slow
def test_the_tutorial_runs_and_shows_its_progress_and_pictures(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    notebook = nbformat.read(EXAMPLES / "tutorial.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    cells[0].source = re.sub(r"GAMES = [\d_]+", "GAMES = 40", cells[0].source)
    cells[
        0
    ].source += "\nimport functools\ntrain = functools.partial(train, eval_points=1, eval_games=2)"
    NotebookClient(notebook, resources={"metadata": {"path": str(tmp_path)}}).execute()

    for cell in cells[1:]:
        assert {"text/html", "image/png"} & cell.outputs[-1].data.keys(), cell.source
    shown = [
        output.get("data", {}).get("text/html", "") for cell in cells for output in cell.outputs
    ]
    assert (
        sum(html.startswith('<progress value="1.000"></progress> 40 games') for html in shown) == 7
    )
