"""Starting a run: its folder, its first values and its threads."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import (
    QUIET,
    TRAIN,
    checkpoint,
    positions_throughout,
    same_arrays,
    training_with,
)

from flipq.rl import DQNAgent, grade, load_player, make_game, match, train
from flipq.rl.records.notation import square_name
from flipq.rl.records.transcript import parse_game
from flipq.rl.runs import hardware as pacing
from flipq.rl.runs.hardware import AdjustThreads


def test_a_run_with_no_folder_gets_a_new_one_and_says_what_to_do_next(flipq):
    for _ in range(2):
        ran = flipq("train", "--agent", "tabular", "--board", 4, "--minutes", 0.001)
    assert len(list(Path("checkpoints").iterdir())) == 2
    assert all(
        words in ran.out
        for words in [
            "minimax:3",
            "95% interval",
            "Accuracy against the exact solver: ",
            "tensorboard --logdir checkpoints",
            "flipq export",
        ]
    )
    assert "\x1b" not in ran.out + ran.err


@pytest.mark.parametrize("agent", ["tabular", "dqn"])
@pytest.mark.parametrize("form", [str, load_player])
def test_init_starts_a_new_run_from_learned_values(agent, form, trained, tmp_path):
    init = form(trained[agent].with_suffix(".safetensors"))
    run = train(tmp_path, init=init, games=1, lr=0, **QUIET)
    source, started = load_player(trained[agent]), load_player(run)
    positions = positions_throughout(source.game, 20)
    assert (started.values(positions) == source.values(positions)).all()
    assert source.values(positions).max() > 0.5
    assert checkpoint(run)[0].progress.games == 1


def test_training_leaves_the_callers_torch_as_it_was(tmp_path):
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    train(tmp_path, board=4, games=40, model="mlp", **QUIET | {"threads": 2})
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == threads


def test_one_step_is_the_same_run_however_it_is_asked_for(tmp_path):
    flags = QUIET | {"board": 4, "games": 300, "model": "mlp"}
    plain = checkpoint(train(tmp_path / "plain", td_lambda=0, **flags))[1]
    assert same_arrays(checkpoint(train(tmp_path / "flag", n_step=1, **flags))[1], plain)
    assert not same_arrays(checkpoint(train(tmp_path / "two", n_step=2, **flags))[1], plain)


@pytest.mark.slow
def test_a_table_trains_without_torch_or_fabric(tmp_path):
    script = (
        "import sys, flipq.rl; flipq.rl.train(sys.argv[1], agent='tabular', board=6, games=1, "
        "eval_games=2, eval_every=0); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).split()
    assert "flipq.rl.learning.loop" in loaded
    assert not {"torch", "lightning_fabric"} & set(loaded)


@pytest.mark.parametrize(("every", "warned"), [(5000, True), (2, False)])
def test_a_run_that_never_copies_its_target_network_says_so(every, warned, tmp_path, caplog):
    train(tmp_path, board=4, recipe="textbook", games=100, target_every=every, **QUIET)
    assert ("target network was never copied" in caplog.text) == warned


def test_an_agent_that_updates_its_own_target_network_is_not_warned(tmp_path, caplog):
    class Own(DQNAgent):
        def learn(self, batch):
            self.target.restore(self.q.state())
            return super().learn(batch)

    train(tmp_path, agent=Own, board=4, recipe="textbook", games=100, target_every=5000, **QUIET)
    assert "target network" not in caplog.text


@pytest.mark.slow
def test_init_keeps_a_players_strength_and_starts_help_where_it_went_wrong(tmp_path):
    first = train(tmp_path / "first", board=6, games=20_000, seed=71, **QUIET)
    hard = grade(first, empties=14, worst=200, save=tmp_path / "hard.obf").mistakes
    game = make_game(board=6)
    positions = np.vstack([parse_game(game, m.board).positions[-1] for m in hard])

    def plain_and_drilled(games):
        flags = QUIET | {"init": first, "games": games}
        yield train(tmp_path / f"plain-{games}", **flags)
        yield train(tmp_path / f"drilled-{games}", starts=tmp_path / "hard.obf", **flags)

    def discs_lost(run):
        moves = load_player(run).values(positions).argmax(axis=1)
        return sum(
            m.margins[m.best] - m.margins[square_name(game, move)]
            for m, move in zip(hard, moves, strict=True)
        )

    for run in plain_and_drilled(5000):
        assert match(run, first, games=4000, seed=72).score > 0.48

    # After 5,000 games the gain is too close to the spread between seeds.
    plain, drilled = map(discs_lost, plain_and_drilled(10_000))
    assert drilled < 0.7 * sum(mistake.discs_lost for mistake in hard) < plain


@pytest.mark.slow
def test_freshly_compiled_kernels_give_the_weights_that_cached_ones_do(tmp_path):
    """The fresh ones are also optimised less, which would show any licence to round otherwise."""
    fresh = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_OPT": "1"}
    flags = (
        "--board 6 --games 300 --threads 1 --accelerator cpu --eval-every 0 --eval-opponent none"
    )
    for name, variables in [("cached", {}), ("fresh", fresh)]:
        command = [*TRAIN, *flags.split(), "--out", tmp_path / name]
        subprocess.run(command, env=os.environ | variables, check=True, capture_output=True)
    assert same_arrays(checkpoint(tmp_path / "cached")[1], checkpoint(tmp_path / "fresh")[1])


def test_a_timed_run_leaves_busy_cores_alone_and_takes_them_back(monkeypatch):
    # After each second: 1.3 cores were to be had, then 3.9, then 8.
    readings = enumerate([0, 1.3, 5.2, 13.2])
    chosen = []
    monkeypatch.setattr(pacing, "_reading", lambda: next(readings))
    monkeypatch.setattr("torch.get_num_threads", lambda: 4)
    monkeypatch.setattr("torch.set_num_threads", chosen.append)
    adjust = AdjustThreads()
    for _ in range(3):
        adjust(None, None)
    assert chosen == [1, 4, 4]


@pytest.mark.parametrize(
    ("flags", "paced"),
    [({"minutes": 1}, True), ({"games": 9}, False), ({"minutes": 1, "threads": 2}, False)],
)
def test_only_a_run_that_need_not_repeat_changes_its_threads(flags, paced):
    assert AdjustThreads.suits(training_with(model="mlp", **flags)) == paced
