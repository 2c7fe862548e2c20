"""Every setting of a run, declared once: its flag, limits and help. `recipes.py` has the values."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from ...models import MODELS
from ..values.spec import NETWORK_SHAPE, Kind, ValuesSpec

Flags = dict[str, Any]  # some settings, by name
Options = dict[str, bool | int | float | str | None]  # an agent's own settings

SELF, PAST = "self", "past"  # as opponents: the learner, and earlier copies of it
MAX_GAMES = 10**10
MAX_SEED = 2**63 - 1


def setting(help_: str, low: float | None = None, high: float | None = None) -> Any:
    return Field(description=help_, ge=low, le=high)


class Section(BaseModel):
    """A group of settings. A subclass's docstring is its heading in `train --help-all`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class TaskSettings(Section):
    """What to train"""

    agent: str = setting(
        "dqn, tabular, sweep (a table planned from the whole game tree) or FILE.py:Name"
    )
    game: str = setting("othello, tictactoe or FILE.py:Name")
    board: int = setting("squares a side: 4, 6 or 8")
    recipe: Literal["default", "textbook", "classic"] = setting(
        "the fastest learner, the DQN that courses teach, or the classic table"
    )
    opponent: tuple[str, ...] = setting(
        "play against this player, self or past; repeat it for a pool (self)"
    )
    init: str | None = setting("start from the values in this run or export")
    starts: str | None = setting("start games from this file's positions or openings")
    starts_share: float = setting("the share of the games that start there; half with --init", 0, 1)
    from_games: str | None = setting("learn from this file's games, and play none")
    options: Options = setting("set one of your own agent's options; repeatable (its defaults)")
    seed: int = setting("seeds the first weights, every game and every batch", 0, MAX_SEED)


class BudgetSettings(Section):
    """How long (give one)"""

    games: int | None = setting("train for this many games", 1, MAX_GAMES)
    minutes: float | None = setting("train for this long", 0.0001, 525_600)


class ValueSettings(Section):
    """The network or table"""

    model: str = setting(f"{', '.join(MODELS)} or FILE.py:Name")
    width: int = setting("numbers in a pattern's row, units in a layer, or channels", 1, 1024)
    depth: int = setting("hidden layers of mlp, or residual blocks of conv", 0, 20)
    afterstates: bool = setting("value the position after a move, not an output a square")
    dueling: bool = setting("split Q into the position's value and each move's advantage")
    atoms: int = setting("learn a distribution over this many returns; 0 is off", 0, 201)
    initial_q: float = setting("the table's value for a move it has not tried", -1, 1)
    table_mb: int = setting("the table's memory cap; when full it stops inserting", 1, 8192)


class ExplorationSettings(Section):
    """Exploration"""

    epsilon: float = setting("the chance of a random move, at the start", 0, 1)
    epsilon_end: float | None = setting("move epsilon in a straight line to this", 0, 1)
    epsilon_step: int = setting(
        "divide epsilon by 1 + (moves so far // this); 0 is off", 0, MAX_GAMES
    )
    temperature: float = setting("softmax temperature for other moves; 0 is greedy", 0, 100)
    opening_plies: int = setting("open each game with 0 to this many random moves", 0, 60)
    greed: float = setting(
        "in some games, one side gets a bonus of up to this a flipped disc (1.0)", 0, 100
    )
    greed_share: float = setting("the share of the games that have a greedy side", 0, 1)
    greed_plies: int = setting("that side is greedy for this many plies; 0 is all", 0, 64)


class TargetSettings(Section):
    """Targets"""

    gamma: float = setting("the discount for each step", 0, 1)
    td_lambda: float = setting("the trace decay of returns; 0 is one-step Q-learning", 0, 1)
    lambda_halving: int = setting(
        "λ falls as games are played, to half after this many; 0 keeps it fixed", 0, MAX_GAMES
    )
    n_step: int = setting("moves that a target looks along the game, in place of λ", 1, 64)
    bootstrap: Literal["max", "sarsa", "expected-sarsa"] = setting(
        "V(s) is Q of the best move, of the move played, or the mean under exploration"
    )
    traps: bool = setting("also learn from moves, played or not, that let a reply take every disc")
    margin_weight: float = setting("the share of the reward that is the disc margin", 0, 1)
    target_every: int = setting("updates between copies to a target network; 0 uses none", 0, 10**9)
    helpful_opponent: bool = setting(
        "sweep only: maximise on the opponent's turns too, a known mistake"
    )


