"""Players by name, the same in every command."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from .games import USUAL_GAME, Game, GameName, Othello, make_game, make_games, require_othello
from .players.base import Player, ValuePlayer
from .players.baselines import MAX_DEPTH, Greedy, Naive, Random, minimax, positional
from .players.engines import MAX_NBOARD_DEPTH, GtpPlayer, NBoardPlayer
from .players.human import Human
from .players.learned import MAX_SEARCH_DEPTH, MAX_SECONDS, MIN_SECONDS, Learned, Search
from .players.levels import TOP_LEVEL, make_level
from .players.outside import with_absolute_paths
from .players.perfect import perfect
from .storage import loading
from .storage.loading import PRETRAINED, load_values, pretrained_values, read_stored
from .storage.run_folder import RunFolder, stored_files
from .storage.tensorfile import describe
from .support import FlipqError, usercode, visible

Entrant = str | Path | Player | type[Player]


def guided_solver(game: Game) -> ValuePlayer:
    """`perfect`. On Othello the shipped values order its moves, loaded once a position needs it."""
    return perfect(game, lambda: pretrained_values(Othello(game.size)))


def _to_depth(build: Callable[[Game, int], Player], game: Game, depth: str = "3") -> Player:
    return build(game, _whole_number(f"The depth in {build.__name__}:{depth}", depth, MAX_DEPTH))


def _search(game: Game, limit: str = "", inner: str = "", *, network: object = None) -> Player:
    name = f"search:{limit}:{inner}".removesuffix(":")
    timed = limit.lower().endswith("s") or "." in limit
    seconds = _seconds(name, limit) if timed else None
    depth = None if timed else _whole_number(f"The depth in {name}", limit, MAX_SEARCH_DEPTH)
    if inner != PRETRAINED and not (inner and is_path(inner)):
        raise FlipqError(
            f"{name} needs learned values: search:{limit}:pretrained, or a run or export."
        )
    if inner == PRETRAINED:
        return Search(pretrained_values(game), depth, seconds=seconds)
    return Search(load_values(_existing(inner), game, network), depth, seconds=seconds)


def _level(game: Game, number: str = "") -> Player:
    level = _whole_number(f"The level in level:{number}", number, TOP_LEVEL)
    return make_level(
        require_othello(game, f"level:{level}"), level, lambda: pretrained_values(game)
    )


def _nboard(game: Game, depth: str = "", command: str = "") -> Player:
    plies = _whole_number("The depth in nboard:DEPTH:COMMAND", depth, MAX_NBOARD_DEPTH)
    return NBoardPlayer(game, plies, command)


def _whole_number(what: str, text: str, limit: int) -> int:
    """A depth or a level. `what` starts the message, as in "The depth in minimax:0"."""
    if text not in [str(number) for number in range(1, limit + 1)]:
        raise FlipqError(f"{what} must be a whole number from 1 to {limit}.")
    return int(text)


def _seconds(name: str, limit: str) -> float:
    number = re.fullmatch(r"(\d+\.?\d*|\.\d+)(m?)s", limit.lower())
    seconds = float(number[1]) / (1000 if number[2] else 1) if number else 0
    if not MIN_SECONDS <= seconds <= MAX_SECONDS:
        raise FlipqError(
            f"The time in {name} must be from {MIN_SECONDS}s to {MAX_SECONDS}s a "
            "move, written like 0.1s."
        )
    return seconds


# Each is called with the game, and with the words that follow the colons of a name like minimax:3.
PLAYERS: usercode.Registry = {
    "random": Random,
    "naive": Naive,
    "greedy": Greedy,
    "perfect": guided_solver,
    "human": Human,
    "minimax:D": partial(_to_depth, minimax),
    "positional:D": partial(_to_depth, positional),
    "search:D:PLAYER": _search,
    "level:N": _level,
    "gtp:COMMAND": lambda game, command="": GtpPlayer(game, command),
    "nboard:DEPTH:COMMAND": _nboard,
    PRETRAINED: lambda game: Learned(pretrained_values(game)),
}


def load_player(
    name: str | Path,
    *,
    game: GameName | None = None,
    board: int | None = None,
    network: object = None,
    code: usercode.Files = (),
) -> Player:
    """The player with this name, or from this run or export.

    A stored file holds no code. If it was trained with your own code, supply that with `code=`,
    `network=` or `game=`.
    """
    if not isinstance(name, str | Path):
        raise FlipqError(f"load_player takes a name or a path, not {name!r}.")
    usercode.supply_all(code)
    return make_player(name, common_game([name], game, board), network)


def make_player(name: str | Path, game: Game, network: object = None) -> Player:
    """A built-in name wins over a path that is spelt the same; write that one as ./name."""
    key, words = _listed(name)
    if key:
        build = usercode.imported(PLAYERS[key])
        if isinstance(build, type) and not words:
            player = _own_player(build, game, name)
        else:
            player = build(game, *words, **usercode.accepted(build, {"network": network}))
    elif is_code(name):
        player = _own_player(usercode.load(name, Player), game, name)
    else:
        player = Learned(load_values(_existing(name), game, network))
    (player.name,) = names_of([name])
    return player


def names_of(entrants: Sequence[Entrant]) -> list[str]:
    """A file's player is named after the file, or by its path if two would have the same name."""
    typed = [str(entrant) for entrant in entrants]
    names = [usercode.short(name).replace(".py", "") if is_code(name) else name for name in typed]
    return [visible(n if names.count(n) == 1 else t) for n, t in zip(names, typed, strict=True)]


