"""A run's settings: the defaults, then the presets that apply, then the flags.

The names of the game, the agent and the network become objects here, once. The rest of a run gets
them from its `Setup`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from ...models import Model
from ..games import GAMES, USUAL_GAME, Game, game_class, make_game
from ..learning.catalogue import AgentEntry, find_agent
from ..learning.flags import NO_BUDGET, NONE, as_words, checked, merged, parsed, resolved_options
from ..learning.recipes import COVERAGE, FIXED_OPPONENT, FIXED_PRESETS, RECIPES, Preset, Recipe
from ..learning.settings import (
    BUDGET,
    CHANGEABLE_ON_RESUME,
    PAST,
    SELF,
    Flags,
    Settings,
    concessions,
    flag,
)
from ..players.base import Player
from ..roster import Entrant, absolute_name, is_code
from ..storage import tensorfile
from ..storage.loading import locate, read_stored
from ..storage.run_folder import Config, RunFolder
from ..support import usercode
from ..support.errors import FlipqError
from ..values.catalogue import find_model, usual_model
from ..values.spec import NETWORK_SHAPE, ValuesSpec
from . import checks

GIVEN = "given"
PICK_PRESETS = ("agent", "board", "model", "recipe", "preset", "opponent")


@dataclass(frozen=True)
class Setup:
    config: Config
    game: Game
    agent: AgentEntry
    model: Model | None  # None for a table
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

    def with_settings(self, settings: Settings) -> "Setup":
        return replace(self, config=self.config.model_copy(update={"settings": settings}))


def configure(flags: Flags, from_game: Flags | None = None) -> Setup:
    """The settings of a new run, and where each came from."""
    # 1. Find the agent, the game and the network. An agent's own defaults count as weaker flags,
    # so `defaults = {"model": "mlp"}` picks the same presets as `--model mlp`.
    given, objects, labels = named(flags)
    chosen, use_presets = (from_game or {}) | given, given.get("preset") != "none"
    agent = find_agent(chosen.get("agent") or _recipe(chosen).agent or "dqn")
    own = named(agent.defaults if use_presets else {}, objects, labels).flags
    chosen = merged(from_game or {}, own, given)
    inherited = _inherited(chosen, given, objects, agent) if chosen.get("init") else {}
    agent = find_agent(inherited["agent"]) if "agent" in inherited else agent
    chosen = merged(chosen, inherited, given)

    game = _game(chosen, agent)
    suits_game = game.defaults() if use_presets else {}
    if picks := {
        name: suits_game[name] for name in suits_game.keys() & PICK_PRESETS - chosen.keys()
    }:
        return configure(flags, (from_game or {}) | picks)
    basics = {"agent": agent.name, "board": game.size}
    basics["model"] = chosen.get("model") or _recipe(chosen).model or usual_model(game)
    model = find_model(str(basics["model"])) if agent.values == "network" else None
    choices = checked(basics | chosen)

    # 2. Lay the presets and the flags over each other.
    presets = list(_presets(choices, game, agent, model)) if choices.preset != "none" else []
    presets.append(Preset(usercode.short(agent.name), own))
    layers: list[tuple[str, Flags]] = [("the game and the recipe", basics)]
    for preset in presets:
        layers.append((f"preset {preset.name}", preset.values))
        if game.is_small:
            layers.append((f"preset {preset.name}, small game", preset.small))
    layers += [("--init", inherited), (GIVEN, given)]
    if agent.plans:
        layers.append((f"--agent {agent.name}", NO_BUDGET))
    values = merged(*(layer for _, layer in layers))
    sources = {name: source for source, layer in layers for name in merged(layer)}

    # 3. Where two settings conflict, the one that the user did not ask for gives way.
    for name, value, stronger in concessions(checked(values), own | given, game.squares):
        if name not in given and (name not in own or stronger in given):
            values[name], sources[name] = value, f"gives way to {flag(stronger)}"

    settings = checked(values | {"options": agent.options(values.get("options", {}))})
    checks.refuse_impossible(settings, game, agent, model)
    checks.refuse_ignored(settings, game, agent)
    notes = checks.notes(settings, given, sources, game, agent, model)
    names = [p.name for p in presets if p.values or (game.is_small and p.small)]
    config = Config(settings=settings, presets=names, labels=labels)
    return Setup(config, game, agent, model, objects, sources, list(notes) if use_presets else [])


def reconfigure(folder: RunFolder, flags: Flags) -> Setup:
    """The settings with which a stored run goes on."""
    config, (given, objects, labels) = folder.read_config(), named(flags)
    stored = config.settings.model_dump()
    fixed = {name: value for name, value in stored.items() if name not in CHANGEABLE_ON_RESUME}
    if "options" in given:
        who = usercode.short(stored["agent"])
        given["options"] = resolved_options(who, stored["options"], given["options"])
    _refuse_changes(given, fixed, f"{folder.path} was started")
    kept = {name: value for name, value in stored.items() if name not in given}
    settings = checked(merged(with_code_supplied(kept, folder.path), given))

    game, agent = make_game(settings.game, settings.board), find_agent(settings.agent)
    model = find_model(settings.model) if agent.values == "network" else None
    checks.refuse_impossible(settings, game, agent, model)
    notes = list(checks.ignored(settings, game, agent))  # these flags can no longer be left out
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
    return Setup(config.model_copy(update=changes), game, agent, model, objects, sources, notes)


def _recipe(chosen: Flags) -> Recipe:
    return RECIPES[chosen.get("recipe", "default")]


def _game(chosen: Flags, agent: AgentEntry) -> Game:
    rules = game_class(chosen.get("game", USUAL_GAME))
    smallest = _recipe(chosen).smallest_board or agent.plans
    usual = min(getattr(rules, "sizes", ()), default=None) if smallest else None
    return make_game(rules, chosen.get("board", usual))


def _presets(
    choices: Settings, game: Game, agent: AgentEntry, model: Model | None
) -> Iterator[Preset]:
    """Each overrides those before it."""
    recipe = RECIPES[choices.recipe]
    suited = find_agent(recipe.agent) if recipe.agent else agent
    if (agent.values, agent.plans) != (suited.values, suited.plans):
        raise FlipqError(f"--recipe {choices.recipe} is for --agent {recipe.agent}.")
    yield agent.preset
    if model:
        yield Preset(usercode.short(choices.model), model.defaults)
        if choices.preset in FIXED_PRESETS or (choices.preset == "auto" and not game.is_small):
            yield Preset(choices.preset, getattr(model, choices.preset))
    yield from recipe.before_game
    yield Preset(str(game), game.defaults())
    yield from filter(None, [recipe.exploration or agent.exploration])
    yield COVERAGE
    if choices.opponent and not {SELF, PAST} & set(choices.opponent):
        yield FIXED_OPPONENT
    yield from recipe.last


def initial_source(name: str, objects: dict[str, Any], game: Game) -> Any:
    """What --init names: a path, or the Q-function of a player that was given as an object."""
    if name not in objects:
        return locate(name, game)
    if not hasattr(objects[name], "q"):
        raise FlipqError(f"init= needs learned values, and {usercode.short(name)} has none.")
    return objects[name].q


def _inherited(chosen: Flags, given: Flags, objects: dict[str, Any], agent: AgentEntry) -> Flags:
    """What a run takes over from its --init: the game, and the kind and shape of the values."""
    source = initial_source(chosen["init"], objects, _game(chosen, agent))
    is_path = isinstance(source, Path)
    spec: ValuesSpec = read_stored(source, tensorfile.describe).spec if is_path else source.spec
    holder, network = source if is_path else chosen["init"], spec.kind == "network"
    shape = spec.model_dump(include={"game", "board", *(NETWORK_SHAPE if network else ())})
    if "agent" not in given or agent.values != spec.kind:
        shape["agent"] = "dqn" if network else "tabular"
    _refuse_changes(given, shape, f"{holder} was trained")
    return with_code_supplied({name: shape[name] for name in shape.keys() - given}, holder)


def _refuse_changes(given: Flags, fixed: Flags, source: str) -> None:
    for name, value in fixed.items():
        if name in given and not same(value, given[name]):
            new, old = (" ".join(as_words(name, each)) for each in (given[name], value))
            raise FlipqError(f"{new} does not fit: {source} with {old}. Leave the flag out.")


CLASSES = ("game", "model", "agent")
PLAYER_LISTS = ("opponent", "eval_opponent")


class Named(NamedTuple):
    flags: Flags  # checked, and plain values only
    objects: dict[str, Any]  # the players that were given as objects, by their names
    labels: dict[str, str]  # how each player was written, where its name is not that


def named(
    given: Flags, objects: dict[str, Any] | None = None, labels: dict[str, str] | None = None
) -> Named:
    """With `objects` and `labels`, it adds to those."""
    flags = {name: value for name, value in given.items() if not _left_open(name, value)}
    objects, labels = {} if objects is None else objects, {} if labels is None else labels

    def player_name(entrant: Entrant, setting: str) -> str:
        if isinstance(entrant, str) and entrant in (SELF, PAST, NONE):
            return entrant
        if isinstance(entrant, str | Path):
            name, label = absolute_name(entrant), str(entrant)
            if is_code(entrant):
                usercode.supply(usercode.split(entrant)[0])
        elif isinstance(entrant, Player | type):
            label = entrant.name if isinstance(entrant, Player) else entrant.__name__
            name = usercode.name_object(entrant, label, objects)
            label = name[1:-1]
        else:
            raise FlipqError(f"{flag(setting)} {entrant!r} is not a player, a name or a path.")
        if name != label:
            labels[name] = label
        return name

    if isinstance(game := flags.get("game"), Game):
        flags = {"board": game.size} | flags | {"game": type(game)}
    for setting in CLASSES:
        if setting in flags:
            flags[setting] = _class_name(flags[setting])
    for setting in PLAYER_LISTS:
        if (entrants := flags.get(setting)) is not None:
            several = isinstance(entrants, Iterable) and not isinstance(entrants, str)
            flags[setting] = [
                player_name(e, setting) for e in (entrants if several else [entrants])
            ]
    if flags.get("init"):
        flags["init"] = player_name(flags["init"], "init")
    for setting in ("starts", "from_games"):
        if isinstance(file := flags.get(setting), str | Path) and file != NONE:
            flags[setting] = str(Path(file).expanduser().resolve())
    return Named(parsed(flags), objects, labels)


def _left_open(name: str, value: object) -> bool:
    """As in `match`, None leaves the game and the board to be found out."""
    return value is None and name in ("game", "board")


def _class_name(value: Any) -> Any:
    if usercode.is_reference(value):
        usercode.supply(usercode.split(value)[0])
        return usercode.absolute(value)
    if listed := [name for name, kind in GAMES.items() if kind is value]:
        return listed[0]
    return usercode.name_class(value) if callable(value) else value


def same(stored: Any, given: Any) -> bool:
    """Whether two values of a setting agree. A file may have moved, and an object is a new one."""
    if isinstance(stored, tuple | list) and isinstance(given, tuple | list):
        return len(stored) == len(given) and all(map(same, stored, given))
    if isinstance(stored, str) and isinstance(given, str) and usercode.is_own(stored):
        in_memory = usercode.is_object_name(stored) or usercode.is_object_name(given)
        return usercode.is_own(given) and (
            in_memory or usercode.short(stored) == usercode.short(given)
        )
    return bool(stored == given)


def with_code_supplied(stored: Flags, holder: Path) -> Flags:
    """Stored settings, with each name of the user's code pointed at what they have supplied."""
    found = {name: usercode.supplied(stored[name], holder) for name in CLASSES if name in stored}
    for setting in stored.keys() & PLAYER_LISTS:
        if objects := list(filter(usercode.is_object_name, stored[setting])):
            raise FlipqError(
                f"{holder} was given the player {usercode.short(objects[0])} as an object. "
                f"Pass it again from Python, as {setting}=."
            )
        players = [usercode.supplied(n, holder) if is_code(n) else n for n in stored[setting]]
        stored = stored | {setting: players}
    return stored | found
