"""`show`: positions with a player's values, for a notebook, a terminal or a file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..games import BLACK, COLOUR_NAMES, Game, GameName, as_batch
from ..records import Entry, Record, Start, diagram, value_labels
from ..records.files import read_game
from ..roster import Entrant, opened, playable_games
from ..support import FlipqError
from ..support.figures import CaptionedBoard, Plot, boards_plot

MOST_SHOWN = 24  # boards of a batch


@dataclass(frozen=True)
class Picture:
    """A drawing in a notebook, and a diagram in plain text elsewhere."""

    records: list[Record]
    values: list[dict[int, str]]  # for each, the labels of its legal moves
    note: str

    def save(self, file: str | Path, *, overwrite: bool = False) -> None:
        """Write it as PNG, PDF or SVG, whichever the name ends in."""
        self._plot().save(file, overwrite=overwrite)

    def _repr_html_(self) -> str:
        return self._plot().html()

    def _plot(self) -> Plot:
        """Legal moves get their values, or else dots."""
        boards = []
        for each, own in zip(self.records, self.values, strict=True):
            state = f"{COLOUR_NAMES[each.turn]} to move" if each.turn else each.result()
            marks = own or dict.fromkeys(each.legal(), "•")
            columns = each.game.columns
            boards.append(CaptionedBoard(columns, each.cells(), marks, each.last_move, state))
        return boards_plot(boards, self.note)

    def __repr__(self) -> str:
        boards = zip(self.records, self.values, strict=True)
        diagrams = [
            diagram(each.game, each.cells(), labels, each.last_move) for each, labels in boards
        ]
        return "\n\n".join([*diagrams, self.note] if len(diagrams) > 1 else diagrams)


def show(
    moves: Any = "",
    player: Entrant | None = None,
    *,
    game: GameName | None = None,
    board: int | None = None,
) -> Picture:
    """A position, with the player's value for each move.

    `moves` is text, such as "c2 b4", a board on one line or a diagram; or an array of positions.
    """
    boards = playable_games(player, game, board)
    if isinstance(moves, str):
        entry = read_game(moves, boards) if moves.strip() else Entry(Record(boards[0]))
        records, notes = [entry.record], list(entry.notes)
    else:
        records, notes = _from_array(moves, boards)

    labels: list[dict[int, str]] = [{} for _ in records]
    if player is not None and any(record.turn for record in records):
        with opened([player], records[0].game) as (valuer,):
            if not valuer.has_values:
                raise FlipqError(f"{valuer.name} has no values to show. Leave the player out.")
            labels = [
                value_labels(valuer.values(r.positions[-1])[0]) if r.turn else {} for r in records
            ]
            notes.append(f"Values of {valuer.name}, from the mover's view.")
    return Picture(records, labels, " ".join(notes))


def _from_array(array: Any, boards: list[Game]) -> tuple[list[Record], list[str]]:
    """A position has no colours, so its mover is drawn in black."""
    positions = as_batch(array)
    if not len(positions) or (positions[:, 0] & positions[:, 1]).any():
        raise FlipqError("show takes one or more positions, in which no square has two discs.")
    game = next((each for each in boards if each.fits(positions)), boards[0])
    shown = game.checked(positions)[:MOST_SHOWN]
    notes = ["The mover is drawn as Black."]
    if len(shown) < len(positions):
        notes.append(f"These are the first {len(shown)} of {len(positions):,} positions.")
    return [Record(game, start=Start(np.array([each]), BLACK)) for each in shown], notes