class UpdateSettings(Section):
    """Replay and updates"""

    parallel_games: int = setting("the most games that a process plays in lockstep", 1, 32_768)
    replay_size: int = setting("moves kept for replay; 0 learns from each once", 0, 20_000_000)
    replay_ratio: float = setting("how often a move is learned from, on average", 0.01, 100)
    priority: float = setting("replay a move as often as its error to this power", 0, 1)
    batch_size: int = setting("moves in one update", 1, 131_072)
    batch_growth: float = setting(
        "batches have this × √(games so far) moves, up to --batch-size; 0 is off", 0, 1000
    )
    symmetry: bool = setting("turn or mirror each sampled move at random; pattern needs none")
    lr: float = setting("the learning rate, or the table's alpha", 0, 1)
    lr_decay: float = setting("the learning rate falls in a line to this share", 0, 1)
    lr_warmup: int = setting("games until the rate is half of --lr; --init sets it", 0, MAX_GAMES)
    surprise: float = setting(
        "weight each squared error e by 1 + this * e; 0 is the plain mean", 0, 1000
    )
    huber: float = setting("the loss grows linearly past this error; 0 is off", 0, 2)
    optimiser: Literal["adam", "rmsprop"] = setting(
        "rmsprop has no momentum, so it skips the rows that a batch did not read"
    )
    weight_decay: float = setting("each update shrinks the weights by this times --lr", 0, 1)


class EvaluationSettings(Section):
    """Evaluation and saving"""

    eval_opponent: tuple[str, ...] = setting(
        "evaluate against this player; repeatable (random, greedy, minimax:3, positional:4)"
    )
    eval_points: int = setting("evaluations after the first, evenly over the budget", 1, 1000)
    eval_every: int | None = setting(
        "or this many games between evaluations; 0 is only at the end", 0, MAX_GAMES
    )
    eval_games: int = setting("games against each opponent in an evaluation", 2, 100_000)
    checkpoint_seconds: float = setting("seconds between checkpoints", 0, 86_400)
    keep_every: int = setting("keep a playable snapshot every this many games", 0, MAX_GAMES)


class HardwareSettings(Section):
    """Hardware"""

    accelerator: Literal["auto", "cpu", "cuda"] = setting(
        "auto takes a CUDA GPU for every network but pattern"
    )
    devices: int = setting("training processes, or GPUs, on each machine", 1, 256)
    nodes: int = setting("machines", 1, 256)
    threads: int | None = setting("threads a process; unset shares out the allotted cores", 1, 256)


BUDGET = set(BudgetSettings.model_fields)
CHANGEABLE_ON_RESUME = {*BUDGET, *EvaluationSettings.model_fields, *HardwareSettings.model_fields}


class Settings(
    HardwareSettings,
    EvaluationSettings,
    UpdateSettings,
    TargetSettings,
    ExplorationSettings,
    ValueSettings,
    BudgetSettings,
    TaskSettings,
):
    def values_spec(self, kind: Kind) -> ValuesSpec:
        """What a run with these settings learns."""
        own = NETWORK_SHAPE if kind == "network" else ("initial_q",)
        names = {"game", "board", "margin_weight", "gamma", *own}
        return ValuesSpec(kind=kind, **self.model_dump(include=names))

    @property
    def processes(self) -> int:
        """How many were asked for. A run's `ProcessGroup` has how many there are."""
        return self.devices * self.nodes

    @property
    def fixed_opponents(self) -> list[str]:
        """Those in the pool that are not the learner itself."""
        return [name for name in self.opponent if name not in (SELF, PAST)]

    @property
    def game_file(self) -> str:
        """The file of `--starts` or `--from-games`, or ""."""
        return self.starts or self.from_games or ""


SECTIONS: list[Any] = [*reversed(Settings.__bases__)]


def flag(name: str) -> str:
    return "--option" if name == "options" else "--" + name.replace("_", "-")
