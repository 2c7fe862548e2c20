"""How often a player keeps a won or drawn opening against perfect play."""

from dataclasses import dataclass

import numpy as np

from ..games import Game
from ..games.boards import Boards
from ..players.base import Player, ValuePlayer
from ..players.perfect import Solver, max_empties
from ..roster.registry import guided_solver
from ..settings import MAX_SEED
from ..support.arrays import Floats, Ints, Positions
from ..support.errors import require_range
from .intervals import wilson
from .openings import distinct_openings
from .playing import play_out
from .sides import Side
from .truth import MAX_PLAIN_EMPTIES, plies_until, solve_all

MAX_OPENINGS = 100_000


@dataclass(frozen=True)
class Hold:
    won: int  # openings that are won for one side, which the player takes
    won_held: int  # of those, how many it wins
    drawn: int  # openings that are drawn, in which the player takes the side to move
    drawn_held: int
    share: float  # held, of all
    ci95: tuple[float, float]
    discs_lost: float  # mean per game: the margin under perfect play, minus the player's margin
    empties: int
    seed: int


def hold(game: Game, player: Player, count: int, empties: int, seed: int) -> Hold:
    """Solve `count` random openings, and have the player take the better side against `perfect`."""
    with guided_solver(game) as perfect:
        limit = max_empties(game) if isinstance(perfect, Solver) else MAX_PLAIN_EMPTIES
        require_range("--empties", empties, 1, min(limit, plies_until(game, 0)))
        require_range("--positions", count, 1, MAX_OPENINGS)
        require_range("--seed", seed, 0, MAX_SEED)
        rng, perfect.name = np.random.default_rng(seed), "perfect"
        boards = Boards.after(game, distinct_openings(game, count, plies_until(game, empties), rng))
        scores = solve_all(game, boards.positions, _scores)
        seats = np.where(scores < 0, -boards.turns, boards.turns)
        with Side(player) as side, Side(perfect) as opponent:
            play_out(boards, seats, side, opponent, rng)

    optimal, achieved = np.abs(scores), boards.margins * seats
    won, held = optimal > 0, np.sign(achieved) == np.sign(optimal)
    return Hold(
        won=int(won.sum()),
        won_held=int(held[won].sum()),
        drawn=int((~won).sum()),
        drawn_held=int(held[~won].sum()),
        share=float(held.mean()),
        ci95=wilson(float(held.mean()), len(held)),
        discs_lost=float((optimal - achieved).mean()),
        empties=empties,
        seed=seed,
    )


def _scores(solver: ValuePlayer, positions: Positions) -> Floats | Ints:
    if isinstance(solver, Solver):  # much cheaper than a value for every move
        return solver.scores(positions)
    return np.asarray(solver.values(positions).max(axis=1))
