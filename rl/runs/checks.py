"""What is wrong with a run's settings, and what the user should be told about them."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy

import numpy as np

from ..games import Game, Symmetry
from ..games.symmetry import false_symmetry
from ..learning.guards import overridden_in
from ..learning.loop import Training
from ..learning.settings import ExplorationSettings, Flags, Settings, flag
from ..support import FlipqError, log
from ..support.usercode import Component, misspellings
from ..values.spec import NETWORK_SHAPE

NETWORK_ONLY = {*NETWORK_SHAPE, "target_every", "surprise", "huber", "weight_decay", "optimiser"}
PLAYING_ONLY = {
    *ExplorationSettings.model_fields,
    *("games", "minutes", "td_lambda", "lambda_halving", "n_step", "bootstrap", "traps"),
    *("parallel_games", "replay_size", "replay_ratio", "priority", "batch_size", "batch_growth"),
    *("symmetry", "lr", "lr_decay", "lr_warmup", "keep_every"),
}
UNUSED = {  # by each built-in agent and network
    "dqn": {"initial_q", "table_mb"},
    "tabular": NETWORK_ONLY,
    "sweep": NETWORK_ONLY | PLAYING_ONLY,
    "pattern": {"depth"},
    "symmetric": {"depth"},
}
# The networks that give a position and its mirror images one value, and the least board for each.
SMALLEST_SIDE = {"pattern": 4, "symmetric": 2}
# The settings that act in each method of an agent.
ACTS_IN = {
    "explore": ("epsilon", "epsilon_end", "epsilon_step", "temperature"),
    "position_value": ("bootstrap",),
    "sample": ("priority",),
    "targets": ("td_lambda", "lambda_halving", "n_step", "bootstrap", "target_every", "atoms"),
    "predict": ("atoms",),
    "loss": ("surprise", "huber", "atoms"),
    "errors": ("atoms",),
    "learn": ("surprise", "huber", "atoms"),
}
AGENT_METHODS = (*ACTS_IN, "remember", "one_step_targets")
GAME_METHODS = ("legal_bits", "step", "final_margins", "defaults")


def usual_model(game: Game) -> str:
    """The game's choice. A variant may have inherited one that does not fit its board."""
    return game.usual_model if _fits(game.usual_model, game) else Game.usual_model


def _fits(network: str, game: Game) -> bool:
    symmetric = {*game.symmetries, Symmetry.NONE} == set(Symmetry)
    return network not in SMALLEST_SIDE or (symmetric and game.size >= SMALLEST_SIDE[network])


def refuse_impossible(
    settings: Settings, game: Game, agent: Component, model: Component | None
) -> None:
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
    if agent.built_in == "sweep":
        if settings.opponent or settings.init or settings.game_file:
            raise FlipqError(
                "--agent sweep plays no games: drop --opponent, --init, --starts and --from-games."
            )
    elif not (settings.games or settings.minutes):
        raise FlipqError("Give --games or --minutes.")
    elif settings.helpful_opponent:
        raise FlipqError("--helpful-opponent is for --agent sweep.")
    if model and not _fits(model.built_in, game):
        raise FlipqError(
            f"--model {settings.model} does not fit {game}: it needs "
            f"{SMALLEST_SIDE[model.built_in]} or more squares a side and all eight symmetries, "
            "as Othello has."
        )
    if not model and (settings.processes > 1 or settings.accelerator == "cuda"):
        raise FlipqError("--devices, --nodes and --accelerator cuda are for --agent dqn.")


def conflicts(
    settings: Settings, game: Game, agent: Component, model: Component | None
) -> Iterator[str]:
    """A message for each setting that cannot work together with the user's own agent or game."""
    yield from misspellings(type(game), GAME_METHODS)
    if own := agent.own_class:
        yield from misspellings(own, AGENT_METHODS)
        if settings.atoms and (where := overridden_in(own, "position_value")):
            yield f"With --atoms, position_value() is in no target, and {where} overrides it."
        if not settings.replay_size and (where := overridden_in(own, "sample")):
            yield f"{where} samples from the replay, so it needs a --replay-size."
    # A subclass inherits its symmetries, though its own rules may lack them.
    built_into = bool(model and model.built_in in SMALLEST_SIDE)
    is_own = not type(game).__module__.startswith("flipq.rl.")
    if is_own and (settings.symmetry or built_into) and (untrue := false_symmetry(game)):
        way_out = f"as --model {settings.model} needs it" if built_into else "or pass --no-symmetry"
        yield (
            f"{game.name} declares the symmetry {untrue.name}, but its legal moves do not have it. "
            f"Correct its `symmetries`, {way_out}."
        )


def notes(
    settings: Settings, given: Flags, game: Game, agent: Component, model: Component | None
) -> Iterator[str]:
    network = model.built_in if model else ""
    if given.keys() | {"options"} == Settings.model_fields.keys():
        return  # a run's recorded command names every setting, used or not

    for method, names in ACTS_IN.items() if agent.own_class else ():
        flags = ", ".join(flag(name) for name in given if name in names)
        if flags and (where := overridden_in(agent.own_class, method)):
            yield (
                f"{where} has its own {method}(), so {flags} will act there only if it calls "
                f"super().{method}() or reads self.settings."
            )

    idle = UNUSED[agent.built_in] | UNUSED.get(network, set())
    if settings.from_games:  # expected SARSA still needs the chances of the moves
        needed = ("epsilon", "temperature") if settings.bootstrap == "expected-sarsa" else ()
        idle.update(n for n in ExplorationSettings.model_fields if not n.startswith(needed))
    when_idle = {
        "replay_ratio": not settings.replay_size,
        "greed": settings.greed and game.gains(game.start(1)) is None,
        "starts_share": not settings.starts,
        "greed_share": not settings.greed,
        "greed_plies": not settings.greed,
        "lambda_halving": not settings.td_lambda,
        "symmetry": settings.symmetry and not game.symmetries,
        "surprise": settings.surprise and (settings.huber or settings.atoms),
        "eval_points": settings.eval_every is not None,
    }
    if unused := [flag(name) for name in given if name in idle or when_idle.get(name)]:
        yield f"This run has no use for {', '.join(unused)}."


@contextmanager
def warning_of_an_unused_target_network(training: Training) -> Iterator[None]:
    """Whether the target network ever changes is known only at the run's end."""
    target, every = training.agent.target, training.settings.target_every
    first = deepcopy(target.state()) if target and not training.ended else {}
    yield
    updates = getattr(getattr(training.agent, "optimiser", None), "steps", 0)
    if not (target and first and training.spent >= 1 and 0 < updates < every):
        return
    if all(map(np.array_equal, first.values(), target.state().values())):
        log.warning(
            f"The run made {updates:,} updates, fewer than --target-every {every:,}. So its target "
            "network was never copied, and every target came from its first weights. Train for "
            "longer, or lower --target-every."
        )
