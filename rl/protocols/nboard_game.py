"""The game that an NBoard controller has set up: its position, its passes and its clocks."""

import math
import re
from collections.abc import Sequence

from ..games import Game
from ..games.boards import BLACK, WHITE
from ..records.ggf import MOVERS, PAIR, PASSES
from ..records.reading import read_game
from ..records.record import Record
from ..support.errors import FlipqError

SECONDS = re.compile(r"(?:[0-9]{1,6}:){0,2}[0-9]{1,6}(?:\.[0-9]+)?")  # 90, 1:30 or 0:01:30.0


class NBoardGame:
    """A `Record` plus passes. In NBoard a pass is a move that the controller asks for or sends."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.must_pass = record.passed
        self.clocks: dict[int, float] = {}  # the seconds that each colour has left, if timed
        self.increments: dict[int, float] = {}

    @classmethod
    def from_ggf(cls, text: str, games: Sequence[Game]) -> "NBoardGame":
        state = cls(read_game(text, games).record)
        pairs = [(tag.upper(), value) for tag, value in PAIR.findall(text)]
        tags = dict(pairs)
        for colour, tag in [(BLACK, "TB"), (WHITE, "TW")]:
            start, _, rest = (tags.get(tag) or tags.get("TI") or "").partition("/")
            if _seconds(start):
                state.clocks[colour], state.increments[colour] = _seconds(start), _seconds(rest)
        moves = [(MOVERS[tag], value) for tag, value in pairs if tag in MOVERS]
        for colour, move in moves:
            state._charge(colour, move)
        if moves and _square(moves[-1][1]) in PASSES:
            state.must_pass = False
        return state

    def play(self, move: str) -> None:
        """`F5`, `F5/eval/seconds` or `PA`. A forced pass may also be left out."""
        mover = self.record.turn
        if _square(move) not in PASSES:
            self.record.play_named(_square(move))
            self.must_pass = self.record.passed
            self._charge(mover, move)
        elif self.must_pass or not mover:
            self.must_pass = False
        else:
            raise FlipqError("a player who has a move cannot pass")

    def seconds_for_move(self) -> float:
        """The mover's time left, shared equally among its remaining moves and two spare ones."""
        if self.record.turn not in self.clocks:
            return math.inf
        moves_left = int(self.record.game.empties(self.record.positions[-1])[0]) / 2
        return max(self.clocks[self.record.turn], 0) / (moves_left + 2)

    def _charge(self, colour: int, move: str) -> None:
        if colour in self.clocks:
            taken = _seconds("".join(move.split("/")[2:3]))
            self.clocks[colour] += self.increments[colour] - taken


def _square(move: str) -> str:
    return re.split(r"[/\s]", move.strip())[0].lower()


def _seconds(text: str) -> float:
    found = SECONDS.match(text.strip())
    parts = reversed(found[0].split(":")) if found else []
    return float(sum(float(part) * 60**place for place, part in enumerate(parts)))
