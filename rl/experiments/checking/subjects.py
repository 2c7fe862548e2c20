"""Finding what a user's file defines, and running the checks that suit each class."""

from pathlib import Path
from typing import Any

from torch import nn

from ...games import USUAL_GAME, Game, GameName, make_game
from ...learning.agent import Agent
from ...players.base import Player
from ...roster import opened
from ...support import FlipqError, log, usercode
from .agents import check_agent
from .cases import RULES
from .games import check_game
from .networks import check_network
from .players import check_player
from .verdict import Verdict

KINDS: dict[type, str] = {Agent: "agent", Game: "game", Player: "player", nn.Module: "network"}


def names_in(reference: str) -> list[str]:
    """FILE.py:Name, or for a bare FILE.py, each class in it that no other there extends.

    A network counts only in a file that has nothing else, and only if it takes `size` or `outputs`.
    """
    file, name = usercode.split(reference)
    if name:
        return [reference]
    module = usercode.supply(file)
    found = list(filter(_kind, usercode.leaf_classes(module, object)))
    others = [each for each in found if _kind(each) != "network"]
    found = others or [each for each in found if usercode.accepted(each, {"size": 0, "outputs": 0})]
    if not found:
        raise FlipqError(f"{file} defines no agent, game, network or player.")
    return [f"{file}:{each.__name__}" for each in found]


def check(
    subject: Any,
    *,
    game: GameName | None = None,
    board: int | None = None,
    target: str | None = None,
    options: Any = (),
) -> Verdict:
    """`subject` is FILE.py:Name or a class. `game` and `board` are a network's or a player's.

    `target` is the rule that an agent should follow, and `options` are the agent's own.
    """
    if target not in (None, *RULES):
        raise FlipqError(f"target must be one of {', '.join(RULES)}, not {target!r}.")
    if isinstance(subject, str | Path):
        if not usercode.is_reference(subject):
            raise FlipqError(f"check takes a class, or FILE.py:Name, not {subject!r}.")
        subject, *others = names_in(str(subject))
        if others:
            raise FlipqError(f"Name one class to check, such as {subject}.")
        name, found = subject, usercode.load(subject, object)
    else:
        name, found = getattr(subject, "__name__", type(subject).__name__), subject
    kind = _kind(found)
    if kind is None:
        raise FlipqError(f"{usercode.short(name)} is not an agent, a game, a network or a player.")
    if (kind == "agent" and (game or board)) or (kind == "game" and game):
        log.warning(f"{usercode.short(name)} is not checked on the --game or --board given.")
    if kind != "agent" and (target or options):
        log.warning(f"{usercode.short(name)} is no agent, so --target and --option are not used.")
    chosen = None if kind in ("agent", "game") else make_game(game or USUAL_GAME, board)
    verdict = Verdict(name, kind)
    with verdict.attempting("building it"):
        if kind == "agent":
            check_agent(found, verdict, target, options)
        elif kind == "game":
            for size in [board] if board else getattr(found, "sizes", ()) or [None]:
                check_game(make_game(found, size), verdict)
                if not verdict.passed:
                    break
        elif kind == "network" and chosen:
            check_network(found, chosen, verdict)
        elif chosen:
            with opened([subject], chosen) as (player,):
                check_player(player, player.game or chosen, verdict)
    return verdict


def _kind(thing: object) -> str | None:
    if isinstance(thing, Player):
        return "player"
    bases = thing.__mro__ if isinstance(thing, type) else ()
    return next((KINDS[base] for base in KINDS if base in bases), None)
