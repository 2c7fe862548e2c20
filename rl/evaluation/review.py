"""Going over a game: what each move lost, what was better, and where the result turned."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from ..games import Game
from ..games.boards import COLOUR_NAMES
from ..games.othello import has_compiled_rules
from ..players.advice import Advice, advise
from ..players.base import Player, Turn
from ..players.levels import SearchLimits
from ..players.perfect import perfect
from ..records.record import Record
from ..storage.loading import pretrained_values
from ..support.errors import FlipqError
from .analysis import move_name, moves_and_values

THOROUGH = SearchLimits(depth=16, solve_from=22)
FAST = SearchLimits(depth=6, solve_from=17)
MARKED = 3  # of each game's costliest moves
DOUBT = 2.0  # discs; an estimated lead smaller than this leaves the game open
NOTICEABLE = 1.0  # discs; an estimated loss smaller than this is not held against a move
NEARBY = 3  # plies


@dataclass(frozen=True)
class Remark:
    """One move. Discs are final margins from the mover's view; not every player estimates them."""

    ply: int  # counts moves from 1, and not passes
    colour: str
    move: str
    best: str
    cost: float | None = None  # in the player's own values, if it has any
    discs_lost: float | None = None
    exact: bool = False
    discs: float | None = None  # after this move
    best_discs: float | None = None
    line: tuple[str, ...] = ()  # the best move, and what is expected to follow
    given: bool = False  # part of an opening that the players did not choose

    @property
    def is_mistake(self) -> bool:
        return (self.discs_lost or 0) >= NOTICEABLE

    def for_black(self, discs: float | None) -> float:
        return (discs or 0) * (1 if self.colour == "black" else -1)


@dataclass(frozen=True)
class Review:
    remarks: Sequence[Remark]

    @property
    def in_discs(self) -> bool:
        return bool(self.remarks) and self.remarks[0].discs is not None

    def lost(self, colour: str, exact_only: bool = False) -> float | None:
        """The discs that one side's moves lost in all."""
        if not self.in_discs:
            return None
        own = (r for r in self.remarks if r.colour == colour and (r.exact or not exact_only))
        return round(sum(remark.discs_lost or 0 for remark in own), 1)

    def costliest(self, count: int = MARKED) -> list[Remark]:
        """From a player without values, these are the first moves that it disagrees with."""
        differing = [r for r in self.remarks if r.move != r.best and not r.given]
        if any(remark.exact for remark in self.remarks):
            mistakes = [remark for remark in differing if remark.is_mistake]
            return sorted(mistakes, key=lambda remark: -(remark.discs_lost or 0))[:count]
        return sorted(differing, key=lambda remark: -(remark.cost or 0))[:count]

    @property
    def turning(self) -> Remark | None:
        """The move after which the result stayed as it ended, if one move can be blamed."""
        if not self.in_discs:
            return None
        last = self.remarks[-1]
        outcome = _outcome(last, last.discs)
        unsettled = [r for r in self.remarks if _outcome(r, r.best_discs) != outcome]
        if not unsettled or (move := unsettled[-1]).given:
            return None
        if move.exact or (outcome and move.is_mistake and _outcome(move, move.discs) == outcome):
            return move
        # An estimate may shift a move or two before or after the mistake that it comes from.
        suspects = [
            remark
            for remark in self.remarks
            if abs(remark.ply - move.ply) <= NEARBY and not remark.exact and remark.is_mistake
            if outcome * remark.for_black(1) < 0  # the loser's
            if (remark.discs or 0) < 0 and (remark.best_discs or 0) > -DOUBT
        ]
        return max(suspects, key=lambda remark: remark.discs_lost or 0, default=None)

    def to_json(self) -> dict[str, Any]:
        return {
            "moves": [asdict(remark) for remark in self.remarks],
            "costliest": [remark.ply for remark in self.costliest()],
            "turning_ply": self.turning.ply if self.turning else None,
            "discs_lost": {colour: self.lost(colour) for colour in ("black", "white")},
        }


def _outcome(remark: Remark, discs: float | None) -> int:
    """1 if Black wins, -1 if White does, and 0 for a draw or a game that is still open."""
    lead = remark.for_black(discs)
    return int(np.sign(lead)) if remark.exact or abs(lead) >= DOUBT else 0


def usual_reviewer(game: Game, fast: bool = False) -> Player:
    """The shipped values under a search that solves the ending; on a small board, the solver."""
    player: Player
    if game.is_small:
        player = perfect(game)
        player.name = "perfect"
    elif has_compiled_rules(game):
        player = (FAST if fast else THOROUGH).search(pretrained_values(game))
        player.name = "the search"
    else:
        raise FlipqError(f"No player is shipped for {game}. Name one: flipq review PLAYER FILE.")
    return player


class Reviewer:
    """Reviews moves with a given player, or else the usual one. For one thread at a time."""

    def __init__(
        self, game: Game, player: Player | None = None, fast: bool = False, seed: int = 0
    ) -> None:
        self.game, self.player, self.seed = game, player or usual_reviewer(game, fast), seed
        self.rng = np.random.default_rng(seed)

    def twin(self) -> "Reviewer | None":
        """One for another thread, if the player offers that."""
        player = self.player.twin()
        return Reviewer(self.game, player, seed=self.seed) if player else None

    def close(self) -> None:
        self.player.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def advice(self, record: Record) -> Advice | None:
        """On the present position of an unfinished game."""
        advice = advise(self.player, record.positions[-1])
        return advice[0] if advice else None

    def review(self, record: Record, opening: int = 0) -> Review:
        """The first `opening` plies were given to the players, and are not held against them."""
        return Review(self._remarks(record, range(len(record.moves)), opening))

    def remark(self, record: Record, index: int, opening: int = 0) -> Remark:
        """On `record.moves[index]` alone."""
        return self._remarks(record, [index], opening)[0]

    def _remarks(self, record: Record, indices: Sequence[int], opening: int) -> list[Remark]:
        if not indices:
            return []
        positions = np.vstack([record.positions[index] for index in indices])
        played = np.array([record.moves[index] for index in indices])
        if advice := advise(self.player, positions, also=played):
            remarks = [_in_discs(record, *pair) for pair in zip(indices, advice, strict=True)]
        else:
            history = None if record.start else record.histories()[list(indices)]
            remarks = self._without_discs(
                record, indices, Turn(self.game, positions, self.rng, history)
            )
        return [_excused(remark) if remark.ply <= opening else remark for remark in remarks]

    def _without_discs(self, record: Record, indices: Sequence[int], turn: Turn) -> list[Remark]:
        choices, values = moves_and_values(self.player, turn)
        remarks = []
        for row, (index, best) in enumerate(zip(indices, choices.tolist(), strict=True)):
            move, cost = record.moves[index], None
            if values is not None:
                cost = round(float(values[row, best] - values[row, move]), 4)
            remarks.append(replace(_plain(record, index, move if cost == 0 else best), cost=cost))
        return remarks


def _plain(record: Record, index: int, best: int) -> Remark:
    colour, game = COLOUR_NAMES[record.turns[index]].lower(), record.game
    return Remark(index + 1, colour, move_name(game, record.moves[index]), move_name(game, best))


def _in_discs(record: Record, index: int, advice: Advice) -> Remark:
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


def _excused(remark: Remark) -> Remark:
    return replace(
        remark,
        best=remark.move,
        cost=None if remark.cost is None else 0.0,
        discs_lost=None if remark.discs_lost is None else 0,
        best_discs=remark.discs,
        line=remark.line and (remark.move,),
        given=True,
    )
