"""Where settings and an agent's own options come from, and that they say so."""

import json
import re
import shlex
from pathlib import Path

import pytest
from helpers import (
    QUIET,
    TINY_RUN,
    checkpoint,
    same_arrays,
    settings_for,
    training_with,
)

from flipq.models.pattern import PatternNetwork
from flipq.rl import DQNAgent, FlipqError
from flipq.rl.apps.cli.options import parse_settings
from flipq.rl.games import Othello
from flipq.rl.learning import recipes, schedules
from flipq.rl.learning.schedules import Progress
from flipq.rl.learning.settings import Settings, flag
from flipq.rl.runs.configure import configure

BONUS = """
from flipq.rl import TabularAgent

class Base(TabularAgent):
    options = {"bonus": 0.25, "times": 1, "on": True, "name": "x", "limit": None, "sizes": [1]}

class Bonus(Base):
    options = {"times": 2}

    def targets(self, batch):
        return batch.rewards * 0 + self.options["bonus"] * self.options["times"]
"""


def test_show_config_names_the_source_of_every_value_and_trains_nothing(flipq):
    flags = ["train", "--show-config", "--board", 6, "--agent", "tabular", "--lr", 0.25]
    rows = [" ".join(line.split()) for line in flipq(*flags).out.splitlines()]
    assert {
        "--greed 0.0 recipe table",
        "--eval-opponent random greedy minimax:3 positional:4 game 6x6 othello",
        "--batch-growth 0.0 recipe table",
        "--lr 0.25 given",
        "--replay-size 0 recipe table",
        "--temperature 0.0 recipe table",
        "--gamma 1.0 recipe table",
    } <= set(rows)
    (shown,) = flipq(*flags, "--json").lines
    assert shown["settings"].keys() == shown["sources"].keys() == Settings.model_fields.keys()
    assert not list(Path().iterdir())


@pytest.mark.parametrize("board", [4, 6, 8])
def test_the_budget_changes_no_other_setting(board):
    budgets = [{}, {"games": 10}, {"games": 100_000}, {"minutes": 0.1}, {"minutes": 1}]
    first, *rest = (
        settings_for(board=board, **budget).model_dump(exclude={"games", "minutes"})
        for budget in budgets
    )
    assert rest == [first] * 4


def test_help_all_shows_the_values_of_the_default_run(flipq):
    (shown,) = flipq("train", "--show-config", "--json").lines
    entries = re.split(r"\n  (?=-)|\n\n", flipq("train", "--help-all").out)
    helps = {entry.split()[0]: " ".join(entry.split()) for entry in entries}
    values = {name: v for name, v in shown["settings"].items() if v not in (None, [], {})}
    assert (values["optimiser"], values["td_lambda"], values["traps"]) == ("rmsprop", 0.9, True)
    for name, value in values.items():
        text = ", ".join(value) if isinstance(value, list) else value
        assert helps[flag(name)].endswith(f"({text})")


@pytest.mark.parametrize("small", [False, True])
@pytest.mark.parametrize("learner", recipes.LEARNERS)
def test_every_recipe_is_whole(learner, small):
    values = recipes.recipe(learner, small=small).values
    assert Settings(**values).model_dump() == values
    assert not recipes.IN_EVERY_RECIPE.keys() & recipes.RECIPES.keys()


def test_a_value_that_a_flag_implies_says_so():
    assert configure({"n_step": 3}).sources["td_lambda"] == "implied by --n-step"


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
def test_a_recipe_gives_way_to_a_flag(flags, expected):
    assert settings_for(**flags).model_dump(include={*flags, *expected}) == flags | expected


