"""Options that several commands share."""

import argparse
from typing import Any, Literal, NoReturn, get_args, get_origin

from ..errors import FlipqError
from ..recipes import Flags
from ..settings import MAX_SEED, SECTIONS, Settings, flag

PLAYER_HELP = (
    "a run folder, an export, pretrained, random, naive, greedy, minimax:D, positional:D, "
    "perfect, search:D:PLAYER, gtp:COMMAND or human"
)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise FlipqError(f"{message}. See `{self.prog} --help`.")


def add_board(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--board", type=int, metavar="N", help="4, 6 or 8 (the model's, else 8)")
    parser.add_argument("--game", help="othello or tictactoe (the model's, else othello)")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print lines of JSON")


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=seed, default=0, metavar="S", help="for all chance (0)")


def seed(text: str) -> int:
    if not 0 <= int(text) <= MAX_SEED:
        raise argparse.ArgumentTypeError(f"must be from 0 to {MAX_SEED:,}")
    return int(text)


def add_optional_player(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "player",
        nargs="?",
        default="pretrained",
        metavar="PLAYER",
        help=f"{PLAYER_HELP} (pretrained)",
    )


def add_match_options(parser: argparse.ArgumentParser, games: int) -> None:
    add_board(parser)
    parser.add_argument(
        "--games", type=int, default=games, metavar="N", help=f"in a match ({games})"
    )
    parser.add_argument(
        "--opening-plies", type=int, metavar="K", help="random moves to open with (6; 2 on 4x4)"
    )
    add_seed(parser)
    add_json(parser)


def match_options(options: argparse.Namespace) -> dict[str, Any]:
    """What `add_match_options` parsed, as the API's keywords."""
    return {
        name: getattr(options, name) for name in ("games", "game", "board", "opening_plies", "seed")
    }


def add_settings(parser: argparse.ArgumentParser) -> None:
    """One flag for each setting. Only those that are given appear in the result."""
    for section in SECTIONS:
        group = parser.add_argument_group(section.__doc__)
        for name, field in section.model_fields.items():
            kind = field.annotation
            how: dict[str, Any]
            if kind is bool:
                how = {"action": argparse.BooleanOptionalAction}
            elif get_origin(kind) is Literal:
                how = {"choices": get_args(kind)}
            elif get_origin(kind) is tuple:
                how = {"action": "append", "metavar": "PLAYER"}
            else:
                plain: Any = (get_args(kind) or [kind])[0]
                how = {"type": plain, "metavar": {int: "N", float: "X"}.get(plain, "NAME")}
            usual = " ".join(field.default) if isinstance(field.default, tuple) else field.default
            help_ = field.description if usual is None else f"{field.description} ({usual})"
            group.add_argument(flag(name), default=argparse.SUPPRESS, help=help_, **how)


def given_settings(options: argparse.Namespace) -> Flags:
    return {name: value for name, value in vars(options).items() if name in Settings.model_fields}
