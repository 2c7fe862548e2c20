"""Othello on 4x4, 6x6 and 8x8, and the one place that decides whether the compiled rules apply.

To make a variant, subclass `Othello` and override a rule. The compiled code has the usual rules
built in, so a variant is played through its own methods instead, which is slower.
"""

import threading
from typing import Any, NamedTuple

import numpy as np

from ..support import Bitboards, FlipqError, Floats, Ints, Mask, Positions
from . import othello_kernels as kernels
from .base import Game, Step, Symmetry, as_batch, swap
from .bitboard import square_bits
from .boards import random_positions

FEW_DISCS = 6  # a mover who has more is hardly ever wiped out by the reply
TRIAL_GAMES = 8  # in which a game's methods are compared with the kernels

_comparing = threading.RLock()


class RuleCheck(NamedTuple):
    """How a game's methods compare with the compiled rules."""

    same_moves: bool  # the board and the legal moves are Othello's
    same_rules: bool  # and so is all the rest
    disc_sign: int  # +1 if more discs win, -1 if fewer do, and 0 if something else decides


class Othello(Game):
    name = "othello"
    sizes = (4, 6, 8)
    symmetries = tuple(Symmetry)
    usual_model = "pattern"
    _rule_check: RuleCheck | None = None
    _centre_may_be_open = False

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.max_margin = self.squares
        self.centre = np.uint64(0x0303 << self._centre_bit())

    def start(self, count: int) -> Positions:
        black, white = 0x0102 << self._centre_bit(), 0x0201 << self._centre_bit()
        return np.tile(np.array([black, white], np.uint64), (count, 1))

    def legal_bits(self, positions: Positions) -> Bitboards:
        return kernels.legal_bits(as_batch(positions), self.mask)

    def final_margins(self, positions: Positions) -> Ints:
        return kernels.final_margins(as_batch(positions), self.mask)

    def step(self, positions: Positions, moves: Ints) -> Step:
        positions, moves = as_batch(positions), np.array(moves, copy=None, ndmin=1)
        if len(moves) != len(positions):
            raise ValueError("step takes one move for each position")
        if check_rules(self).same_rules:  # then one kernel does all that follows
            return Step(*kernels.step(positions, moves, self.bits, self.mask))

        after = kernels.play_moves(positions, moves, self.bits)
        if not (self.legal_bits(positions) & self.bits[moves]).all():
            raise ValueError("a move is illegal")
        signs, margins = np.full(len(moves), -1, np.int8), np.zeros(len(moves), np.int64)
        if len(stuck := np.flatnonzero(self.legal_bits(after) == 0)):
            goes_on = self.legal_bits(swap(after[stuck])) != 0
            passed, ended = stuck[goes_on], stuck[~goes_on]
            after[passed], signs[passed], signs[ended] = swap(after[passed]), 1, 0
            if len(ended):
                margins[ended] = -np.asarray(self.final_margins(after[ended]))
        return Step(after, signs, margins)

    def flip_counts(self, positions: Positions) -> Floats:
        """(batch, squares): how many discs each move flips, 0 where it is illegal."""
        return kernels.flip_counts(positions, self.legal_bits(positions), self.rows, self.columns)

    gains = flip_counts

    def exposed(self, positions: Positions) -> Mask:
        if has_compiled_rules(self):
            return kernels.may_lose_every_disc(positions, FEW_DISCS, self.mask)
        few: Mask = np.bitwise_count(positions[:, 0]) <= FEW_DISCS
        return few

    def defaults(self) -> dict[str, Any]:
        # Uncompiled, `positional:4` would take longer than the training.
        slow = ["positional:4"] if has_compiled_rules(self) else []
        # A smaller board has fewer lines of good play, so it takes more exploration to cover it.
        exploration = {"temperature": 0.07, "opening_plies": 12} if self.size == 6 else {}
        opponents = "random", "greedy", "minimax:3", *slow
        return {"eval_opponent": opponents, "greed": 1.0, **exploration}

    def fits(self, positions: Positions) -> bool:
        """A smaller board's bits lie within this one's, so its positions are told by the centre."""
        if not super().fits(positions):
            return False
        usual = check_rules(self).same_moves and not _overrides(self, "start")
        guessable = usual and not self._centre_may_be_open
        return not (guessable and kernels.of_smaller_board(positions, self.centre, self.size))

    def admit(self, positions: Positions) -> None:
        if ((positions[:, 0] | positions[:, 1]) & self.centre != self.centre).any():
            self._centre_may_be_open = True

    def _centre_bit(self) -> int:
        """The top left one of the four centre squares."""
        return 8 * (self.rows // 2 - 1) + self.columns // 2 - 1


def has_compiled_rules(game: Game) -> bool:
    """Whether compiled searches, solvers and outside engines play by this game's rules."""
    return isinstance(game, Othello) and check_rules(game).same_rules


def check_rules(game: Othello) -> RuleCheck:
    """Compare a game's rules with the compiled ones. That takes a few milliseconds, once."""
    with _comparing:
        if game._rule_check is None:
            game._rule_check = _compare_with_kernels(game)
        return game._rule_check


def _compare_with_kernels(game: Othello) -> RuleCheck:
    """An override counts as a change. Trial games also show an edit to `Othello` itself."""
    game._rule_check = RuleCheck(False, False, 0)  # the trial takes the general path
    positions = random_positions(game, TRIAL_GAMES)
    parents, moves, step = game.expand(positions)
    ends, margins = step.positions[step.signs == 0], step.margins[step.signs == 0]
    if not np.array_equal(margins, -np.asarray(game.final_margins(ends))):
        game._rule_check = None
        raise FlipqError(
            f"{game.name}'s step() and final_margins() give different margins. To change who wins, "
            "override only final_margins()."
        )

    same_moves = (
        game.rows == game.columns in (4, 6, 8)
        and game.mask == square_bits(game.rows, game.columns).sum()
        and not _overrides(game, "legal_bits")
        and np.array_equal(game.legal_bits(positions), kernels.legal_bits(positions, game.mask))
    )
    same_rules = (
        same_moves
        and game.max_margin == game.squares
        and not (_overrides(game, "step") or _overrides(game, "final_margins"))
        and all(
            map(np.array_equal, step, kernels.step(positions[parents], moves, game.bits, game.mask))
        )
    )
    usual = -np.sign(kernels.final_margins(ends, game.mask))
    disc_sign = next((s for s in (1, -1) if np.array_equal(np.sign(margins), s * usual)), 0)
    return RuleCheck(bool(same_moves), bool(same_rules), disc_sign)


def _overrides(game: Othello, method: str) -> bool:
    return getattr(getattr(game, method), "__func__", None) is not getattr(Othello, method)
