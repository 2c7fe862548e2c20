"""A run's settings: its recipe's, then the game's, then the user's classes', then the flags.

The game, the agent and the network become objects here, once. The rest of a run gets them from its
`Setup`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...models import MODELS
from ..games import GAMES, USUAL_GAME, Game, find_game, make_game
from ..learning import AGENTS, find_agent, recipes
from ..learning.flags import (
    NO_BUDGET,
    NONE,
    as_text,
    as_words,
    checked,
    declared_options,
    merged,
    parsed,
    resolved_options,
)
from ..learning.settings import BUDGET, CHANGEABLE_ON_RESUME, PAST, SELF, Flags, Settings, flag
from ..players.base import Player
from ..records.textfile import STANDARD_INPUT
from ..roster import Entrant, absolute_name, is_code, is_engine
from ..storage import tensorfile
from ..storage.loading import locate, read_stored
from ..storage.run_folder import Config, RunFolder
from ..support import Component, FlipqError, usercode
from ..values.spec import NETWORK_SHAPE, Kind, ValuesSpec, find_network
from . import checks

GIVEN = "given"
FINDERS = {"game": find_game, "model": find_network, "agent": find_agent}
REGISTRIES = {"game": GAMES, "model": MODELS, "agent": AGENTS}
PLAYER_LISTS = ("opponent", "eval_opponent")


@dataclass
class PlayerNames:
    """Names that can be stored, for the players among a run's flags."""

    objects: dict[str, Any] = field(default_factory=dict)  # those that were given as objects
    labels: dict[str, str] = field(default_factory=dict)  # how each was written, if not as its name

    def add(self, entrant: Entrant, setting: str) -> str:
        if isinstance(entrant, str) and entrant in (SELF, PAST, NONE):
            return entrant
        if isinstance(entrant, str | Path):
            name, label = absolute_name(entrant), str(entrant)
            if is_code(entrant):
                usercode.supply(usercode.split(entrant)[0])
        elif isinstance(entrant, Player | type):
            label = entrant.__name__ if isinstance(entrant, type) else entrant.name
            name = usercode.name_object(entrant, label, self.objects)
            label = name[1:-1]
        else:
            raise FlipqError(f"{flag(setting)} {entrant!r} is not a player, a name or a path.")
        if name != label:
            self.labels[name] = label
        return name


@dataclass(frozen=True)
class Setup:
    config: Config
    game: Game
    agent: Component
    model: Component | None  # None for a table
    objects: dict[str, Any]  # the players that were given as objects, by their names
    sources: dict[str, str]  # where each setting's value came from
    notes: list[str]  # what the user should be told

    @property
    def settings(self) -> Settings:
        return self.config.settings

    def entrants(self, names: Sequence[str]) -> list[Entrant]:
        return [self.objects.get(name, name) for name in names]


def configure(flags: Flags) -> Setup:
    """The settings of a new run, and where each came from."""
    # 1. Find the game. The flags, the agent's class or the player of --init may name it.
    players = PlayerNames()
    given = resolved(flags, players)
    asked = merged(_defaults_of(_agent(given), players), given)
    from_init = _from_init(asked, given, players) if asked.get("init") else {}
    asked = merged(asked, from_init, given)
    rules, game = _game(asked)

    # 2. Find the agent and the network, which the game may choose. They decide the recipe.
    from_game = resolved(game.defaults(), players)
    agent = _agent(merged(from_game, asked))
    from_agent = _defaults_of(agent, players)
    chosen = merged(from_game, from_agent, from_init, given)
    usual_model = "mlp" if chosen.get("recipe") == "textbook" else checks.usual_model(game)
    model: Component = chosen.get("model") or find_network(usual_model)
    network = model if _kind(agent) == "network" else None
    learner, pool = _learner(chosen, agent, model), set(chosen.get("opponent", ()))
    all_fixed = bool(pool) and not pool & {SELF, PAST}
    recipe = recipes.recipe(learner, model.built_in or "own", game.is_small, all_fixed)

    # 3. Each layer overrides those before it.
    from_game = {name: from_game[name] for name in from_game.keys() - recipe.kept}
    layers = [
        (f"recipe {learner}", recipe.values),
        (f"game {game}", from_game | {"board": game.size}),
        (f"class {usercode.short(model.name)}", _defaults_of(network, players)),
        (f"class {usercode.short(agent.name)}", from_agent),
        ("--init", from_init),
        (GIVEN, given),
    ]
    values, sources = _layered(layers, game.squares)
    values |= {"game": rules, "board": game.size, "agent": agent, "model": model}
    values |= NO_BUDGET if learner == "sweep" else {}  # it ends when its table is filled
    declared = declared_options(agent.own_class) if agent.own_class else {}
    values["options"] = resolved_options(usercode.short(agent.name), declared, values["options"])

    settings = checked(storable(values))
    checks.refuse_impossible(settings, game, agent, network)
    for conflict in checks.conflicts(settings, game, agent, network):
        raise FlipqError(conflict)
    notes = list(checks.notes(settings, given, game, agent, network))
    config = Config(settings=settings, labels=players.labels)
    return Setup(config, game, agent, network, players.objects, sources, notes)


