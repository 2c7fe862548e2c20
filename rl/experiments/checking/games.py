"""The contract of a game: its methods must agree with each other, and with its symmetries."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...games import Game, Step, Symmetry, transform, transform_moves
from ...learning.guards import described
from ...records import square_name, square_names
from ...runs.checks import GAME_METHODS
from ...support import Bitboards, Ints, Mask, Positions
from ...support.usercode import misspellings
from .verdict import Failure, Verdict, drawn

GAMES = 64  # random ones, in which every legal move is tried
MOST_ALONE = 50  # moves that are also played one at a time

Facts = NDArray[Any] | str  # one for each move, or the same words for all


class Trial:
    """Moves that were tried, and what `step` made of them."""

    def __init__(self, game: Game, positions: Positions, moves: Ints) -> None:
        self.game, self.positions, self.moves = game, positions, moves
        self.step = Step._make(game.step(positions.copy(), moves.copy()))

    def first(self, wrong: Mask, slip: str, expected: Facts, actual: Facts) -> Iterator[Failure]:
        """The first move that is wrong, if any is."""
        for row in np.flatnonzero(wrong)[:1]:
            move = int(self.moves[row])
            board, name = drawn(self.game, self.positions[row], move), square_name(self.game, move)
            yield Failure(slip, board, name, self._at(expected, row), self._at(actual, row))

    def _at(self, values: Facts, row: int) -> str:
        """A number, or a set of squares by their names."""
        if isinstance(values, str):
            return values
        if values.dtype != np.uint64:
            return f"{values[row]:g}"
        return square_names(self.game, np.flatnonzero(self.game.cells(values)[row])) or "no square"


def check_game(game: Game, verdict: Verdict) -> None:
    verdict.run("the names", map(Failure, misspellings(type(game), GAME_METHODS)))
    if not verdict.run("the shapes", _shapes(game)):
        return
    trials: list[Trial] = []
    if not verdict.run("a move fills its square", _play(game, trials)):
        return
    positions = np.vstack([each.positions for each in trials])
    trial = Trial(game, positions, np.concatenate([each.moves for each in trials]))
    verdict.run("legal_bits and step agree", _signs(trial))
    verdict.run("step and final_margins agree", _margins(trial))
    verdict.run("the symmetries", _symmetries(trial))
    verdict.run("a batch is its rows", _batches(trial))


def _shapes(game: Game) -> Iterator[Failure]:
    def wrong(what: str, result: object, shape: tuple[int, ...], bits: bool) -> Iterator[Failure]:
        expected = f"an array of the shape {shape}" + " and the type uint64" * bits
        kind = getattr(result, "dtype", None)
        if kind is None or np.shape(result) != shape or (bits and kind != np.uint64):  # type: ignore[call-overload]
            actual = described(result) + f" and the type {kind}" * (kind is not None)
            slip = f"{what} must have one row for each position."
            yield Failure(slip, expected=expected, actual=actual)

    start = game.start(3)
    failures = [*wrong("start(3)", start, (3, 2), bits=True)]
    failures = failures or [*wrong("legal_bits", game.legal_bits(start), (3,), bits=True)]
    if not failures and not game.legal_bits(start).all():
        failures = [Failure("the first position has no legal move.")]
    if not failures:
        after, signs, margins = game.step(start, game.legal(start).argmax(axis=1))
        failures += wrong("step's positions", after, (3, 2), bits=True)
        failures += wrong("step's signs", signs, (3,), bits=False)
        failures += wrong("step's margins", margins, (3,), bits=False)
    yield from failures


def _play(game: Game, trials: list[Trial]) -> Iterator[Failure]:
    """Fill `trials`, ply by ply. Each move fills a square, so this ends."""
    rng, positions = np.random.default_rng(0), game.start(GAMES)
    while len(positions):
        legal = game.legal_bits(positions.copy())
        for row in np.flatnonzero(legal & (_discs(positions) | ~game.mask))[:1]:
            slip = "legal_bits has a square that is taken, or that is off the board."
            yield Failure(slip, drawn(game, positions[row]))
            return
        parents, moves = np.nonzero(game.cells(legal))
        trials.append(trial := Trial(game, positions[parents], moves))
        after, signs, _ = trial.step
        expected, actual = _discs(trial.positions) | game.bits[moves], _discs(after)
        wrong = (expected != actual) | (after[:, 0] & after[:, 1] != 0)
        if wrong.any():
            slip = "after a move, the same squares and the move's hold one disc each."
            yield from trial.first(wrong, slip, expected, actual)
            return
        going = after[(signs != 0) & (game.legal_bits(after.copy()) != 0)]
        positions = going[rng.permutation(len(going))[:GAMES]]


def _signs(trial: Trial) -> Iterator[Failure]:
    game, (after, signs, _) = trial.game, trial.step
    legal, played = game.legal_bits(after), game.bits[trial.moves]
    slip = "a sign is -1 if the opponent moves next, +1 if the mover does, and 0 at the end."
    yield from trial.first(~np.isin(signs, (-1, 0, 1)), slip, "-1, 0 or 1", signs)
    slip = "step says that the game goes on, but legal_bits has no move. Is a pass not skipped?"
    yield from trial.first((signs != 0) & (legal == 0), slip, "a legal move next", legal)
    slip = "step says that the game is over, but legal_bits still has moves."
    yield from trial.first((signs == 0) & (legal != 0), slip, "no legal move next", legal)
    mover = np.where(signs > 0, after[:, 0], after[:, 1])
    slip = "the next position is seen by whoever moves next, and by the opponent at the end."
    yield from trial.first(mover & played == 0, slip, "the mover's disc there", "the other's")


def _margins(trial: Trial) -> Iterator[Failure]:
    game, (after, signs, margins) = trial.game, trial.step
    over, expected = signs == 0, np.zeros(len(signs))
    expected[over] -= game.final_margins(after[over])
    slip = "step's margin is 0 until the end. Then it is the mover's: -final_margins(positions)."
    yield from trial.first(margins != expected, slip, expected, margins)
    slip = f"no margin may pass max_margin, or a reward would pass 1. It is {game.max_margin}."
    limit = f"at most {game.max_margin} either way"
    yield from trial.first(abs(margins) > game.max_margin, slip, limit, margins)


def _symmetries(trial: Trial) -> Iterator[Failure]:
    """Turning a board and then asking the rules must be the same as asking and then turning."""
    game, step = trial.game, trial.step
    legal = game.legal_bits(trial.positions)
    for symmetry in game.symmetries:
        each = np.full(len(trial.moves), symmetry)
        slip = f"the rules do not have the symmetry {Symmetry(symmetry).name}. Mend `symmetries`."
        positions = transform(game, trial.positions, each)
        expected = transform(game, np.column_stack([legal, legal]), each)[:, 0]
        actual = game.legal_bits(positions)
        if (expected != actual).any():
            yield from trial.first(expected != actual, slip, expected, actual)
            return
        turned = Trial(game, positions, transform_moves(game, trial.moves, each)).step
        wrong = (turned.positions != transform(game, step.positions, each)).any(axis=1)
        wrong |= (turned.signs != step.signs) | (turned.margins != step.margins)
        if wrong.any():
            yield from trial.first(wrong, slip, "the same result when turned", "another")
            return


def _batches(trial: Trial) -> Iterator[Failure]:
    game, positions = trial.game, trial.positions.copy()
    game.legal_bits(positions)
    game.step(positions, trial.moves)
    changed = (positions != trial.positions).any(axis=1)
    slip = "a method changes the positions that it is given. Work on a copy."
    yield from trial.first(changed, slip, "the same position afterwards", "another")

    differs = np.zeros(len(positions), np.bool_)
    for row in np.linspace(0, len(positions) - 1, MOST_ALONE).astype(int):
        alone = Trial(game, trial.positions[[row]], trial.moves[[row]]).step
        differs[row] = any((a != b[row]).any() for a, b in zip(alone, trial.step, strict=True))
    slip = "a game keeps no state, and each row of a batch is a game by itself."
    yield from trial.first(differs, slip, "the same result alone as in a batch", "another")


def _discs(positions: Positions) -> Bitboards:
    return np.asarray(positions[:, 0] | positions[:, 1])
