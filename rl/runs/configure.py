"""A run's settings: the defaults, then the presets that apply, then the flags."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .. import usercode
from ..errors import FlipqError
from ..games import USUAL_GAME, Game, game_class, make_game
from ..learning.catalogue import AgentEntry, find_agent
from ..roster.lookup import Entrant
from ..settings import BUDGET, CHANGEABLE_ON_RESUME, PAST, SELF, Flags, Settings, checked, flag
from ..settings.conflicts import concessions, refuse_conflicts
from ..settings.parsing import as_words
from ..settings.presets import COVERAGE, FIXED_OPPONENT, RECIPES, SHORT_BUDGETS, Preset
from ..storage import exports, tensorfile
from ..storage.config import Config
from ..storage.folder import RunFolder
from ..values.catalogue import find_model, require_fit
from ..values.spec import NETWORK_SHAPE, ValuesSpec
from .naming import named, same, with_code_supplied

GIVEN = "given"
NO_BUDGET = dict.fromkeys(BUDGET)


@dataclass(frozen=True)
class Setup:
    config: Config
    objects: dict[str, Any]  # the players that were given as objects, by their names
    sources: dict[str, str]  # where each setting's value came from, unless it is the default
    notes: list[str] = field(default_factory=list)  # what the user should be told

    @property
    def settings(self) -> Settings:
        return self.config.settings

    @property
    def presets(self) -> list[str]:
        return self.config.presets

    def entrants(self, names: Sequence[str]) -> list[Entrant]:
        return [self.objects.get(name, name) for name in names]


def configure(flags: Flags) -> Setup:
    """The settings of a new run, and where each came from."""
    given, objects, labels = named(flags)
    inherited = _inherited(given, objects) if given.get("init") else {}
    basics = checked(_basics(inherited | given))
    game, agent = make_game(basics.game, basics.board), find_agent(basics.agent)
    presets = [] if basics.preset == "none" else list(_presets(basics, game, agent))

    layers = [("the game and the recipe", basics.model_dump(include={"agent", "board", "model"}))]
    for preset in presets:
        layers.append((f"preset {preset.name}", preset.values))
        if game.is_small:
            layers.append((f"preset {preset.name}, small game", preset.small))
    layers += [("--init", inherited), (GIVEN, given)]
    if agent.plans:
        layers.append((f"--agent {basics.agent}", NO_BUDGET))

    values: Flags = {}
    sources: dict[str, str] = {}
    for source, layer in layers:
        values |= _with_one_budget(layer)
        sources |= dict.fromkeys(_with_one_budget(layer), source)
    for name, value, stronger in concessions(checked(values), given, game.squares):
        if name not in given:
            values[name], sources[name] = value, f"gives way to {flag(stronger)}"

    settings = _sound(checked(values))
    names = [p.name for p in presets if p.values or (game.is_small and p.small)]
    notes = [] if basics.preset == "none" else list(_notes(settings, given, sources, game, agent))
    return Setup(Config(settings=settings, presets=names, labels=labels), objects, sources, notes)


def reconfigure(folder: RunFolder, flags: Flags) -> Setup:
    """The settings with which a stored run goes on."""
    config, (given, objects, labels) = folder.read_config(), named(flags)
    stored, notes = config.settings.model_dump(), []
    fixed = {name: value for name, value in stored.items() if name not in CHANGEABLE_ON_RESUME}
    _refuse_changes(given, fixed, f"{folder.path} was started")
    kept = {name: value for name, value in stored.items() if name not in given}
    settings = _sound(checked(with_code_supplied(kept, folder.path) | _with_one_budget(given)))

    if "preset" in given:
        notes.append("A resumed run keeps its settings, so --preset does nothing.")
    why = config.unrepeatable
    if settings.processes != config.settings.processes:
        why = "it went on with another number of processes"
    if any(getattr(settings, name) != stored[name] for name in BUDGET):
        why = "its budget was changed on resume, which stretches its schedules"
    if why != config.unrepeatable:
        notes.append(f"No one command repeats this run: {why}.")
    changes = {"settings": settings, "labels": config.labels | labels, "unrepeatable": why}
    sources = dict.fromkeys(stored, "the run") | dict.fromkeys(given, GIVEN)
    return Setup(config.model_copy(update=changes), objects, sources, notes)


def _basics(given: Flags) -> Flags:
    """The flags, with the settings that pick the presets filled in."""
    recipe, game = RECIPES[given.get("recipe", "default")], given.get("game", USUAL_GAME)
    agent, rules = given.get("agent", recipe.agent or "dqn"), game_class(game)
    entry, suited = find_agent(agent), find_agent(recipe.agent or agent)
    if (entry.values, entry.plans) != (suited.values, suited.plans):
        raise FlipqError(f"--recipe {given['recipe']} is for --agent {recipe.agent}.")
    board = make_game(game).size
    if recipe.smallest_board or entry.plans:
        board = min(rules.sizes)
    return {"agent": agent, "board": board, "model": recipe.model or rules.usual_model} | given


def _presets(basics: Settings, game: Game, agent: AgentEntry) -> Iterator[Preset]:
    """Each overrides those before it."""
    yield agent.preset
    if agent.values == "network":
        model = find_model(basics.model)
        yield Preset(usercode.short(basics.model), model.defaults)
        if (length := _length(basics, game)) in SHORT_BUDGETS:
            yield Preset(length, getattr(model, length))
    recipe = RECIPES[basics.recipe]
    yield from recipe.before_game
    yield Preset(str(game), game.defaults())
    yield from filter(None, [recipe.exploration or agent.exploration])
    yield COVERAGE
    if basics.opponent and not {SELF, PAST} & set(basics.opponent):
        yield FIXED_OPPONENT
    yield from recipe.last
    yield Preset(usercode.short(basics.agent), agent.defaults or {})


def _length(basics: Settings, game: Game) -> str:
    """What `--preset` is, or stands for."""
    if basics.preset != "auto":
        return basics.preset
    for length, budget in SHORT_BUDGETS.items():
        fits = (0 < (getattr(basics, name) or 0) <= most for name, most in budget.items())
        if any(fits) and not game.is_small:
            return length
    return "long"


def _with_one_budget(layer: Flags) -> Flags:
    """A budget of either kind replaces the one before."""
    return (NO_BUDGET if any(layer.get(name) for name in BUDGET) else {}) | layer


def _sound(settings: Settings) -> Settings:
    refuse_conflicts(settings)
    game, agent = make_game(settings.game, settings.board), find_agent(settings.agent)
    agent.check(settings, game)
    if agent.values == "network":
        require_fit(settings.model, game)
    elif settings.processes > 1 or settings.accelerator == "cuda":
        raise FlipqError("--devices, --nodes and --accelerator cuda are for --agent dqn.")
    return settings


def _notes(
    settings: Settings, given: Flags, sources: dict[str, str], game: Game, agent: AgentEntry
) -> Iterator[str]:
    length = _length(settings, game)
    chosen = [name for name, source in sources.items() if source == f"preset {length}"]
    if chosen and settings.preset == "auto":
        words = [word for name in chosen for word in as_words(name, getattr(settings, name))]
        yield (
            f"For a budget this short, the preset `{length}` sets {' '.join(words)}. "
            "--preset long keeps the settings of a longer run."
        )
    idle = {
        *agent.unused,
        *(find_model(settings.model).unused if agent.values == "network" else ()),
    }
    when_idle = {
        "preset": settings.preset in SHORT_BUDGETS and not chosen,
        "replay_ratio": not settings.replay_size,
        "greed": settings.greed and game.gains(game.start(1)) is None,
        "symmetry": settings.symmetry and not game.symmetries,
        "surprise": settings.surprise and (settings.huber or settings.atoms),
        "eval_points": settings.eval_every is not None,
    }
    if unused := [flag(name) for name in given if name in idle or when_idle.get(name)]:
        yield f"This run has no use for {', '.join(unused)}."


def initial_source(name: str, objects: dict[str, Any], game: Game) -> Any:
    """What --init names: a path, or the Q-function of a player that was given as an object."""
    if name not in objects:
        return exports.locate(name, game)
    if not hasattr(objects[name], "q"):
        raise FlipqError(f"init= needs learned values, and {usercode.short(name)} has none.")
    return objects[name].q


def _inherited(given: Flags, objects: dict[str, Any]) -> Flags:
    """What a run takes over from its --init."""
    basics = _basics(given)
    game = make_game(basics.get("game", USUAL_GAME), basics["board"])
    source = initial_source(given["init"], objects, game)
    is_path = isinstance(source, Path)
    spec: ValuesSpec = exports.read(source, tensorfile.describe).spec if is_path else source.spec
    holder, network = source if is_path else given["init"], spec.kind == "network"
    shape = spec.model_dump(include={"game", "board", *(NETWORK_SHAPE if network else ())})
    shape["agent"] = "dqn" if network else "tabular"
    if "agent" in given and find_agent(given["agent"]).values == spec.kind:
        del shape["agent"]
    _refuse_changes(given, shape, f"{holder} was trained")
    return with_code_supplied({name: shape[name] for name in shape.keys() - given}, holder)


def _refuse_changes(given: Flags, fixed: Flags, source: str) -> None:
    for name, value in fixed.items():
        if name in given and not same(value, given[name]):
            new, old = (" ".join(as_words(name, each)) for each in (given[name], value))
            raise FlipqError(f"{new} does not fit: {source} with {old}. Leave the flag out.")
