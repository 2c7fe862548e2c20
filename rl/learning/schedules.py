"""Schedules, as pure functions of how far a run has come."""

import math
from dataclasses import dataclass

from .settings import Settings

FIRST_ROUND = 32  # games
SMALLEST_BATCH = 512  # moves; a smaller one takes nearly as long
LEAST_WARMTH = 0.02  # the share of the learning rate that a warm-up begins with
MILESTONES = 20  # a round ends at each twentieth of a budget in games, so evaluations fall there


@dataclass
class Progress:
    games: int = 0
    moves: int = 0  # those that were stored
    rounds: int = 0
    seconds: float = 0.0
    earlier_games: int = 0  # that the player of `--init` had learned from

    @property
    def all_games(self) -> int:
        return self.earlier_games + self.games


def spent(settings: Settings, progress: Progress) -> float:
    """The share of the budget that is gone, from 0 to 1. An agent that plans has none."""
    if settings.minutes:
        return min(progress.seconds / (60 * settings.minutes), 1.0)
    return min(progress.games / settings.games, 1.0) if settings.games else 1.0


def learning_rate(settings: Settings, progress: Progress, processes: int = 1) -> float:
    """Averaging over processes makes their steps less noisy, so the rate is higher."""
    first = settings.lr * math.sqrt(processes)
    if settings.lr_warmup:
        first *= max(progress.games / (progress.games + settings.lr_warmup), LEAST_WARMTH)
    return first * (1 - (1 - settings.lr_decay) * spent(settings, progress))


def epsilon(settings: Settings, progress: Progress) -> float:
    end = settings.epsilon if settings.epsilon_end is None else settings.epsilon_end
    steps = progress.moves // settings.epsilon_step if settings.epsilon_step else 0
    return (settings.epsilon + (end - settings.epsilon) * spent(settings, progress)) / (1 + steps)


def td_lambda(settings: Settings, progress: Progress) -> float:
    """As the values get better, a target relies more on them, and less on how its game went."""
    halvings = progress.all_games / settings.lambda_halving if settings.lambda_halving else 0
    return settings.td_lambda / (1 + math.sqrt(halvings))


def batch_size(settings: Settings, progress: Progress) -> int:
    """Many small steps learn fastest at first. Later, larger batches make the steps less noisy."""
    grown = max(SMALLEST_BATCH, round(settings.batch_growth * math.sqrt(progress.all_games)))
    return min(grown, settings.batch_size) if settings.batch_growth else settings.batch_size


def is_early(settings: Settings, progress: Progress) -> bool:
    """Whether rounds are still growing towards `parallel_games`."""
    return _grown_to(progress) < settings.parallel_games


def _grown_to(progress: Progress) -> int:
    return max(FIRST_ROUND, progress.games // 16)


def round_size(settings: Settings, progress: Progress, processes: int = 1) -> int:
    """The next round's games, over all processes. Early rounds are small, as values change fast."""
    each = min(settings.parallel_games, _grown_to(progress))
    if not settings.games:
        return each * processes
    passed = progress.games * MILESTONES // settings.games
    milestone = math.ceil((passed + 1) * settings.games / MILESTONES)
    return min(each * processes, milestone - progress.games)


def crossed(before: float, now: float, every: float) -> bool:
    """Whether a multiple of `every` lies after `before`, up to `now`."""
    return every > 0 and int(now / every + 1e-9) > int(before / every + 1e-9)
