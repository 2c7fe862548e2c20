"""What a request may ask, and the answers.

A request chooses among the server's players, and can never create one.
"""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import lru_cache, partial
from itertools import islice
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, NonNegativeInt

from ...games import RESIGN, Game, has_compiled_rules
from ...players.base import Advice, Player, next_move
from ...players.levels import LEVEL_NAMES, VALUE_WEIGHTS
from ...records import BadGame, Entry, Record
from ...records.files import game_texts, parse_games
from ...records.notation import colours, square_name, values_by_square
from ...records.textfile import MAX_BYTES, content_lines
from ...records.transcript import parse_game
from ...roster import make_player
from ...storage.loading import PRETRAINED
from ...support import FlipqError, Positions
from ...support.threads import Lender
from ...values.qtable import Table
from ..review import MoveReview, Review, confirmed_advice, review_moves, usual_reviewer

Json = dict[str, Any]
REMEMBERED_POSITIONS = 4096
MOST_TWINS = 8  # copies of one player, each answering a different request
GAMES_A_BATCH = 200


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    transcript: str


class ForPlayer(Question):
    name: str | None = None


class Reviewing(Question):
    opening: NonNegativeInt = 0
    result: str = ""


class Saving(Reviewing):
    ending: Literal[".pgn", ".ggf"]
    black: str = ""
    white: str = ""
    event: str = ""
    date: str = ""


class Views:
    """Keeps no game: every request brings its own transcript, so tabs cannot disturb each other."""

    def __init__(self, game: Game, players: Sequence[Player], seed: int = 0) -> None:
        self.game, self.players = game, players
        if len(players) > 1 and players[0].name == players[1].name:
            players[1].name += " (2)"  # the page asks for a player by its name
        self.rng = np.random.default_rng(seed)
        self.setup = _setup(game, players)
        levels = [level["name"] for level in self.setup["levels"]]
        self._lenders = {name: _lender(partial(make_player, name, game)) for name in levels}
        self._lenders |= {each.name: _lender(lambda own=each: own) for each in players}
        self._reviewers = _lender(partial(usual_reviewer, game))
        self._move_review = lru_cache(REMEMBERED_POSITIONS)(self._compute_move_review)

    def close(self) -> None:
        """Close the players that were made here."""
        for lender in self._lenders.values():
            for copy in lender.items:
                if not any(copy is player for player in self.players):
                    copy.close()

    def read(self, transcript: str) -> Record:
        # A pasted game is often wrapped over lines, and the page shows one game at a time.
        return parse_game(self.game, " ".join(content for _, content in content_lines(transcript)))

    def positions(self, transcript: str) -> Json:
        """Every position of a game. No player is asked for this, so it is always quick."""
        return _describe(self.read(transcript))

    def move(self, transcript: str, name: str | None) -> Json:
        record = self._unfinished(transcript)
        with self._borrow(name) as player:
            move = next_move(player, record, self.rng)
        if move == RESIGN:
            raise FlipqError(f"{name} resigns.")
        return {"move": square_name(self.game, move)}

    def advice(self, transcript: str, name: str | None) -> Json:
        """A player's values for each move in the last position. With no name, the reviewer's."""
        record = self._unfinished(transcript)
        if name is None:
            with self._reviewers.borrow() as reviewer:
                return self._advice(confirmed_advice(reviewer, record))
        with self._borrow(name) as player:
            untried = _untried(player, position := record.positions[-1])
            if advice := player.advice_on(position):
                return self._advice(advice[0]) | untried
            values = player.has_values and values_by_square(self.game, player.values(position)[0])
        return {"values": values or None, "discs": None} | untried

    def review(self, transcript: str, opening: int, result: str) -> Json:
        """Move reviews are cached, so a longer game or a variation costs only its new moves."""
        record = self.read(transcript)
        start, moves = record.before(0).text(), record.transcript().split()
        prefixes = (" ".join([start, *moves[: index + 1]]) for index in range(len(moves)))
        reviews = [self._move_review(text, opening) for text in prefixes]
        return Review(reviews, result if record.turn else "").to_json()

    def save(self, transcript: str, ending: str, **details: Any) -> Json:
        return {"text": next(game_texts([Entry(self.read(transcript), **details)], ending))}

    def games(self, content: bytes) -> Iterator[Json]:
        """A file's games in batches, so that one can be chosen before all are played through."""
        games = parse_games(content, [self.game])  # at once, so that a bad file is refused
        described = (_describe_entry(entry, numbered=len(games) > 1) for entry in games)
        return (
            {"total": len(games), "games": list(islice(described, GAMES_A_BATCH))}
            for _ in range(0, len(games), GAMES_A_BATCH)
        )

    def _unfinished(self, transcript: str) -> Record:
        record = self.read(transcript)
        if not record.turn:
            raise FlipqError("The game is over.")
        return record

    def _borrow(self, name: str | None) -> AbstractContextManager[Player]:
        if name is None or name not in self._lenders:
            raise FlipqError("There is no such player.")
        return self._lenders[name].borrow()

    def _advice(self, advice: Advice) -> Json:
        return {
            "values": values_by_square(self.game, advice.values),
            "discs": values_by_square(self.game, advice.discs),
            "exact": advice.exact,
            "depth": advice.depth,
            "line": [square_name(self.game, move) for move in advice.line],
        }

    def _compute_move_review(self, transcript: str, opening: int) -> MoveReview:
        """Review the last move of this game."""
        record = self.read(transcript)
        with self._reviewers.borrow() as reviewer:
            return review_moves(reviewer, record, [len(record.moves) - 1], opening, self.rng)[0]


