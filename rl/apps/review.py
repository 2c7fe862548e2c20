"""Reviewing a game: what each move lost, what was better, and where the result turned."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..games import COLOUR_NAMES, RESIGN, Game, has_compiled_rules
from ..players.base import Advice, Player, Turn
from ..players.levels import SearchLimits
from ..records import BadGame, Entry, Record
from ..records.movetext import parse_result
from ..roster import make_player
from ..storage.loading import pretrained_values
from ..support import FlipqError
from ..support.threads import Lender, allotted_cores, for_each
from .analysis import move_name, moves_and_values

THOROUGH = SearchLimits(depth=16, solve_from=22)
FAST = SearchLimits(depth=6, solve_from=17)
MARKED = 3  # how many of a game's costliest moves are listed
MIN_LEAD = 2.0  # discs; with a smaller estimated lead the game counts as undecided
MIN_MISTAKE = 1.0  # discs; a smaller estimated loss does not count as a mistake
COSTLY = 4.0  # discs; an estimated loss must be this large to turn a game
LINE_PLIES = 4  # of an estimated line, the most that are confirmed and shown


@dataclass(frozen=True)
class MoveReview:
    """The review of one move.

    Discs are final margins from the mover's view, or None if the player does not estimate them.
    """

    ply: int  # counts moves from 1, and not passes
    colour: str
    move: str
    best: str
    cost: float | None = None  # in the player's own values, if it has any
    discs_lost: float | None = None
    exact: bool = False
    discs: float | None = None  # after this move
    best_discs: float | None = None
    line: tuple[str, ...] = ()  # the best move, and as much of what follows as is known to hold
    given: bool = False  # part of an opening that the players did not choose

    @property
    def is_mistake(self) -> bool:
        return (self.discs_lost or 0) >= MIN_MISTAKE

    @property
    def is_costly(self) -> bool:
        return (self.discs_lost or 0) >= COSTLY

    def for_black(self, discs: float | None) -> float:
        return (discs or 0) * (1 if self.colour == "black" else -1)


@dataclass(frozen=True)
class Review:
    move_reviews: Sequence[MoveReview]
    result: str = ""  # as recorded, for a game whose moves stop early

    @property
    def in_discs(self) -> bool:
        return bool(self.move_reviews) and self.move_reviews[0].discs is not None

    def lost(self, colour: str, exact_only: bool = False) -> float | None:
        """The discs that one side's moves lost in all."""
        if not self.in_discs:
            return None
        own = (r for r in self.move_reviews if r.colour == colour and (r.exact or not exact_only))
        return round(sum(r.discs_lost or 0 for r in own), 1)

    def costliest(self) -> list[MoveReview]:
        """The worst moves. For a player without values, the first moves that it disagrees with."""
        differing = [r for r in self.move_reviews if r.move != r.best and not r.given]
        if any(r.exact for r in self.move_reviews):
            mistakes = [r for r in differing if r.is_mistake]
            return sorted(mistakes, key=lambda r: -(r.discs_lost or 0))[:MARKED]
        return sorted(differing, key=lambda r: -(r.cost or 0))[:MARKED]

    @property
    def turning(self) -> MoveReview | None:
        """The move after which the result no longer changed, if a single move can be blamed."""
        if not self.in_discs:
            return None
        outcome = _outcome(self.move_reviews[-1], self.move_reviews[-1].discs)
        if (recorded := parse_result(self.result)) and recorded.winner not in (None, outcome):
            return None  # it turned after the last move that we have
        for move in reversed(self.move_reviews):
            before, after = _outcome(move, move.best_discs), _outcome(move, move.discs)
            if before == after == outcome:
                continue
            fell_behind = move.for_black(1) == -outcome and (move.discs or 0) < 0
            if move.exact or (move.is_costly and fell_behind):
                return None if move.given else move
            # Estimates waver, so only a costly move or a lead for the loser ends the search.
            if move.is_costly or before == -outcome:
                break
        return None

    def to_json(self) -> dict[str, Any]:
        return {
            "moves": [asdict(r) for r in self.move_reviews],
            "costliest": [r.ply for r in self.costliest()],
            "turning_ply": self.turning.ply if self.turning else None,
            "discs_lost": {colour: self.lost(colour) for colour in ("black", "white")},
        }


class Reviewed(NamedTuple):
    entry: Entry
    review: Review
    player: Player

    @property
    def is_opinion(self) -> bool:
        return not self.player.uses_search and not any(r.exact for r in self.review.move_reviews)


Answer = Reviewed | BadGame


def _outcome(move_review: MoveReview, discs: float | None) -> int:
    """1 if Black wins, -1 if White does, and 0 for a draw or a game that is still open."""
    lead = move_review.for_black(discs)
    return int(np.sign(lead)) if move_review.exact or abs(lead) >= MIN_LEAD else 0


def usual_reviewer(game: Game, fast: bool = False) -> Player:
    """A search on the pretrained values that solves the endgame; on a small board, the solver."""
    if game.is_small:
        return make_player("perfect", game)
    if not has_compiled_rules(game):
        raise FlipqError(f"No player is shipped for {game}. Name one: flipq review PLAYER FILE.")
    player = (FAST if fast else THOROUGH).search(pretrained_values(game))
    player.name = "the search"
    return player


