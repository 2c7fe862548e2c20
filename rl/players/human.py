"""A person at the terminal."""

import os
import sys
from collections.abc import Collection
from typing import TextIO

import click
import numpy as np

from ..games import BLACK, COLOUR_NAMES, RESIGN, WHITE, Game
from ..records import DISCS, Record, diagram, square_names, value_labels
from ..support import Floats, Ints
from ..support.errors import FlipqError, PersonLeftError
from .base import Player, Turn

QUIT = ("quit", "q", "exit")
# From the fixed part of the 256 colours, which a terminal's theme does not change.
GREEN, INK, LABEL = 28, {BLACK: 16, WHITE: 231}, 226


class Human(Player):
    """Talks on standard error, so that a match's result stays alone on standard output."""

    one_at_a_time = True
    is_human = True

    def __init__(self, game: Game) -> None:
        self.game = game

    def choose(self, turn: Turn) -> Ints:
        if turn.history is None or len(turn.history) > 1:
            raise FlipqError("human plays one game at a time. Use `flipq play` or `flipq match`.")
        record = Record(turn.game, turn.history[0])
        show(record, sys.stderr)
        answer = prompt(record, ["resign"], sys.stderr)
        return np.array([RESIGN if answer else record.moves[-1]])

    def game_ended(self, record: Record) -> None:
        if not record.turn:  # else somebody resigned
            show(record, sys.stderr)
            print(record.result(), file=sys.stderr)


def board_text(record: Record, labels: dict[int, str], out: TextIO) -> str:
    """The board with its last move in brackets, and in colour if `out` should have that."""
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not out.isatty():
        return diagram(record.game, record.cells(), labels, record.last_move)
    return diagram(record.game, record.cells(), labels, record.last_move, _painted)


def _painted(cell: int, text: str) -> str:
    ink = INK.get(cell, INK[BLACK] if text.strip() == "." else LABEL)
    return click.style(text, fg=ink, bg=GREEN, bold=bool(cell))


def show(record: Record, out: TextIO, values: Floats | None = None) -> None:
    """The board, with the legal moves starred or valued."""
    labels = dict.fromkeys(record.legal(), "*") if values is None else value_labels(values)
    black, white = record.discs()
    click.echo(f"\n{board_text(record, labels, out)}", out)
    print(f"Black (X) {black}, White (O) {white}", file=out)
    if record.passed:
        print(f"{COLOUR_NAMES[-record.turn]} has no move and passes.", file=out)


def prompt(record: Record, commands: Collection[str], out: TextIO) -> str | None:
    """Ask until the answer is a legal move, which is played, or a command, which is returned."""
    side = f"{COLOUR_NAMES[record.turn]} ({DISCS[record.turn]})"
    question = f"{side} to move [{square_names(record.game, record.legal())}]: "
    while True:
        print(question, end="", file=out, flush=True)
        line = sys.stdin.readline()
        answer = "".join(line.lower().split()).lstrip("\ufeff")
        if not line or answer in QUIT:
            raise PersonLeftError
        if matches := [command for command in commands if answer in (command, command[0])]:
            return matches[0]
        try:
            record.play_named(answer)
            return None
        except FlipqError as error:
            print(f"{error}. You can also type {', '.join(commands)} or quit.", file=out)
