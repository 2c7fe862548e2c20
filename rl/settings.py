"""Every setting of a run, declared once: its flag, limits and help.

The defaults here are the DQN's on 8x8. `recipes.py` says where other agents and boards differ.
"""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from ..models import MODELS
from .errors import FlipqError

CUSTOM_MODEL = "custom"  # a network that the caller supplies
RECIPE_AGENTS = {"textbook": "dqn", "classic": "tabular"}
MAX_GAMES = 10**10
MAX_SEED = 2**63 - 1


def setting(default: Any, help_: str, low: float | None = None, high: float | None = None) -> Any:
    return Field(default, description=help_, ge=low, le=high)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Task(Section):
    """what to train"""

    agent: Literal["dqn", "tabular", "sweep"] = setting(
        "dqn", "a Q-network, a Q-table, or a table planned from the whole game tree"
    )
    game: str = setting("othello", "othello or tictactoe")
    board: int = setting(8, "squares a side: 4, 6 or 8")
    recipe: Literal["default", "textbook", "classic"] = setting(
        "default",
        "a set of defaults: the fastest, the DQN that courses teach, or the classic table",
    )
    opponent: str | None = setting(None, "learn against this player instead of by self-play")
    init: str | None = setting(None, "start from the values in this run or export")
    seed: int = setting(0, "seeds the first weights, every game and every batch", 0, MAX_SEED)


class Budget(Section):
    """how long (one of these)"""

    games: int | None = setting(None, "train for this many games", 1, MAX_GAMES)
    minutes: float | None = setting(None, "train for this long", 0.0001, 525_600)


class Values(Section):
    """the network or table"""

    model: str = setting("pattern", f"the network: {', '.join(MODELS)}")
    width: int = setting(32, "numbers in a pattern's row, units in a layer, or channels", 1, 1024)
    depth: int = setting(2, "hidden layers of mlp, or residual blocks of conv", 1, 20)
    afterstates: bool = setting(True, "value the position after a move, not an output a square")
    initial_q: float = setting(0.0, "the table's value for a move it has not tried", -1, 1)
    table_mb: int = setting(256, "the table's memory cap; when full it stops inserting", 1, 8192)


class Exploration(Section):
    """exploration"""

    epsilon: float = setting(0.01, "the chance of a random move, at the start", 0, 1)
    epsilon_end: float | None = setting(None, "move epsilon in a straight line to this", 0, 1)
    epsilon_step: int = setting(
        0, "divide epsilon by 1 + (moves so far // this); 0 is off", 0, MAX_GAMES
    )
    temperature: float = setting(0.04, "softmax temperature for other moves; 0 is greedy", 0, 100)
    opening_plies: int = setting(8, "open each game with 0 to this many random moves", 0, 60)
    greed: float = setting(
        1.0, "in half the games, one side adds up to this to Q for each disc it flips", 0, 100
    )


class Targets(Section):
    """targets"""

    gamma: float = setting(1.0, "the discount for each step", 0, 1)
    td_lambda: float = setting(0.7, "the trace decay of returns; 0 is one-step Q-learning", 0, 1)
    margin_weight: float = setting(0.7, "the share of the reward that is the disc margin", 0, 1)
    target_every: int = setting(
        0, "updates between copies to a target network; 0 uses none", 0, 10**9
    )
    helpful_opponent: bool = setting(
        False, "sweep only: maximise on the opponent's turns too, a known mistake"
    )


class Updates(Section):
    """replay and updates"""

    parallel_games: int = setting(
        2048, "the most games that a process plays in lockstep", 1, 32_768
    )
    replay_size: int = setting(
        300_000, "moves kept for replay; 0 learns from each once", 0, 20_000_000
    )
    replay_ratio: float = setting(1.5, "how often a move is learned from, on average", 0.01, 100)
    batch_size: int = setting(8192, "moves in one update", 1, 131_072)
    symmetry: bool = setting(
        False, "turn or mirror each sampled move at random; pattern needs none"
    )
    lr: float = setting(3e-3, "the learning rate, or the table's alpha", 0, 1)
    lr_decay: float = setting(0.02, "the learning rate falls in a line to this share", 0, 1)
    surprise: float = setting(
        8.0, "weigh a squared error e by 1 + this * e; 0 is the plain mean", 0, 1000
    )
    weight_decay: float = setting(0.1, "AdamW's weight decay", 0, 1)


class Watching(Section):
    """evaluation and saving"""

    eval_opponent: tuple[str, ...] = setting(
        ("random", "greedy", "minimax:3", "positional:4"),
        "evaluate against this player; repeatable",
    )
    eval_every: int | None = setting(
        None,
        "games between evaluations; 0 is only at the end; unset takes under a tenth of the run",
        0,
        MAX_GAMES,
    )
    eval_games: int = setting(200, "games against each opponent in an evaluation", 2, 100_000)
    checkpoint_seconds: float = setting(30.0, "seconds between checkpoints", 0, 86_400)
    keep_every: int = setting(0, "keep a playable snapshot every this many games", 0, MAX_GAMES)


class Hardware(Section):
    """hardware"""

    accelerator: Literal["auto", "cpu", "cuda"] = setting(
        "auto", "auto takes a CUDA GPU for mlp, conv and your own networks"
    )
    devices: int = setting(1, "training processes, or GPUs, on each machine", 1, 256)
    nodes: int = setting(1, "machines", 1, 256)
    threads: int | None = setting(
        None, "threads a process; unset shares out the allotted cores", 1, 256
    )


SECTIONS = (Task, Budget, Values, Exploration, Targets, Updates, Watching, Hardware)
CHANGEABLE_ON_RESUME = {*Budget.model_fields, *Watching.model_fields, *Hardware.model_fields}


class Settings(Hardware, Watching, Updates, Targets, Exploration, Values, Budget, Task):
    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        dqn, sweep = self.agent == "dqn", self.agent == "sweep"
        if self.games and self.minutes:
            raise ValueError("Give --games or --minutes, not both.")
        if not (self.games or self.minutes or sweep):
            raise ValueError("Give --games or --minutes.")
        if self.model not in (*MODELS, CUSTOM_MODEL):
            raise ValueError(f"Unknown --model {self.model!r}. Choose from {', '.join(MODELS)}.")
        if self.agent != RECIPE_AGENTS.get(self.recipe, self.agent):
            raise ValueError(f"--recipe {self.recipe} is for --agent {RECIPE_AGENTS[self.recipe]}.")
        if not dqn and (self.processes > 1 or self.accelerator == "cuda"):
            raise ValueError("--devices, --nodes and --accelerator cuda are for --agent dqn.")
        if self.helpful_opponent and not sweep:
            raise ValueError("--helpful-opponent is for --agent sweep.")
        if sweep and (self.opponent or self.init):
            raise ValueError("--agent sweep plays no games: drop --opponent and --init.")
        if "human" in (self.opponent, *self.eval_opponent):
            raise ValueError("human cannot be an --opponent or --eval-opponent. Use `flipq play`.")
        return self

    @property
    def processes(self) -> int:
        return self.devices * self.nodes


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def checked(values: dict[str, Any]) -> Settings:
    """Settings from plain values, or one line that names the first bad flag."""
    try:
        return Settings.model_validate(values)
    except ValidationError as errors:
        error = errors.errors()[0]
        if not error["loc"]:
            raise FlipqError(error["msg"].removeprefix("Value error, ")) from None
        name = flag(str(error["loc"][0]))
        if error["type"] == "extra_forbidden":
            raise FlipqError(f"There is no setting {name}.") from None
        raise FlipqError(f"{name} {error['input']!r}: {error['msg'].lower()}.") from None