def _untried(player: Player, position: Positions) -> Json:
    """The moves for which a table has no value of its own, and gives its initial one."""
    if not isinstance(table := player.learned_q, Table) or player.uses_search:
        return {}
    untried = np.flatnonzero(table.game.legal(position) & ~table.tried(position))
    return {"untried": [square_name(table.game, move) for move in untried.tolist()]}


def _lender(make: Callable[..., Player]) -> Lender[Player]:
    return Lender(make, lambda player: player.twin(), MOST_TWINS)


def _setup(game: Game, players: Sequence[Player]) -> Json:
    othello = has_compiled_rules(game)
    levels = [{"name": f"level:{n}", "title": title} for n, title in enumerate(LEVEL_NAMES, 1)]
    # The shipped player has no noise, so it beats every level that has some.
    shipped = f"above level {len(VALUE_WEIGHTS[game.size])}" if othello else ""
    return {
        "game": game.name,
        "size": game.size,
        "columns": game.columns,
        "rows": game.rows,
        "maxMargin": game.max_margin,
        "players": [
            {
                "name": player.name,
                "title": shipped if player.name == PRETRAINED else "",
                "hasValues": player.has_values,
                "hasDiscs": player.advice_on(game.start(0)) is not None,
                "learned": player.learned_q is not None or player.uses_search,
                "usesSearch": player.uses_search,
            }
            for player in players
        ],
        "levels": levels if othello else [],
        "canReview": othello or game.is_small,
        "maxBytes": MAX_BYTES,
        "launch": secrets.token_hex(8),  # tells an open page that the server was started again
    }


def _describe(record: Record) -> Json:
    game = record.game
    legal = game.legal(np.vstack(record.positions))
    plies = [
        {
            "cells": colours(game, position[0], turn or record.viewer),
            "turn": turn,
            "passed": record.passed_before(index),
            "legal": [square_name(game, move) for move in np.flatnonzero(legal[index]).tolist()],
        }
        for index, (position, turn) in enumerate(zip(record.positions, record.turns, strict=True))
    ]
    line = {"moves": record.transcript().split(), "plies": plies}
    if record.turn:
        return line | {"result": None, "scored": None, "margin": None}
    ending = {"result": record.result(), "scored": record.scored_result()}
    return line | ending | {"margin": record.margin()}


def _describe_entry(entry: Entry | BadGame, numbered: bool) -> Json:
    if isinstance(entry, BadGame):
        return {"number": entry.number, "error": str(entry) if numbered else entry.fault}
    record = entry.record
    on_board = "" if record.turn else "{}-{}".format(*record.discs())
    return {
        "number": entry.number,
        "start": record.before(0).text(),  # nothing, for the usual start
        "moves": record.transcript().split(),
        "opening": entry.opening,
        "black": entry.black,
        "white": entry.white,
        "result": entry.result or on_board,
        "event": entry.event or entry.title,
        "date": entry.date,
        "notes": entry.notes,
    }
