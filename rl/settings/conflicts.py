"""Settings that conflict. A preset gives way to a flag, and two conflicting flags are refused."""

from collections.abc import Iterator
from typing import Any

from ..support.errors import FlipqError
from .fields import Flags, Settings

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
