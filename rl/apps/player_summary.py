"""One player over the games of a file: where the discs go, and in what kinds of move."""

import difflib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..games.boards import BLACK, WHITE
from ..records.notation import parse_square
from ..records.parsed_game import ParsedGame
from ..records.record import Entry, Record
from ..records.textfile import printable
from ..support.errors import FlipqError
from .review import MoveReview, Review

STAGES = ("opening", "midgame", "endgame")  # each is a third of a whole game's moves
KINDS = {  # of costly move: its key in the JSON, and its name in the table
    "x_square": "X-square",
    "c_square": "C-square",
    "gave_up_corner": "giving up a corner",
    "endgame": "endgame",
    "other": "other",
}
LISTED = 10  # positions


def find_player(wanted: str, games: Iterable[ParsedGame]) -> str:
    """The name in the file: the same but for case and spacing, or else the only one that has it."""
    names = {_key(name): printable(name) for game in games for name in (game.black, game.white)}
    names.pop("", None)
    holding = [key for key in names if _key(wanted) in key]
    if _key(wanted) in names or len(holding) == 1:
        return names.get(_key(wanted)) or names[holding[0]]
    alike = holding[:5] or difflib.get_close_matches(_key(wanted), names, n=5, cutoff=0)
    listed = ", ".join(names[key] for key in alike)
    hint = f"Its names include {listed}." if alike else "It has no names."
    raise FlipqError(f"No one player in the file is called {wanted!r}. {hint}")


def colours_of(name: str, game: Entry | ParsedGame) -> list[int]:
    """The colours that this player has: none, one, or in self-play both."""
    return [c for c, own in [(BLACK, game.black), (WHITE, game.white)] if _key(own) == _key(name)]


def _key(name: str) -> str:
    return printable(name).casefold()


@dataclass
class PlayerSummary:
    player: str
    games: int = 0
    by_stage: Counter[str] = field(default_factory=Counter)  # in tenths of a disc, like the next
    by_kind: Counter[str] = field(default_factory=Counter)
    costly_moves: Counter[str] = field(default_factory=Counter)  # by kind
    costliest: list[dict[str, Any]] = field(default_factory=list)

    def add(self, entry: Entry, review: Review) -> None:
        """`review` has only this player's moves."""
        if review.move_reviews and not review.in_discs:
            raise FlipqError("--summary counts discs, and this reviewer gives none. Leave it out.")
        self.games += 1
        for move in filter(lambda move: move.discs_lost, review.move_reviews):
            before, tenths = entry.record.before(move.ply - 1), round(10 * (move.discs_lost or 0))
            kind = _kind(before, move)
            self.by_stage[_stage(before)] += tenths
            if move.is_costly:
                self.by_kind[kind] += tenths
                self.costly_moves[kind] += 1
            if move.is_mistake:
                keys = "ply", "move", "best", "discs_lost", "exact"
                about = {"game": entry.number, "board": before.board_line(), "kind": kind}
                self.costliest.append(about | {key: getattr(move, key) for key in keys})
        self.costliest = sorted(self.costliest, key=lambda each: -each["discs_lost"])[:LISTED]

    def to_json(self) -> dict[str, Any]:
        def a_game(tenths: int) -> float:
            return round(tenths / 10 / max(self.games, 1), 2)

        return {
            "player": self.player,
            "games": self.games,
            "discs_lost": self.by_stage.total() / 10,
            "discs_lost_a_game": a_game(self.by_stage.total()),
            "by_stage": {stage: a_game(self.by_stage[stage]) for stage in STAGES},
            "kinds": {
                kind: {"moves": self.costly_moves[kind], "discs_lost": self.by_kind[kind] / 10}
                for kind in KINDS
            },
            "costliest": self.costliest,
        }


def _stage(before: Record) -> str:
    game = before.game
    whole, left = game.empties(np.vstack([game.start(1), before.positions[-1]])).tolist()
    return STAGES[max(whole - left, 0) * len(STAGES) // whole]


def _kind(before: Record, move: MoveReview) -> str:
    """The first of `KINDS` that fits. An X-square or a C-square counts beside an empty corner."""
    game, cells = before.game, before.cells()
    played, best = (parse_square(game, name) or 0 for name in (move.move, move.best))
    corners = [0, game.columns - 1, game.squares - game.columns, game.squares - 1]
    for corner in (corner for corner in corners if not cells[corner]):
        apart = np.abs(np.subtract(divmod(played, game.columns), divmod(corner, game.columns)))
        if apart.max() == 1:
            return "x_square" if apart.min() == 1 else "c_square"

    step = game.step(before.positions[-1].repeat(2, axis=0), np.array([played, best]))
    offered = game.legal(step.positions)[:, corners] & (step.signs < 0)[:, None]
    if (offered[0] & ~offered[1]).any():
        return "gave_up_corner"
    return "endgame" if _stage(before) == STAGES[-1] else "other"