def review_moves(
    player: Player, record: Record, indices: Sequence[int], opening: int, rng: np.random.Generator
) -> list[MoveReview]:
    """Review the moves with these indices. The game's first `opening` moves are not blamed."""
    if not indices:
        return []
    positions = np.vstack([record.positions[index] for index in indices])
    played = np.array([record.moves[index] for index in indices])
    if advice := player.advice_on(positions, also=played):
        reviews = [
            _with_line_that_holds(player, record, _in_discs(record, index, each), each.line)
            for index, each in zip(indices, advice, strict=True)
        ]
    else:
        history = None if record.start else record.histories()[list(indices)]
        reviews = _without_discs(
            player, record, indices, Turn(record.game, positions, rng, history)
        )
    return [_as_given(review) if review.ply <= opening else review for review in reviews]


def confirmed_advice(player: Player, record: Record) -> Advice:
    """The usual reviewer's advice in an unfinished game, with only the line that holds."""
    (advice,) = player.advice_on(record.positions[-1]) or []
    return advice if advice.exact else advice._replace(line=_confirmed(player, record, advice.line))


def _with_line_that_holds(
    player: Player, record: Record, move: MoveReview, line: list[int]
) -> MoveReview:
    """Confirming takes a search for each move of a line, so only a costly move gets one."""
    if move.exact:
        return move
    length = len(_confirmed(player, record.before(move.ply - 1), line)) if move.is_costly else 1
    return replace(move, line=move.line[:length])


def _confirmed(player: Player, record: Record, line: list[int]) -> list[int]:
    """The line, up to the first move that this player would call a mistake.

    A search's line ends in moves that it saw only a few plies past, so those often are.
    """
    tried = Record(record.game, [*record.moves, *line[:LINE_PLIES]], record.start)
    for index in range(len(record.moves) + 1, len(tried.moves)):
        advice = player.advice_on(tried.positions[index], also=np.array([tried.moves[index]]))
        if not advice or _in_discs(tried, index, advice[0]).is_mistake:
            return line[: index - len(record.moves)]
    return line[:LINE_PLIES]


def _without_discs(
    player: Player, record: Record, indices: Sequence[int], turn: Turn
) -> list[MoveReview]:
    choices, values = moves_and_values(player, turn)
    reviews = []
    for row, (index, best) in enumerate(zip(indices, choices.tolist(), strict=True)):
        move, cost = record.moves[index], None
        if values is not None and best != RESIGN and values[row, best] >= values[row, move]:
            cost = round(float(values[row, best] - values[row, move]), 4)
        reviews.append(replace(_plain(record, index, move if cost == 0 else best), cost=cost))
    return reviews


def _plain(record: Record, index: int, best: int) -> MoveReview:
    colour, game = COLOUR_NAMES[record.turns[index]].lower(), record.game
    return MoveReview(
        index + 1, colour, move_name(game, record.moves[index]), move_name(game, best)
    )


def _in_discs(record: Record, index: int, advice: Advice) -> MoveReview:
    move, best = record.moves[index], advice.line[0]
    cost = max(0.0, round(float(advice.values[best] - advice.values[move]), 4))
    most, played = (_rounded(advice.discs[square], advice.exact) for square in (best, move))
    as_good = played >= most if advice.exact else cost == 0
    line = [move] if as_good and move != best else advice.line
    return replace(
        _plain(record, index, line[0]),
        cost=cost,
        discs_lost=_rounded(max(most - played, 0), advice.exact),
        exact=advice.exact,
        discs=played,
        best_discs=max(most, played),
        line=tuple(move_name(record.game, square) for square in line),
    )


def _rounded(discs: float, exact: bool) -> float:
    return round(float(discs)) if exact else round(float(discs), 1) + 0.0  # never -0.0


def _as_given(move_review: MoveReview) -> MoveReview:
    return replace(
        move_review,
        best=move_review.move,
        cost=None if move_review.cost is None else 0.0,
        discs_lost=None if move_review.discs_lost is None else 0,
        best_discs=move_review.discs,
        line=move_review.line and (move_review.move,),
        given=True,
    )


def review_games(
    entries: Iterable[Entry | BadGame],
    player_for: Callable[[Game], Player],
    seed: int = 0,
    colours_of: Callable[[Entry], Sequence[int]] = lambda entry: (),
) -> Generator[Answer, None, None]:
    """Review games on every core, and yield them in order.

    `player_for` is called once for each board. Its players are closed at the end. If `colours_of`
    gives any colours for a game, only their moves are reviewed.
    """
    lenders: dict[Game, Lender[Player]] = {}

    def review(entry: Entry | BadGame) -> Answer:
        if isinstance(entry, BadGame):
            return entry
        record, colours = entry.record, colours_of(entry) or COLOUR_NAMES
        indices = [index for index, turn in enumerate(record.turns[:-1]) if turn in colours]
        rng = np.random.default_rng([seed, entry.number])
        new = Lender(partial(player_for, record.game), lambda first: first.twin())
        with lenders.setdefault(record.game, new).borrow() as player:
            try:
                moves = review_moves(player, record, indices, entry.opening, rng)
                return Reviewed(entry, Review(moves, entry.result if record.turn else ""), player)
            except FlipqError as error:  # such as an engine that cannot start from a position
                return BadGame(entry.number, entry.line, str(error))

    try:
        yield from for_each(entries, review, allotted_cores())
    finally:
        for lender in lenders.values():
            for player in lender.items:
                player.close()
