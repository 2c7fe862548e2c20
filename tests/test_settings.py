"""Where settings come from, and that they say so."""

import json
import shlex
from pathlib import Path

import pytest
from support import QUIET, checkpoint, same_arrays, settings_for, training_with

from flipq.rl import FlipqError
from flipq.rl.cli.setting_flags import parse_settings
from flipq.rl.runs.configure import configure
from flipq.rl.settings import Settings, presets


def test_show_config_names_the_source_of_every_value_and_trains_nothing(flipq):
    flags = ["train", "--show-config", "--board", 6, "--agent", "tabular", "--lr", 0.25]
    rows = [" ".join(line.split()) for line in flipq(*flags).out.splitlines()]
    assert {
        "Presets, each over those before it: table, 6x6 othello, epsilon-greedy",
        "--lr 0.25 given",
        "--replay-size 0 preset table",
        "--temperature 0.0 preset epsilon-greedy",
        "--gamma 1.0 default",
    } <= set(rows)
    (shown,) = flipq(*flags, "--json").lines
    assert (
        shown["settings"].keys()
        == shown["sources"].keys()
        == Settings.model_fields.keys() - {"preset"}
    )
    assert not list(Path().iterdir())


@pytest.mark.parametrize("board", [4, 6, 8])
def test_the_budget_changes_no_other_setting(board):
    budgets = [{}, {"games": 10}, {"games": 100_000}, {"minutes": 0.1}, {"minutes": 1}]
    first, *rest = (
        settings_for(board=board, **budget).model_dump(exclude={"games", "minutes"})
        for budget in budgets
    )
    assert rest == [first] * 4


@pytest.mark.parametrize(
    ("preset", "expected"),
    [
        ("brief", ("adam", 2048, 0.85, 0.004, 256)),
        ("medium", ("rmsprop", 4096, 0.8, 0.004, 1024)),
        ("long", ("adam", 8192, 0.7, 0.003, 2048)),
    ],
)
def test_a_named_preset_keeps_its_settings_and_has_no_schedules(preset, expected):
    s = settings_for(preset=preset)
    assert (s.optimiser, s.batch_size, s.td_lambda, s.lr, s.parallel_games) == expected
    assert (s.batch_growth, s.lambda_halving, s.greed_share, s.greed_plies) == (0, 0, 0.5, 0)


@pytest.mark.parametrize(
    ("games", "batch", "td_lambda"),
    [(0, 512, 0.9), (10_000, 512, 0.6), (40_000, 600, 0.45), (4_000_000, 5000, 0.9 / 11)],
)
def test_batches_grow_and_lambda_falls_with_the_games_played(games, batch, td_lambda):
    flags = {"batch_growth": 3, "batch_size": 5000, "td_lambda": 0.9, "lambda_halving": 40_000}
    training, sizes = training_with(agent="tabular", replay_size=9999, replay_ratio=9, **flags), []
    training.progress.games, learn = games, training.agent.learn
    training.settings = training.settings.model_copy(update={"games": 10**9, "parallel_games": 32})
    training.agent.learn = lambda rows: (sizes.append(len(rows.moves)), learn(rows))[1]
    training.run([lambda training, _: setattr(training, "stopped", bool(sizes))])
    assert set(sizes) == {batch}
    assert training.agent.current_lambda == pytest.approx(td_lambda, rel=0.001)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ({"agent": "tabular", "board": 6, "epsilon": 0}, {"epsilon_end": None}),
        ({"agent": "tabular", "board": 6, "epsilon": 0.5}, {"epsilon_end": 0.05}),
        ({"recipe": "textbook", "epsilon_end": 0.5}, {"epsilon": 0.5}),
        ({"recipe": "textbook", "epsilon": 0, "epsilon_end": 0.5}, {"epsilon": 0}),
        ({"n_step": 3}, {"td_lambda": 0}),
        ({"huber": 1}, {"surprise": 0}),
        ({"td_lambda": 0.5}, {"lambda_halving": 0}),
        ({"batch_size": 4096}, {"batch_growth": 0}),
        ({"dueling": True}, {"afterstates": False}),
        ({"agent": "tabular", "replay_ratio": 4}, {"replay_size": 300_000}),
        ({"games": 1000, "parallel_games": 2000}, {"replay_size": 2000 * 64}),
        ({"board": 4, "minutes": 1}, {"games": None}),
    ],
    ids=str,
)
def test_a_preset_gives_way_to_a_flag(flags, expected):
    assert settings_for(**flags).model_dump(include={*flags, *expected}) == flags | expected


