"""Any player as an engine for NBoard."""

import copy
import math
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from queue import Empty, Queue
from typing import TextIO, TypeVar

import numpy as np

from ..games import BLACK, RESIGN, WHITE, Game
from ..players.base import Advice, Player, next_move
from ..players.engines import MAX_NBOARD_DEPTH
from ..players.learned import Learned, Search
from ..records import Record, square_name
from ..records.files import read_game
from ..records.ggf import MOVERS, PAIR, PASSES
from ..support import FlipqError, log
from ..support.threads import POLL_SECONDS, Task, cancel_and_wait
from .gtp_server import EngineServer, bounded_lines

T = TypeVar("T")

USUAL_DEPTH = 8
MAX_SECONDS = 30  # for a search to the depth that NBoard sets, unless the clock allows less
MAX_SOLVED = 24  # empty squares
QUICK_SECONDS = 0.4  # a search that takes less is never cut short, and is reported only once
# NBoard shows a status until it gets an empty one. These commands make the last one out of date.
ENDS_STATUS = ("set game", "move", "go", "hint")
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


class NBoardServer(EngineServer):
    """With `deepens`, it searches the player's values as deep as the board program asks."""

    def __init__(
        self, name: str, board: int | None = None, seed: int = 0, deepens: bool = False
    ) -> None:
        self.deepens, self.depth = deepens, USUAL_DEPTH
        self.search: Search | None = None  # the player, if it deepens
        super().__init__(name, board, seed)
        # None after a game that was refused.
        self.state: NBoardGame | None = NBoardGame(Record(self.game))
        self.has_status = False
        self.commands: dict[str, Callable[[str], None]] = {
            "nboard": lambda version: self._say("set myname flipq", "status"),
            "set depth": self._set_depth,
            "set game": self._set_game,
            "move": lambda move: self._state().play(move),
            "go": lambda nothing: self._go(),
            "hint": self._hint,
            "ping": lambda number: self._say(f"pong {number}"),
            "learn": lambda nothing: self._say("learned"),
            "analyze": lambda nothing: self._say("status Save the game, and run flipq review."),
        }

    def open_player(self, game: Game) -> Player:
        player = super().open_player(game)
        if not self.deepens:
            return player
        if player.learned_q is None or player.uses_search:
            raise FlipqError("--search needs learned values: pretrained, or a run or export.")
        self.search = Search(player.learned_q, USUAL_DEPTH, selective=True)
        return self.search

    def serve(self, source: TextIO, out: TextIO) -> None:
        self.inbox, self.out = Inbox(source), out
        try:
            for command, argument in self.inbox:
                try:
                    if self.has_status and command in ENDS_STATUS:
                        self._say("status")
                    if command in self.commands:
                        self.commands[command](argument)
                except FlipqError as error:
                    self._refuse(command, error)
        finally:
            self.player.close()

    def _refuse(self, command: str, error: FlipqError) -> None:
        reason = " ".join(f"Refused `{command}`: {error}".split())
        log.warning(reason)
        if command == "go":  # the protocol has no refusal, and the controller waits for a move
            self._say("=== PA")
        self._say(f"status {reason}")  # last, as NBoard clears its status when it gets a move

    def _set_depth(self, depth: str) -> None:
        self.depth = min(_count(depth), MAX_NBOARD_DEPTH)

    def _set_game(self, ggf: str) -> None:
        self.state = None
        state = NBoardGame.from_ggf(ggf, self.games)
        self.use_board(state.record.game)
        self.state = state

    def _go(self) -> None:
        state = self._state()
        if state.must_pass or not state.record.turn:
            self._say("=== PA")
            return
        began, think = time.monotonic(), partial(self._move, state.record)
        answers = list(self._results(think, state.seconds_for_move(), {"ping", "quit"}))
        if answers:
            self._say(f"=== {answers[-1]}/{time.monotonic() - began:.3f}")

    def _move(self, record: Record, player: Player) -> str:
        """`F5/2.50`: the move and its value in discs, or `F5/` from a player that has none."""
        position = record.positions[-1]
        # A search values one given move besides the best, which is free if that is the best.
        q = player.learned_q if player.uses_search else None
        guess = self.game.legal(position) if q is None else q.values(position)
        if advice := player.advice_on(position, also=guess.argmax(axis=1)):
            move = advice[0].line[0]
            return f"{self._names([move])}/{advice[0].discs[move]:.2f}"
        if (move := next_move(player, record, self.rng)) == RESIGN:
            raise FlipqError(f"{self.player.name} resigns.")
        return f"{self._names([move])}/"

    def _hint(self, count: str) -> None:
        state, wanted = self._state(), _count(count or "1")
        if not state.record.turn:
            self._say(f"search PA {state.record.viewer * state.record.margin()} 0 100%")
            return
        began, unsent = time.monotonic(), []
        think = partial(self._hints, state, wanted)
        for unsent in self._results(think, math.inf, {"ping", "quit", "go", "hint"}):
            if time.monotonic() - began > QUICK_SECONDS:
                self._say(*unsent)
                unsent.clear()
        self._say(*unsent)

    def _hints(self, state: NBoardGame, wanted: int, player: Player) -> list[str]:
        advice = player.advice_on(state.record.positions[-1])
        if advice is None:
            move = next_move(player, state.record, self.rng)
            line = "PA" if state.must_pass or move == RESIGN else self._names([move])
            return [f"search {line} 0 0 1 this player chooses a move, and gives it no value"]
        return self._valued_hints(advice[0], state.must_pass)[:wanted]

    def _valued_hints(self, advice: Advice, passing: bool) -> list[str]:
        """The best move with its line, then the others, in order."""
        best, depth = advice.line[0], "100%" if advice.exact else advice.depth or 1
        if passing:  # the advice is the opponent's
            return [f"search PA{self._names(advice.line)} {-advice.discs[best]:.2f} 0 {depth}"]
        ranked = np.argsort(-advice.discs, kind="stable")[: np.isfinite(advice.discs).sum()]
        lines = [advice.line, *([move] for move in ranked.tolist() if move != best)]
        return [f"search {self._names(own)} {advice.discs[own[0]]:.2f} 0 {depth}" for own in lines]

    def _results(
        self, think: Callable[[Player], T], seconds: float, halts: set[str]
    ) -> Iterator[T]:
        """Yield `think`'s result at each depth, until time is up or a `halts` command arrives."""
        began = time.monotonic()
        allowed = min(seconds, MAX_SECONDS) if self.deepens else math.inf

        def must_stop() -> bool:
            taken = time.monotonic() - began
            return taken > allowed or (taken > QUICK_SECONDS and self.inbox.holds(halts))

        if self.player.learned_q is not None:  # never cut short, so that there is an answer
            yield think(Learned(self.player.learned_q))
            if not self.player.uses_search:
                return
        for player in self._deepening(self.search) if self.search else [self.player]:
            task = Task(partial(think, player))
            try:
                while not must_stop() and not task.wait(POLL_SECONDS):
                    pass
                finished = task.wait(0)
            finally:
                cancel_and_wait(task)
            if not finished:
                self._say(f"status Stopped early, after {time.monotonic() - began:.1f} s")
                return
            yield task.result()

    def _deepening(self, base: Search) -> Iterator[Player]:
        empties = self.game.empties(self._state().record.positions[-1])[0]
        for depth in range(2 - self.depth % 2, self.depth + 1, 2):
            search = copy.copy(base)
            search.depth, search.solve_from = depth, min(2 * depth + 4, depth + 10, MAX_SOLVED)
            yield search
            if empties <= search.solve_from:
                return

    def _state(self) -> NBoardGame:
        if self.state is None:
            raise FlipqError("there is no position, as the last game could not be read.")
        return self.state

    def _names(self, moves: Sequence[int]) -> str:
        return "".join(square_name(self.game, move) for move in moves).upper()

    def _say(self, *lines: str) -> None:
        for line in lines:
            print(line, file=self.out, flush=True)
            if line.startswith("status"):
                self.has_status = line != "status"


class Inbox:
    """Commands, read ahead by a thread, so that a new command can interrupt a search."""

    MAX_LINE = 65_536

    def __init__(self, source: TextIO) -> None:
        self._waiting: Queue[tuple[str, str] | None] = Queue()
        threading.Thread(target=self._read, args=[source], daemon=True).start()

    def __iter__(self) -> Iterator[tuple[str, str]]:
        """(command, the rest of its line), until `quit` or the end of the input."""
        while True:
            with suppress(Empty):
                if (message := self._waiting.get(timeout=POLL_SECONDS)) is None:
                    return
                yield message

    def holds(self, commands: set[str]) -> bool:
        return any(message and message[0] in commands for message in self._waiting.queue.copy())

    def _read(self, source: TextIO) -> None:
        try:
            for line in bounded_lines(source, self.MAX_LINE):
                words = line.lstrip("\ufeff").split()
                length = 2 if words and words[0].lower() == "set" else 1
                command = " ".join(words[:length]).lower()
                self._waiting.put((command, " ".join(words[length:])))
                if command == "quit":
                    break
        finally:
            self._waiting.put(None)


def _count(text: str) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) < 10 and int(text)):
        raise FlipqError(f"it takes a whole number above 0, not {text[:20]!a}.")
    return int(text)