@pytest.mark.parametrize(
    ("flags", "idle"),
    [
        ({"agent": "tabular", "width": 8, "huber": 1}, "--width, --huber"),
        ({"depth": 3, "table_mb": 5}, "--depth, --table-mb"),
        ({"agent": "sweep", "lr": 1}, "--lr"),
        ({"game": "tictactoe", "greed": 1}, "--greed"),
        ({"replay_size": 0, "replay_ratio": 2}, "--replay-ratio"),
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
def test_the_recorded_command_gives_the_same_settings_after_the_recipes_change(flags, monkeypatch):
    config = configure(flags).config
    monkeypatch.setitem(recipes.IN_EVERY_RECIPE, "huber", 0.5)
    for table in (recipes.RECIPES, recipes.SMALL_BOARDS):
        monkeypatch.setitem(table, "epsilon_end", [0.001] * len(recipes.LEARNERS))
        monkeypatch.setitem(table, "gamma", [0.5] * len(recipes.LEARNERS))
    assert settings_for(**flags).gamma == 0.5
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


def test_schedules_follow_the_share_of_the_budget():
    settings = settings_for(games=1000, lr=0.1, lr_decay=0.2, epsilon=0.5, epsilon_end=0.1)
    assert schedules.learning_rate(settings, Progress(games=500)) == pytest.approx(0.06)
    assert schedules.learning_rate(settings, Progress(), processes=4) == pytest.approx(0.2)
    assert schedules.epsilon(settings, Progress(games=250)) == pytest.approx(0.4)
    assert schedules.round_size(settings, Progress(games=990)) == 10
    classic = settings_for(recipe="classic")
    steps = [schedules.epsilon(classic, Progress(moves=m)) for m in (9999, 10_000, 39_999)]
    assert steps == [0.2, 0.1, 0.05]


@pytest.mark.parametrize(
    "defaults",
    [
        {"model": "mlp"},
        {"recipe": "textbook"},
        {"board": 4},
        {"game": "tictactoe"},
        {"games": 1000},
        {"opponent": "random"},
        {"n_step": 3},
        {"dueling": True, "model": "conv"},
    ],
    ids=str,
)
def test_an_agents_defaults_give_the_settings_that_the_same_flags_do(defaults):
    own = settings_for(agent=type("Own", (DQNAgent,), {"defaults": defaults}))
    assert own.model_dump(exclude={"agent"}) == settings_for(**defaults).model_dump(
        exclude={"agent"}
    )


def test_a_flag_overrides_an_agents_default_and_all_that_it_would_bring():
    own = type("Own", (DQNAgent,), {"defaults": {"model": "mlp", "td_lambda": 0.5, "games": 9}})
    flags = {"model": "pattern", "n_step": 2, "minutes": 5}
    assert settings_for(agent=own, **flags) == settings_for(**flags).model_copy(
        update={"agent": settings_for(agent=own).agent}
    )


@pytest.mark.parametrize("defaults", [{"model": "conv"}, {"agent": "tabular"}], ids=str)
def test_a_games_defaults_pick_their_recipe_too(defaults):
    class Own(Othello):
        def defaults(self):
            return super().defaults() | defaults

    own, flagged = settings_for(game=Own), settings_for(**defaults)
    assert own.model_dump(exclude={"game"}) == flagged.model_dump(exclude={"game"})


def test_a_networks_own_defaults_override_those_that_it_inherits():
    own = type("Own", (PatternNetwork,), {"defaults": {"lr": 0.5}})
    short = settings_for(model=own, games=100)
    assert (short.lr, short.batch_size) == (0.5, settings_for(games=100).batch_size)


def test_show_config_names_the_agent_as_the_source(flipq):
    Path("own.py").write_text(
        "from flipq.rl import DQNAgent\nclass Own(DQNAgent):\n    defaults = {'model': 'mlp'}\n"
    )
    shown = json.loads(flipq("train", "--agent", "own.py:Own", "--show-config", "--json").out)
    assert shown["sources"]["model"] == "class own.py:Own"
    assert shown["sources"]["width"] == "recipe plain"


def test_options_reach_the_agent_in_their_own_types_and_are_stored(flipq):
    Path("mine.py").write_text(BONUS)
    given = ["--option", "bonus=0.125", "--option", "on = off", "--option", "limit=3"]
    assert flipq("train", "--agent", "mine.py", *TINY_RUN, *given, "--out", "a").status == 0
    description, arrays = checkpoint("a")
    expected = {"bonus": 0.125, "times": 2, "on": False, "name": "x", "limit": 3}
    assert json.dumps(description.settings["options"]) == json.dumps(expected)
    assert set(arrays["q/values"].tolist()) == {0.25}

    assert flipq(*shlex.split(description.command)[1:], "--out", "b").status == 0
    assert checkpoint("b")[0].settings == description.settings
    resume = ["train", "--resume", "--out", "a", "--code", "mine.py", "--option"]
    assert flipq(*resume, "bonus=.1250").status == 0
    assert flipq(*resume, "bonus=1").refused("bonus=1.0", "does not fit")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--option bonsu=1", "Its options are bonus, times"),
        ("--option times=0.5", "a whole number"),
        ("--option bonus=nan", "a number"),
        ("--option on=maybe", "on or off"),
        ("--option bonus", "NAME=VALUE"),
        ("--option sizes=2", "cannot be set"),
        ("--option bonus=1 --option bonus=2", "twice"),
    ],
)
def test_bad_options_are_refused(flipq, words, cause):
    Path("mine.py").write_text(BONUS)
    assert flipq("train", "--agent", "mine.py", *TINY_RUN, *words.split()).refused(cause)