def _own_player(found: object, game: Game, name: object) -> Player:
    """A player from itself, or from its class, which may ask for the game."""
    player = usercode.call(found, (), (game,)) if callable(found) else found
    if not isinstance(player, Player):
        raise FlipqError(f"{name} is not a player. Give a name, a path or a subclass of Player.")
    return player


def _listed(name: str | Path) -> tuple[str, list[str]]:
    """The key in `PLAYERS` that a name fits, or "", and the words that the name fills in."""
    if isinstance(name, Path):
        return "", []
    if name in PLAYERS and ":" not in name:
        return name, []
    key = next((key for key in PLAYERS if key.startswith(f"{name.partition(':')[0]}:")), "")
    return key, name.split(":", key.count(":"))[1:]


def _last_word(name: str | Path, placeholder: str) -> str:
    """What a name has in place of the PLAYER or COMMAND at the end of its key, or ""."""
    key, words = _listed(name)
    return words[-1] if key.endswith(f":{placeholder}") and len(words) == key.count(":") else ""


def is_code(name: Entrant) -> bool:
    """Whether this names a user's file, as FILE.py or FILE.py:Name."""
    return isinstance(name, str | Path) and usercode.is_reference(name) and not _listed(name)[0]


def is_path(name: str | Path) -> bool:
    """Whether this names a run or an export."""
    return not (_listed(name)[0] or usercode.is_reference(name))


def own_game(entrant: Entrant) -> Game | None:
    """The only game and board that a player can play, if it is tied to one."""
    if not isinstance(entrant, str | Path):
        return entrant.game if isinstance(entrant, Player) else None
    entrant = _last_word(entrant, "PLAYER") or entrant
    if not entrant or not is_path(entrant):
        return None
    path = _existing(entrant)
    folder = RunFolder(path)
    # The first checkpoint may be yet to come, and a damaged one should be reported only once.
    said = folder.read_settings() if folder.config.exists() else read_stored(path, describe).spec
    return loading.stored_game(said.game, said.board, path)


def absolute_name(name: str | Path) -> str:
    """The same player's name from any working folder."""
    if is_code(name):
        return usercode.absolute(name)
    if is_path(name):
        path = Path(name).expanduser()
        return str(path.resolve() if name and path.exists() else name)
    if inner := _last_word(name, "PLAYER"):
        return str(name).removesuffix(inner) + absolute_name(inner)
    command = _last_word(name, "COMMAND")
    return str(name).removesuffix(command) + with_absolute_paths(command)


def is_engine(name: str) -> bool:
    """Whether this names a program to start."""
    return bool(_last_word(name, "COMMAND"))


def files_of(*entrants: Entrant) -> list[Path]:
    """The files that these players are read from, which no output may replace."""
    names = [each.name if isinstance(each, Player) else str(each) for each in entrants]
    names = [_last_word(name, "PLAYER") or name for name in names]
    words = [word for name in names for word in _last_word(name, "COMMAND").split() or [name]]
    return [file for word in words for file in stored_files(Path(word).expanduser())]


def common_game(
    entrants: Sequence[Entrant], game: GameName | None = None, board: int | None = None
) -> Game:
    """The game that was asked for, or else the one that these players were trained on."""
    asked = make_game(game, board) if game else None  # first, as it may supply the game's code
    owners = [(entrant, own) for entrant in entrants if (own := own_game(entrant))]
    if owners and (asked is None or asked.name == owners[0][1].name):
        game = game if isinstance(game, Game) else owners[0][1]
    chosen = make_game(game or USUAL_GAME, board)
    for entrant, own in owners:
        name = entrant.name if isinstance(entrant, Player) else str(entrant)
        if own != chosen == owners[0][1]:
            raise FlipqError(
                f"{name} was trained on {own} and the other player on {chosen}, "
                "so they cannot meet."
            )
        loading.require_same_game(name, own, chosen)
    return chosen


def playable_games(
    player: Entrant | None, game: GameName | None = None, board: int | None = None
) -> list[Game]:
    """Every board that is left open by these flags, and by the player's training."""
    chosen = common_game([] if player is None else [player], game, board)
    return [chosen] if player and own_game(player) else make_games(game or USUAL_GAME, board)


@contextmanager
def opened(entrants: Sequence[Entrant], game: Game) -> Iterator[list[Player]]:
    """These players, ready to move. Those given by name are closed afterwards."""
    with ExitStack() as stack:
        yield [
            each if isinstance(each, Player) else stack.enter_context(_built(each, name, game))
            for each, name in zip(entrants, names_of(entrants), strict=True)
        ]


def _built(entrant: Entrant, name: str, game: Game) -> Player:
    if isinstance(entrant, str | Path):
        player = make_player(entrant, game)
        player.name = name
        return player
    return _own_player(entrant if isinstance(entrant, type) else None, game, repr(entrant)[:60])


def _existing(name: str | Path) -> Path:
    path = Path(name).expanduser()
    if not name or not path.exists():
        raise FlipqError(
            f"Unknown player {str(name)!r}: there is no such run or file, and it is not one of "
            f"{', '.join(PLAYERS)}."
        )
    return path
