"""What is wrong with a run's settings, and what the user should be told about them."""

import logging
from collections.abc import Iterator

from ...models import Model
from ..games import Game
from ..games.symmetry import false_symmetry
from ..learning.catalogue import AgentEntry
from ..learning.guards import conflicts, doubts
from ..learning.loop import Training
from ..learning.recipes import FIXED_PRESETS
from ..learning.settings import ExplorationSettings, Flags, Settings, flag, refuse_conflicts
from ..support.errors import FlipqError
from ..values.catalogue import require_fit

log = logging.getLogger(__name__)


def refuse_impossible(
    settings: Settings, game: Game, agent: AgentEntry, model: Model | None
) -> None:
    refuse_conflicts(settings)
    agent.check(settings, game)
    if model:
        require_fit(settings.model, model, game)
    elif settings.processes > 1 or settings.accelerator == "cuda":
        raise FlipqError("--devices, --nodes and --accelerator cuda are for --agent dqn.")


def ignored(settings: Settings, game: Game, agent: AgentEntry) -> Iterator[str]:
    """A message for each setting that the user's own agent or game would keep from working."""
    if agent.own_class:
        yield from conflicts(agent.own_class, settings)
    if settings.symmetry and (untrue := _untrue_symmetry(game)):
        yield f"{untrue} Correct its `symmetries`, or pass --no-symmetry."


def refuse_ignored(settings: Settings, game: Game, agent: AgentEntry) -> None:
    for message in ignored(settings, game, agent):
        raise FlipqError(message)


def notes(
    settings: Settings,
    given: Flags,
    sources: dict[str, str],
    game: Game,
    agent: AgentEntry,
    model: Model | None,
) -> Iterator[str]:
    if model and model.symmetric and (untrue := _untrue_symmetry(game)):
        yield f"{untrue} --model {settings.model} cannot tell such positions apart."
    if agent.own_class:
        yield from doubts(agent.own_class, given)

    idle = {*agent.unused, *(model.unused if model else ())}
    if settings.from_games:  # expected SARSA still needs the chances of the moves
        needed = ("epsilon", "temperature") if settings.bootstrap == "expected-sarsa" else ()
        idle.update(n for n in ExplorationSettings.model_fields if not n.startswith(needed))
    when_idle = {
        "preset": settings.preset in FIXED_PRESETS
        and f"preset {settings.preset}" not in sources.values(),
        "replay_ratio": not settings.replay_size,
        "greed": settings.greed and game.gains(game.start(1)) is None,
        "greed_share": not settings.greed,
        "greed_plies": not settings.greed,
        "lambda_halving": not settings.td_lambda,
        "symmetry": settings.symmetry and not game.symmetries,
        "surprise": settings.surprise and (settings.huber or settings.atoms),
        "eval_points": settings.eval_every is not None,
    }
    if unused := [flag(name) for name in given if name in idle or when_idle.get(name)]:
        yield f"This run has no use for {', '.join(unused)}."


def warn_of_an_unused_target_network(training: Training) -> None:
    """How many updates a run makes is known only at its end."""
    every = training.settings.target_every
    updates = getattr(getattr(training.agent, "optimiser", None), "steps", 0)
    if training.spent >= 1 and 0 < updates < every:
        log.warning(
            f"The run made {updates:,} updates, fewer than --target-every {every:,}. So its target "
            "network was never copied, and every target came from its first weights. Train for "
            "longer, or lower --target-every."
        )


def _untrue_symmetry(game: Game) -> str | None:
    """A subclass inherits its symmetries, though its own rules may lack them."""
    built_in = type(game).__module__.startswith("flipq.rl.")
    if built_in or (symmetry := false_symmetry(game)) is None:
        return None
    return f"{game.name} declares the symmetry {symmetry.name}, but its legal moves do not have it."
