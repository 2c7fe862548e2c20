"""Turning the objects and relative paths among a run's flags into names that can be stored."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from ..games import GAMES, Game
from ..players.base import Player
from ..roster.lookup import Entrant, absolute_name, is_code
from ..settings import PAST, SELF, Flags, flag, parsed
from ..settings.parsing import NONE
from ..support import usercode
from ..support.errors import FlipqError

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