@pytest.mark.parametrize(
    ("flags", "idle"),
    [
        ({"agent": "tabular", "width": 8, "huber": 1}, "--width, --huber"),
        ({"depth": 3, "table_mb": 5}, "--depth, --table-mb"),
        ({"agent": "sweep", "lr": 1}, "--lr"),
        ({"game": "tictactoe", "greed": 1}, "--greed"),
        ({"replay_size": 0, "replay_ratio": 2}, "--replay-ratio"),
        ({"model": "mlp", "preset": "brief"}, "--preset"),
    ],
    ids=str,
)
def test_a_flag_that_does_nothing_is_pointed_out(flags, idle):
    assert configure(flags).notes == [f"This run has no use for {idle}."]


@pytest.mark.parametrize(
    "flags",
    [
        {},
        {"recipe": "classic", "opponent": ["gtp:a b", "past"], "initial_q": -0.5},
        {"model": "mlp", "afterstates": False, "games": 5},
        {"game": "tictactoe", "eval_opponent": []},
        {"recipe": "textbook", "model": "pattern", "epsilon_end": None},
        {"agent": "sweep"},
    ],
    ids=str,
)
def test_the_recorded_command_gives_the_same_settings_after_the_presets_change(flags, monkeypatch):
    config = configure(flags).config
    for preset in (presets.DQN, presets.TABLE, presets.EPSILON_GREEDY, presets.COVERAGE):
        monkeypatch.setitem(preset.values, "epsilon_end", 0.001)
        monkeypatch.setitem(preset.values, "gamma", 0.5)
    repeated = configure(parse_settings(config.command.removeprefix("flipq train ")))
    assert repeated.settings.model_dump() == config.settings.model_dump()
    assert not repeated.notes


def test_the_recorded_command_repeats_the_run(flipq):
    flags = ["--board", 6, "--games", 300, "--eval-every", 0, "--eval-opponent", "none"]
    assert flipq("train", *flags, "--threads", 1, "--out", "first").status == 0
    description, arrays = checkpoint("first")
    assert json.loads(Path("first/config.json").read_text())["command"] == description.command
    assert flipq(*shlex.split(description.command)[1:], "--out", "second").status == 0
    assert same_arrays(checkpoint("second")[1], arrays)


def test_the_device_picks_no_setting():
    on_cpu = settings_for(recipe="textbook", accelerator="cpu").model_dump()
    on_gpu = settings_for(recipe="textbook", accelerator="cuda").model_dump()
    assert on_gpu == on_cpu | {"accelerator": "cuda"}


def test_slips_that_can_mean_only_one_thing_are_accepted():
    slips = settings_for(
        **QUIET | {"board": "4", "games": 1e2, "eval_opponent": "naive", "game": None}
    )
    assert slips == settings_for(**QUIET | {"board": 4, "games": 100, "eval_opponent": ["naive"]})
    assert parse_settings("--games 1e6 --epsilon-end None") == {"games": 10**6, "epsilon_end": None}


@pytest.mark.parametrize(
    "flags",
    [
        {"seed": None},
        {"games": 1.5},
        {"board": "six"},
        {"board": [6]},
        {"opponent": 3},
        {"agent": 3},
        {"rate": 1},
    ],
    ids=str,
)
def test_other_slips_are_named(flags):
    with pytest.raises(FlipqError, match=f"--{next(iter(flags))}"):
        configure(flags)
