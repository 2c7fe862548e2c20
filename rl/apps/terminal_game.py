"""One game in the terminal, between a person and a player."""

import sys
from contextlib import suppress
from datetime import date
from functools import cached_property
from pathlib import Path

import numpy as np

from ..games import BLACK, COLOUR_NAMES, RESIGN, Game, has_compiled_rules
from ..players.base import Player, next_move
from ..players.human import prompt, show
from ..records import Entry, Record, square_name, square_names
from ..records.files import save_games
from ..records.movetext import POINTS
from ..support import Floats
from ..support.errors import PersonLeftError
from .review import confirmed_advice, usual_reviewer

COMMANDS = ("hint", "values", "undo")


class TerminalGame:
    def __init__(self, game: Game, player: Player, you: int, show_values: bool, seed: int) -> None:
        self.record, self.player, self.you = Record(game), player, you
        self.show_values = show_values  # whether to show the value of each of your moves
        self.rng = np.random.default_rng(seed)
        self.resigned = False

    def play(self, save: Path | None) -> None:
        """Play until the game ends or the person leaves, and add the game to the file `save`."""
        try:
            with suppress(PersonLeftError):
                self._take_turns()
        finally:  # save before printing, since the terminal may have closed
            try:
                if save and self.record.moves:
                    save_games(save, [self._entry()], append=True)
                    print(f"\nSaved in {save}. To go over it: flipq review {save}", end="")
            finally:
                print(f"\nTranscript: {self.record.transcript()}")

    def _take_turns(self) -> None:
        while self.record.turn and not self.resigned:
            if self.record.turn == self.you:
                self._your_turn()
            else:
                self._opponents_turn()
        if not self.resigned:
            show(self.record, sys.stdout)
            print(self.record.scored_result())

    def _entry(self) -> Entry:
        names = ["you", self.player.name]
        black, white = names if self.you == BLACK else reversed(names)
        result = POINTS[self.you] if self.resigned else ""
        return Entry(self.record, black, white, result, date=f"{date.today():%Y.%m.%d}")

    def _opponents_turn(self) -> None:
        if self.record.passed:
            print(f"{COLOUR_NAMES[self.you]} has no move and passes.")
        move = next_move(self.player, self.record, self.rng)
        self.resigned = move == RESIGN
        if self.resigned:
            print(f"{self.player.name} resigns.")
        else:
            print(f"{self.player.name} plays {square_name(self.record.game, move)}.")
            self.record.play(move)

    def _your_turn(self) -> None:
        show(self.record, sys.stdout, self._values() if self.show_values else None)
        while (command := prompt(self.record, COMMANDS, sys.stdout)) == "hint":
            print(self._hint())
        if command == "values":
            self.show_values = not self.show_values
        elif command == "undo" and not self.record.take_back(self.you):
            print("There is no move of yours to undo.")

    def _values(self) -> Floats | None:
        if self.player.name.startswith("level:"):
            print("The final margin in discs that a search expects of each of your moves.")
            return confirmed_advice(self._adviser, self.record).discs.round() + 0.0  # never -0
        if self.player.has_values:
            print(f"{self.player.name}'s values for your moves; higher is better for you.")
            return np.asarray(self.player.values(self.record.positions[-1])[0])
        self.show_values = False
        print(f"{self.player.name} has no values to show.")
        return None

    @cached_property
    def _adviser(self) -> Player:
        """The reviewer's search, or the opponent itself in a game that has no such search."""
        game = self.record.game
        shipped = has_compiled_rules(game) or game.is_small
        return usual_reviewer(game) if shipped else self.player

    def _hint(self) -> str:
        game, adviser = self.record.game, self._adviser
        if has_compiled_rules(game):
            advice = confirmed_advice(adviser, self.record)
            move, *rest = advice.line
            margin = f"{'exactly' if advice.exact else 'about'} {round(advice.discs[move]):+}"
            line = f", expecting {square_names(game, rest)}" if rest else ""
            return f"Hint: {square_name(game, move)}, for a final margin of {margin} discs{line}."
        # A separate generator, so that asking for a hint does not change the rest of the game.
        move = next_move(adviser, self.record, np.random.default_rng(0))
        action = "resign" if move == RESIGN else f"play {square_name(game, move)}"
        return f"Hint: {adviser.name} would {action}."
