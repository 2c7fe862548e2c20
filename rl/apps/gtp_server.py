"""Any player as a GTP version 2 engine, and what that shares with the NBoard engine."""

import re
from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import TextIO

import numpy as np

from ..games import BLACK, COLOUR_NAMES, RESIGN, WHITE, Game, swap
from ..players.base import Player, next_move
from ..records import Record, diagram, parse_square, square_name
from ..roster import make_player, playable_games
from ..support import FlipqError

MAX_LINE = 4096
COLOURS = {"b": BLACK, "black": BLACK, "w": WHITE, "white": WHITE}


class EngineServer:
    """A player by name, on whichever of its boards the controller asks for."""

    def __init__(self, name: str, board: int | None, seed: int) -> None:
        if name == "human":
            raise FlipqError("human cannot be an engine: standard input carries the protocol.")
        self.name, self.rng = name, np.random.default_rng(seed)
        self.games = playable_games(name, "othello", board)  # the default first
        self.game, self.player = self.games[0], self.open_player(self.games[0])

    def open_player(self, game: Game) -> Player:
        return make_player(self.name, game)

    def use_board(self, game: Game) -> None:
        if game != self.game:
            former, self.player, self.game = self.player, self.open_player(game), game
            former.close()


class GtpServer(EngineServer):
    """Accepts games with or without explicit passes."""

    def __init__(self, name: str, board: int | None = None, seed: int = 0) -> None:
        super().__init__(name, board, seed)
        self.record = Record(self.game)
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
            "showboard": (0, lambda: "\n" + diagram(self.game, self.record.cells(), {})),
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
        sizes = {str(game.size): game for game in self.games}
        if size not in sizes:
            raise FlipqError("unacceptable size")
        self.use_board(sizes[size])
        self._clear_board()

    def _clear_board(self) -> None:
        self.record, self.undoable = Record(self.game), []

    def _play(self, colour: str, square: str) -> None:
        if square == "pass" and not self._can_move(_colour(colour)):
            self.undoable.append(False)
            return
        move = parse_square(self.game, square)
        if self.record.turn != _colour(colour) or move not in self.record.legal():
            raise FlipqError("illegal move")
        self.record.play(move)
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
        return square_name(self.game, move)

    def _can_move(self, colour: int) -> bool:
        position = self.record.positions[-1]
        own = position if colour == self.record.viewer else swap(position)
        return bool(self.game.legal_bits(own)[0])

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
