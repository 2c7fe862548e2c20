"""What the page is told about a game."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ..errors import FlipqError
from ..games import Game
from ..games.boards import RESIGN
from ..players.base import Player, ValuePlayer, next_move
from ..players.learned import Learned
from ..records.notation import colours, square_name, values_by_square
from ..records.record import Record
from ..records.textfile import content_lines
from ..records.transcript import parse_game

Json = dict[str, Any]
REMEMBERED_POSITIONS = 4096


class Views:
    """Keeps no game: every request brings its own transcript, so tabs cannot disturb each other."""

    def __init__(self, game: Game, players: Sequence[Player], seed: int = 0) -> None:
        self.game, self.players = game, players
        self.rng = np.random.default_rng(seed)
        self._values = lru_cache(REMEMBERED_POSITIONS)(self._fresh_values)

    def setup(self) -> Json:
        players = [
            {
                "name": player.name,
                "hasValues": isinstance(player, ValuePlayer),
                "learned": isinstance(player, Learned) or player.uses_search,
                "usesSearch": player.uses_search,
            }
            for player in self.players
        ]
        return {"game": self.game.name, "size": self.game.size, "players": players}

    def line(self, transcript: str) -> Json:
        """Every position of a game, with each player's values there."""
        return self._describe(self._read(transcript))

    def reply(self, transcript: str, player: int) -> Json:
        """The game after one more move by this player."""
        if not 0 <= player < len(self.players):
            raise FlipqError("There is no such player.")
        record = self._read(transcript)
        if not record.turn:
            raise FlipqError("The game is over.")
        move = next_move(self.players[player], record, self.rng)
        if move == RESIGN:
            raise FlipqError(f"{self.players[player].name} resigns.")
        record.play(move)
        return self._describe(record)

    def _read(self, transcript: str) -> Record:
        # A pasted game is often wrapped over lines, and the page shows one game at a time.
        return parse_game(self.game, " ".join(content for _, content in content_lines(transcript)))

    def _describe(self, record: Record) -> Json:
        game, plies = self.game, []
        for index, (position, turn) in enumerate(zip(record.positions, record.turns, strict=True)):
            discs = position[0].tolist()
            plies.append(
                {
                    "cells": colours(game, position[0], turn or record.viewer),
                    "turn": turn,
                    "passed": index > 0 and turn == record.turns[index - 1],
                    "legal": [
                        square_name(game, move)
                        for move in np.flatnonzero(game.legal(position)).tolist()
                    ],
                    "values": [
                        self._values(player, *discs) if turn else None for player in self.players
                    ],
                }
            )
        result = None if record.turn else record.result()
        return {"moves": record.transcript().split(), "plies": plies, "result": result}

    def _fresh_values(self, player: Player, mover: int, opponent: int) -> dict[str, float] | None:
        if not isinstance(player, ValuePlayer):
            return None
        try:
            values = player.values(np.array([[mover, opponent]], np.uint64))
        except FlipqError:  # the solver, while too many squares are empty
            return None
        return values_by_square(self.game, values[0])