def reconfigure(folder: RunFolder, flags: Flags) -> Setup:
    """The settings with which a stored run goes on."""
    config, players = folder.read_config(), PlayerNames()
    stored, given = config.settings.model_dump(), resolved(flags, players)
    if "options" in given:
        who = usercode.short(stored["agent"])
        given["options"] = resolved_options(who, stored["options"], given["options"])
    fixed = {name: value for name, value in stored.items() if name not in CHANGEABLE_ON_RESUME}
    _refuse_changes(given, fixed, f"{folder.path} was started")
    kept = {name: value for name, value in stored.items() if name not in given}
    values = merged(_with_code_supplied(kept, folder.path), given)

    settings, agent = checked(storable(values)), values["agent"]
    game = make_game(values["game"].load(), settings.board)
    network = values["model"] if _kind(agent) == "network" else None
    checks.refuse_impossible(settings, game, agent, network)
    notes = list(checks.conflicts(settings, game, agent, network))  # a stored run must open
    why = config.unrepeatable
    if settings.processes != config.settings.processes:
        why = "it went on with another number of processes"
    if any(getattr(settings, name) != stored[name] for name in BUDGET):
        why = "its budget was changed on resume, which stretches its schedules"
    if why != config.unrepeatable:
        notes.append(f"No one command repeats this run: {why}.")
    config = Config(settings=settings, labels=config.labels | players.labels, unrepeatable=why)
    sources = dict.fromkeys(stored, "the run") | dict.fromkeys(given, GIVEN)
    return Setup(config, game, agent, network, players.objects, sources, notes)


def resolved(given: Flags, players: PlayerNames) -> Flags:
    """Checked flags, with a `Component` for each class, and full names for players and files."""
    # As in `match`, None leaves the game and the board to be found out.
    flags = {
        n: value for n, value in given.items() if value is not None or n not in ("game", "board")
    }
    if isinstance(game := flags.get("game"), Game):
        flags = {"board": game.size} | flags | {"game": type(game)}
    components = {name: find(flags[name]) for name, find in FINDERS.items() if name in flags}
    for setting in PLAYER_LISTS:
        if (entrants := flags.get(setting)) is not None:
            several = isinstance(entrants, Iterable) and not isinstance(entrants, str)
            flags[setting] = [
                players.add(e, setting) for e in (entrants if several else [entrants])
            ]
    if flags.get("init"):
        flags["init"] = players.add(flags["init"], "init")
    for setting in ("starts", "from_games"):
        if isinstance(file := flags.get(setting), str | Path) and file not in (
            NONE,
            STANDARD_INPUT,
        ):
            flags[setting] = str(Path(file).expanduser().resolve())
    return parsed(flags | storable(components)) | components


def storable(flags: Flags) -> Flags:
    """These flags, with each `Component` as its name."""
    return {name: v.name if isinstance(v, Component) else v for name, v in flags.items()}


def _layered(layers: list[tuple[str, Flags]], squares: int) -> tuple[Flags, dict[str, str]]:
    """Every setting's value and source. What a setting implies also overrides earlier layers."""
    values = merged(*(layer for _, layer in layers))
    places = {name: place for place, (_, layer) in enumerate(layers) for name in merged(layer)}
    sources = {name: layers[places.get(name, 0)][0] for name in values}
    for cause, implied in recipes.implications(checked(storable(values)), squares).items():
        for name, value in implied.items():
            if places[cause] > places[name]:
                values[name], sources[name] = value, f"implied by {flag(cause)}"
    return values, sources


def _defaults_of(component: Component | None, players: PlayerNames) -> Flags:
    return resolved(getattr(component and component.own_class, "defaults", {}), players)


def _agent(flags: Flags) -> Component:
    return flags.get("agent") or find_agent(
        "tabular" if flags.get("recipe") == "classic" else "dqn"
    )


def _kind(agent: Component) -> Kind:
    return "network" if agent.built_in == "dqn" else "table"


