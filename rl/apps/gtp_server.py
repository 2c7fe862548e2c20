"""Any player as a GTP version 2 engine."""

import re
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import version
from typing import TextIO

import numpy as np

from ..games import Game
from ..games.base import swap
from ..games.boards import BLACK, COLOUR_NAMES, RESIGN, WHITE
from ..players.base import Player, next_move
from ..records.notation import diagram, square_name
from ..records.record import Record
from ..support.errors import FlipqError

MAX_LINE = 4096
COLOURS = {"b": BLACK, "black": BLACK, "w": WHITE, "white": WHITE}


class GtpServer:
    """Accepts games with or without explicit passes. `games` lists the boards, default first."""

    def __init__(
        self, games: Sequence[Game], open_player: Callable[[Game], Player], seed: int = 0
    ) -> None:
        self.games = {str(game.size): game for game in games}
        self.open_player, self.rng = open_player, np.random.default_rng(seed)
        self.player, self.record = open_player(games[0]), Record(games[0])
        self.undoable: list[bool] = []  # for each move command: True for a disc, False for a pass
        self.running = True
        self.commands: dict[str, tuple[int, Callable[..., str | None]]] = {
            "protocol_version": (0, lambda: "2"),
            "name": (0, lambda: "flipq"),
            "version": (0, lambda: version("flipq")),
            "known_command": (1, lambda name: str(name in self.commands).lower()),
            "list_commands": (0, lambda: "\n".join(self.commands)),
            "list_games": (0, lambda: "Othello"),
            "set_game": (1, _set_game),
            "boardsize": (1, self._boardsize),
            "clear_board": (0, self._clear_board),
            "komi": (1, _ignore_numbers),
            "time_settings": (3, _ignore_numbers),
            "time_left": (3, lambda colour, *numbers: _ignore_numbers(*numbers)),
            "play": (2, self._play),
            "genmove": (1, self._genmove),
            "undo": (0, self._undo),
            "showboard": (0, lambda: "\n" + diagram(self.record.game, self.record.cells(), {})),
            "final_score": (0, self._final_score),
            "quit": (0, self._quit),
        }

    def serve(self, source: TextIO, out: TextIO) -> None:
        try:
            for line in bounded_lines(source, MAX_LINE):
                print(self.answer(line), end="", file=out, flush=True)
                if not self.running:
                    break
        finally:
            self.player.close()

    def answer(self, line: str) -> str:
        """The response to one line; nothing for an empty line or a comment."""
        words = (
            re.sub(r"[\x00-\x08\x0a-\x1f\x7f\ufeff]", "", line).partition("#")[0].lower().split()
        )
        if not words:
            return ""
        number = words.pop(0) if re.fullmatch("[0-9]+", words[0]) else ""
        try:
            if len(line) > MAX_LINE:
                raise FlipqError("line too long")
            if not words or words[0] not in self.commands:
                raise FlipqError("unknown command")
            arity, command = self.commands[words[0]]
            if len(words) != 1 + arity:
                raise FlipqError("syntax error")
            return f"={number} {command(*words[1:]) or ''}\n\n"
        except FlipqError as error:
            return f"?{number} {' '.join(str(error).split())}\n\n"

    def _boardsize(self, size: str) -> None:
        if size not in self.games:
            raise FlipqError("unacceptable size")
        if self.games[size] != self.record.game:
            former, self.player = self.player, self.open_player(self.games[size])
            former.close()
        self.record, self.undoable = Record(self.games[size]), []

    def _clear_board(self) -> None:
        self._boardsize(str(self.record.game.size))

    def _play(self, colour: str, square: str) -> None:
        to_move = self.record.turn == _colour(colour)
        if square == "pass" and not self._can_move(_colour(colour)):
            self.undoable.append(False)
            return
        if not to_move:
            raise FlipqError("illegal move")
        try:
            self.record.play_named(square)
        except FlipqError:
            raise FlipqError("illegal move") from None
        self.undoable.append(True)

    def _genmove(self, colour: str) -> str:
        if not self._can_move(_colour(colour)):
            self.undoable.append(False)
            return "pass"
        if self.record.turn != _colour(colour):
            raise FlipqError(f"it is {COLOUR_NAMES[self.record.turn]}'s turn")
        move = next_move(self.player, self.record, self.rng)
        if move == RESIGN:
            return "resign"
        self.record.play(move)
        self.undoable.append(True)
        return square_name(self.record.game, move)

    def _can_move(self, colour: int) -> bool:
        position = self.record.positions[-1]
        return bool(
            self.record.game.legal_bits(
                position if colour == self.record.viewer else swap(position)
            )[0]
        )

    def _undo(self) -> None:
        if not self.undoable:
            raise FlipqError("cannot undo")
        if self.undoable.pop():
            self.record.undo()

    def _final_score(self) -> str:
        if self.record.turn:
            raise FlipqError("cannot score")
        margin = self.record.margin()
        return f"{'B' if margin > 0 else 'W'}+{abs(margin)}" if margin else "0"

    def _quit(self) -> None:
        self.running = False


def _colour(word: str) -> int:
    if word not in COLOURS:
        raise FlipqError("syntax error")
    return COLOURS[word]


def _set_game(name: str) -> None:
    if name not in ("othello", "reversi"):
        raise FlipqError("unsupported game")


def _ignore_numbers(*words: str) -> None:
    """Komi and clocks change nothing here, but controllers send them."""
    if not all(re.fullmatch(r"[-+]?[0-9]*\.?[0-9]+", word) for word in words):
        raise FlipqError("syntax error")


def bounded_lines(source: TextIO, limit: int) -> Iterator[str]:
    """Each line, cut off just past the limit."""
    while line := source.readline(limit + 1):
        rest = line
        while rest and not rest.endswith("\n"):
            rest = source.readline(limit) if len(line) > limit else ""
        yield line
