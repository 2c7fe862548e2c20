"""Every setting of a run, declared once: its flag, limits and help.

A run that was stored before a setting existed gets the default here. So a new setting defaults to
"off", and a preset turns it on.
"""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from ...models import MODELS
from ..support.errors import FlipqError
from ..values.spec import NETWORK_SHAPE, Kind, ValuesSpec

Flags = dict[str, Any]  # some settings, by name
Options = dict[str, bool | int | float | str | None]  # an agent's own settings

SELF, PAST = "self", "past"  # as opponents: the learner, and earlier copies of it
MAX_GAMES = 10**10
MAX_SEED = 2**63 - 1


def setting(default: Any, help_: str, low: float | None = None, high: float | None = None) -> Any:
    return Field(default, description=help_, ge=low, le=high)


class Section(BaseModel):
    """A group of settings. A subclass's docstring is its heading in `train --help-all`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class TaskSettings(Section):
    """What to train"""

    agent: str = setting(
        "dqn", "dqn, tabular, sweep (a table planned from the whole game tree) or FILE.py:Name"
    )
    game: str = setting("othello", "othello, tictactoe or FILE.py:Name")
    board: int = setting(8, "squares a side: 4, 6 or 8 (the game's last)")
    recipe: Literal["default", "textbook", "classic"] = setting(
        "default",
        "a set of defaults: the fastest, the DQN that courses teach, or the classic table",
    )
    preset: Literal["auto", "brief", "medium", "long", "none"] = Field(
        "auto",
        description="auto has schedules; brief, medium and long fix them; none applies no preset",
        exclude=True,  # it only picks other values, and those are what a run stores
    )
    opponent: tuple[str, ...] = setting(
        (), "play against this player, self or past; repeat it for a pool (self)"
    )
    init: str | None = setting(None, "start from the values in this run or export")
    starts: str | None = setting(None, "start games from this file's positions or openings")
    from_games: str | None = setting(None, "learn from this file's games, and play none")
    options: Options = setting({}, "set one of your own agent's options; repeatable (its defaults)")
    seed: int = setting(0, "seeds the first weights, every game and every batch", 0, MAX_SEED)


class BudgetSettings(Section):
    """How long (give one)"""

    games: int | None = setting(None, "train for this many games", 1, MAX_GAMES)
    minutes: float | None = setting(None, "train for this long", 0.0001, 525_600)


class ValueSettings(Section):
    """The network or table"""

    model: str = setting("mlp", f"{', '.join(MODELS)} or FILE.py:Name (pattern in Othello)")
    width: int = setting(32, "numbers in a pattern's row, units in a layer, or channels", 1, 1024)
    depth: int = setting(2, "hidden layers of mlp, or residual blocks of conv", 1, 20)
    afterstates: bool = setting(True, "value the position after a move, not an output a square")
    dueling: bool = setting(False, "split Q into the position's value and each move's advantage")
    atoms: int = setting(0, "learn a distribution over this many returns; 0 is off", 0, 201)
    initial_q: float = setting(0.0, "the table's value for a move it has not tried", -1, 1)
    table_mb: int = setting(256, "the table's memory cap; when full it stops inserting", 1, 8192)


class ExplorationSettings(Section):
    """Exploration"""

    epsilon: float = setting(0.01, "the chance of a random move, at the start", 0, 1)
    epsilon_end: float | None = setting(None, "move epsilon in a straight line to this", 0, 1)
    epsilon_step: int = setting(
        0, "divide epsilon by 1 + (moves so far // this); 0 is off", 0, MAX_GAMES
    )
    temperature: float = setting(0.04, "softmax temperature for other moves; 0 is greedy", 0, 100)
    opening_plies: int = setting(8, "open each game with 0 to this many random moves", 0, 60)
    greed: float = setting(
        0.0,
        "in some games, one side gets a bonus of up to this a flipped disc (1 in Othello)",
        0,
        100,
    )
    greed_share: float = setting(0.5, "the share of the games that have a greedy side", 0, 1)
    greed_plies: int = setting(0, "that side is greedy for this many plies; 0 is all", 0, 64)


class TargetSettings(Section):
    """Targets"""

    gamma: float = setting(1.0, "the discount for each step", 0, 1)
    td_lambda: float = setting(0.7, "the trace decay of returns; 0 is one-step Q-learning", 0, 1)
    lambda_halving: int = setting(
        0, "λ falls as games are played, to half after this many; 0 keeps it fixed", 0, MAX_GAMES
    )
    n_step: int = setting(1, "moves that a target looks along the game, in place of λ", 1, 64)
    bootstrap: Literal["max", "sarsa", "expected-sarsa"] = setting(
        "max", "V(s) is Q of the best move, of the move played, or the mean under exploration"
    )
    traps: bool = setting(
        False, "also learn from moves, played or not, that let a reply take every disc"
    )
    margin_weight: float = setting(0.7, "the share of the reward that is the disc margin", 0, 1)
    target_every: int = setting(
        0, "updates between copies to a target network; 0 uses none", 0, 10**9
    )
    helpful_opponent: bool = setting(
        False, "sweep only: maximise on the opponent's turns too, a known mistake"
    )


class UpdateSettings(Section):
    """Replay and updates"""

    parallel_games: int = setting(
        2048, "the most games that a process plays in lockstep", 1, 32_768
    )
    replay_size: int = setting(
        300_000, "moves kept for replay; 0 learns from each once", 0, 20_000_000
    )
    replay_ratio: float = setting(1.5, "how often a move is learned from, on average", 0.01, 100)
    priority: float = setting(0.0, "replay a move as often as its error to this power", 0, 1)
    batch_size: int = setting(8192, "moves in one update", 1, 131_072)
    batch_growth: float = setting(
        0.0, "batches have this × √(games so far) moves, up to --batch-size; 0 is off", 0, 1000
    )
    symmetry: bool = setting(
        False, "turn or mirror each sampled move at random; pattern needs none"
    )
    lr: float = setting(3e-3, "the learning rate, or the table's alpha", 0, 1)
    lr_decay: float = setting(0.02, "the learning rate falls in a line to this share", 0, 1)
    surprise: float = setting(
        8.0, "weight each squared error e by 1 + this * e; 0 is the plain mean", 0, 1000
    )
    huber: float = setting(0.0, "the loss grows linearly past this error; 0 is off", 0, 2)
    optimiser: Literal["adam", "rmsprop"] = setting(
        "adam", "rmsprop has no momentum, so it skips the rows that a batch did not read"
    )
    weight_decay: float = setting(0.1, "each update shrinks the weights by this times --lr", 0, 1)


class EvaluationSettings(Section):
    """Evaluation and saving"""

    eval_opponent: tuple[str, ...] = setting(
        ("random", "minimax:3"), "evaluate against this player; repeatable (the game's choice)"
    )
    eval_points: int = setting(10, "evaluations after the first, evenly over the budget", 1, 1000)
    eval_every: int | None = setting(
        None, "or this many games between evaluations; 0 is only at the end", 0, MAX_GAMES
    )
    eval_games: int = setting(200, "games against each opponent in an evaluation", 2, 100_000)
    checkpoint_seconds: float = setting(30.0, "seconds between checkpoints", 0, 86_400)
    keep_every: int = setting(0, "keep a playable snapshot every this many games", 0, MAX_GAMES)


class HardwareSettings(Section):
    """Hardware"""

    accelerator: Literal["auto", "cpu", "cuda"] = setting(
        "auto", "auto takes a CUDA GPU for mlp, conv and your own networks"
    )
    devices: int = setting(1, "training processes, or GPUs, on each machine", 1, 256)
    nodes: int = setting(1, "machines", 1, 256)
    threads: int | None = setting(
        None, "threads a process; unset shares out the allotted cores", 1, 256
    )


SECTIONS = (
    TaskSettings,
    BudgetSettings,
    ValueSettings,
    ExplorationSettings,
    TargetSettings,
    UpdateSettings,
    EvaluationSettings,
    HardwareSettings,
)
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


def flag(name: str) -> str:
    return "--option" if name == "options" else "--" + name.replace("_", "-")


USUAL_REPLAY_SIZE = Settings.model_fields["replay_size"].default


def concessions(settings: Settings, given: Flags, squares: int) -> Iterator[tuple[str, Any, str]]:
    """(a setting, the value that it takes unless it is given too, the flag that it yields to)."""
    if settings.epsilon_end is not None and settings.epsilon_end > settings.epsilon:
        if "epsilon" in given:
            yield "epsilon_end", None, "epsilon"
        if "epsilon_end" in given:
            yield "epsilon", settings.epsilon_end, "epsilon_end"
    if "batch_size" in given:
        yield "batch_growth", 0.0, "batch_size"
    if "td_lambda" in given:
        yield "lambda_halving", 0, "td_lambda"
    if "n_step" in given:
        yield "td_lambda", 0.0, "n_step"
        yield "lambda_halving", 0, "n_step"
    if settings.starts:
        yield "opening_plies", 0, "starts"
    if settings.atoms:
        yield "td_lambda", 0.0, "atoms"
        yield "surprise", 0.0, "atoms"
        yield "afterstates", False, "atoms"
    if settings.dueling:
        yield "afterstates", False, "dueling"
    if settings.huber:
        yield "surprise", 0.0, "huber"
    if settings.priority and not settings.replay_size:
        yield "replay_size", USUAL_REPLAY_SIZE, "priority"
    if given.get("replay_ratio", 1) != 1 and not settings.replay_size:
        yield "replay_size", USUAL_REPLAY_SIZE, "replay_ratio"
    if "parallel_games" in given and 0 < settings.replay_size < settings.parallel_games * squares:
        yield "replay_size", settings.parallel_games * squares, "parallel_games"


def refuse_conflicts(settings: Settings) -> None:
    if settings.games and settings.minutes:
        raise FlipqError("Give --games or --minutes, not both.")
    if settings.from_games and (settings.starts or settings.opponent):
        raise FlipqError("--from-games plays no games, so it takes no --starts or --opponent.")
    if "human" in (*settings.opponent, *settings.eval_opponent):
        raise FlipqError("human cannot be an --opponent or --eval-opponent. Use `flipq play`.")
    if settings.n_step > 1 and settings.td_lambda:
        raise FlipqError("--n-step and --td-lambda are two ways to look ahead. Give one of them.")
    if settings.priority and not settings.replay_size:
        raise FlipqError("--priority chooses among stored moves, so it needs a --replay-size.")
    if (settings.dueling or settings.atoms) and settings.afterstates:
        raise FlipqError("--dueling and --atoms need an output for each move: --no-afterstates.")
    if settings.atoms == 1:
        raise FlipqError("--atoms must be 2 or more, or 0 for no distribution.")
    if settings.atoms and (settings.td_lambda or settings.huber or settings.bootstrap != "max"):
        raise FlipqError(
            "--atoms has its own target and loss. Leave out --td-lambda, --bootstrap and --huber."
        )