def _game(flags: Flags) -> tuple[Component, Game]:
    """The classic table and the sweep are for the smallest board, and others for the largest."""
    rules: Component = flags.get("game") or find_game(USUAL_GAME)
    small = flags.get("recipe") == "classic" or _agent(flags).built_in == "sweep"
    usual = min(getattr(rules.load(), "sizes", ()), default=None) if small else None
    return rules, make_game(rules.load(), flags.get("board", usual))


def _learner(flags: Flags, agent: Component, model: Component) -> str:
    """Which column of the recipes applies."""
    recipe: str = flags.get("recipe", "default")
    if recipe == "default":
        dqn = "pattern" if model.built_in == "pattern" else "plain"
        return {"dqn": dqn, "tabular": "table", "sweep": "sweep"}[agent.built_in]
    if agent.built_in != (suited := {"textbook": "dqn", "classic": "tabular"}[recipe]):
        raise FlipqError(f"--recipe {recipe} is for --agent {suited}.")
    return recipe


def initial_source(name: str, objects: dict[str, Any], game: Game) -> Any:
    """What --init names: a path, or the Q-function of a player that was given as an object."""
    if name not in objects:
        return locate(name, game)
    if not hasattr(objects[name], "q"):
        raise FlipqError(f"init= needs learned values, and {usercode.short(name)} has none.")
    return objects[name].q


def _from_init(asked: Flags, given: Flags, players: PlayerNames) -> Flags:
    """What a run takes over from its --init: the game, and the values' kind, shape and scale."""
    source = initial_source(asked["init"], players.objects, _game(asked)[1])
    is_path = isinstance(source, Path)
    stored = read_stored(source, tensorfile.describe) if is_path else source
    spec: ValuesSpec = stored.spec
    holder, network = source if is_path else asked["init"], spec.kind == "network"
    shape = spec.model_dump(include={"game", "board", *(NETWORK_SHAPE if network else ())})
    if "agent" not in given or _kind(given["agent"]) != spec.kind:
        shape["agent"] = "dqn" if network else "tabular"
    _refuse_changes(given, shape, f"{holder} was trained")
    taken = shape | spec.model_dump(include={"gamma", "margin_weight"})
    if network:  # a new run's large steps, or a few positions alone, would undo what it has learned
        games = stored.progress.all_games if is_path else source.games_learned
        taken |= {"lr_warmup": games, "starts_share": 0.5}
    return _with_code_supplied({name: taken[name] for name in taken.keys() - given}, holder)


def _refuse_changes(given: Flags, fixed: Flags, source: str) -> None:
    for name, value in storable(given).items():
        if name in fixed and not same(fixed[name], value):
            new, old = (" ".join(as_words(name, each)) for each in (value, fixed[name]))
            raise FlipqError(f"{new} does not fit: {source} with {old}. Leave the flag out.")


def same(stored: Any, given: Any) -> bool:
    """Whether two values of a setting agree. A file may have moved, and an object is a new one."""
    if isinstance(stored, tuple | list) and isinstance(given, tuple | list):
        return len(stored) == len(given) and all(map(same, stored, given))
    if isinstance(stored, str) and isinstance(given, str) and usercode.is_own(stored):
        in_memory = usercode.is_object_name(stored) or usercode.is_object_name(given)
        return usercode.is_own(given) and (
            in_memory or usercode.short(stored) == usercode.short(given)
        )
    if isinstance(stored, str) and isinstance(given, str) and is_engine(stored):
        return usercode.FOLDERS.sub("", stored) == usercode.FOLDERS.sub("", given)
    return bool(stored == given)


def _with_code_supplied(stored: Flags, holder: Path) -> Flags:
    """Stored settings as `resolved` gives flags, but from the code that the user has supplied."""
    flags = dict(stored)
    for name in sorted(stored.keys() & FINDERS):
        flags[name] = FINDERS[name](usercode.supplied(stored[name], REGISTRIES[name], holder))
    for name in stored.keys() & PLAYER_LISTS:
        if objects := list(filter(usercode.is_object_name, stored[name])):
            raise FlipqError(
                f"{holder} was given the player {usercode.short(objects[0])} as an object. "
                f"Pass it again from Python, as {name}=."
            )
        if any(map(is_engine, stored[name])):
            raise FlipqError(
                f"{holder} names an engine, and a stored file never starts a program. If you trust "
                f"it, name it again: {as_text({name: stored[name]})}"
            )
        flags[name] = [usercode.supplied(n, {}, holder) if is_code(n) else n for n in stored[name]]
    return flags
