"""Grading a player against the exact solver. Nothing here is ever shown to a learner.

Numbers may be given as 100, 1e2 or "100". With `seed=None` a random seed is chosen.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..games import Game, GameName
from ..games.boards import BLACK, RESIGN, WHITE, Boards
from ..games.tree import levels
from ..learning.settings import MAX_SEED
from ..players.base import Player, Turn, ValuePlayer
from ..players.human import Human
from ..players.perfect import Solver, max_empties
from ..records.files import check_destination, save_games
from ..records.notation import square_name, values_by_square
from ..records.record import Entry, Record
from ..records.transcript import parse_game
from ..roster import Entrant, common_game, guided_solver, opened
from ..support.arrays import Floats, Ints, Positions
from ..support.display import html_table
from ..support.errors import FlipqError, require_range, whole
from . import truth
from .match import (
    chosen_seed,
)
from .openings import distinct_openings
from .playing import Side, play_out, progress_job
from .statistics import wilson
from .truth import MAX_PLAIN_EMPTIES, GradedMoves, Mistake, plies_until, solve_all

MAX_SAMPLE = 100_000
USUAL_WORST = 8  # positions
SOURCES = {"random": "random play", "own": "its own games"}  # whose games the endgames come from


@dataclass(frozen=True)
class WorstCase:
    margin: int  # the graded player's
    transcript: str


@dataclass(frozen=True)
class Grade:
    positions: int
    decisive: int  # positions in which the choice of move changes who wins
    accuracy: float  # the share of those played right
    discs_lost: float  # the mean margin given away by a move
    worst_as_black: WorstCase | None = None
    worst_as_white: WorstCase | None = None
    mistakes: tuple[Mistake, ...] = ()  # the costliest, if they were asked for

    def _repr_html_(self) -> str:
        rows = [
            ["decisive positions played right", f"{self.accuracy:.2%} of {self.decisive:,}"],
            ["margin lost by a move", f"{self.discs_lost:.3f}"],
        ]
        for colour, worst in [("Black", self.worst_as_black), ("White", self.worst_as_white)]:
            if worst:
                rows.append([f"worst margin as {colour}", f"{worst.margin:+d}: {worst.transcript}"])
        return html_table(["against the solver", f"{self.positions:,} positions"], rows)


def grade_player(
    game: Game,
    player: Player,
    sample: int = 1000,
    empties: int = 12,
    seed: int = 0,
    source: str = "random",
) -> Grade:
    """Grade every position of a small game, or `sample` endgames from random play or its own."""
    return summed_up(game, graded_moves(game, player, sample, empties, seed, source), worst=0)


def explained_grade(
    game: Game,
    player: Player,
    sample: int,
    empties: int,
    seed: int,
    source: str,
    worst: int | None,
    save: Path | None,
    figure: Path | None,
) -> Grade:
    """A grade, which also writes these files. For a figure it grades each later stage too."""
    worst = (USUAL_WORST if save or figure else 0) if worst is None else worst
    require_range("--worst", worst, 1 if save else 0, MAX_SAMPLE)
    _check_files(save, figure)
    graded = graded_moves(game, player, sample, empties, seed, source)
    result = summed_up(game, graded, worst)
    if save:
        _save(save, game, result.mistakes)
    if figure:
        from .mistakes import draw_mistakes  # and with it matplotlib, which is slow to load

        later = () if game.is_small else range(empties - 1, 1, -1)
        stages = [graded, *(graded_moves(game, player, sample, n, seed, source) for n in later)]
        which = f"up to {sample:,} positions a stage from {SOURCES[source]}, seed {seed}"
        which = "every position" if game.is_small else which
        title = f"{player.name} on {game} against the solver: {which}"
        draw_mistakes(game, title, stages, result.mistakes).save(figure)
    return result


def _check_files(save: Path | None, figure: Path | None) -> None:
    """Before the grade, which may take minutes."""
    if save:
        check_destination(save)
    if figure:
        from ..support.figures import require_format

        require_format(figure)
        if not figure.parent.is_dir():
            raise FlipqError(f"--figure {figure} must be in a folder that exists.")


def _save(path: Path, game: Game, mistakes: Sequence[Mistake]) -> None:
    """Each is a position with no moves, and has what was played there as its title."""
    entries = [Entry(parse_game(game, each.board), title=str(each)) for each in mistakes]
    save_games(path, entries)


def graded_moves(
    game: Game, player: Player, sample: int, empties: int, seed: int, source: str
) -> GradedMoves:
    if isinstance(player, Human):
        raise FlipqError("human plays one game at a time. Use `flipq play` or `flipq match`.")
    positions, history, values = _solved(game, player, sample, empties, seed, source)
    with Side(player) as side, progress_job("Grading", len(positions)) as job:
        moves = side.moves(Turn(game, positions.copy(), np.random.default_rng(seed), history), job)
    if (moves == RESIGN).any():
        raise FlipqError(f"{player.name} resigned, and a grade needs a move in every position.")
    return GradedMoves(positions, history, values, moves)


def summed_up(game: Game, graded: GradedMoves, worst: int) -> Grade:
    """The grade, with the `worst` costliest moves, or fewer if the others lose nothing."""
    values, losses = graded.values, graded.losses
    best, lowest = values.max(axis=1), np.where(values > -np.inf, values, np.inf).min(axis=1)
    decisive, right = np.sign(best) != np.sign(lowest), np.sign(best - losses) == np.sign(best)
    costliest = np.argsort(-losses, kind="stable")[: min(worst, np.count_nonzero(losses))]
    cases = [_worst_case(game, graded.moves, c) if game.is_small else None for c in (BLACK, WHITE)]
    return Grade(
        positions=len(losses),
        decisive=int(decisive.sum()),
        accuracy=float(right[decisive].mean()) if decisive.any() else 1.0,
        discs_lost=float(losses.mean()),
        worst_as_black=cases[0],
        worst_as_white=cases[1],
        mistakes=tuple(_mistake(game, graded, row) for row in costliest),
    )


def _mistake(game: Game, graded: GradedMoves, row: int) -> Mistake:
    record, values = Record(game, graded.history[row]), graded.values[row]
    margins = {name: int(margin) for name, margin in values_by_square(game, values).items()}
    move, best = (square_name(game, int(each)) for each in (graded.moves[row], values.argmax()))
    lost = margins[best] - margins[move]
    return Mistake(record.board_line(), record.transcript(), move, best, lost, margins)


def _solved(
    game: Game, player: Player, sample: int, empties: int, seed: int, source: str
) -> truth.Solved:
    require_range("--seed", seed, 0, MAX_SEED)
    if source not in SOURCES:
        raise FlipqError(f"--source must be {' or '.join(SOURCES)}, not {source!r}.")
    if game.is_small:
        if source == "own":
            raise FlipqError(f"{game} is graded on every position, so it takes no --source.")
        return truth.whole_game(game)
    require_range("--positions", sample, 1, MAX_SAMPLE)
    require_range(f"--empties on {game}", empties, 2, truth.max_graded_empties(game))
    if source == "own":
        return truth.own_endgames(game, player, sample, empties, seed)
    return truth.random_endgames(game, sample, empties, seed)


def _worst_case(game: Game, policy: Ints, colour: int) -> WorstCase:
    """Walk every sequence of the opponent's moves, while the player answers with its policy."""
    tree = levels(game)
    policies = np.split(policy, np.cumsum([len(level.positions) for level in tree]))
    # The player's margin from each position one level down, if it or its opponent is to move.
    mine: Floats = np.zeros(0)
    theirs = mine
    # For each level, the edges chosen: True for the player's turn, False for the opponent's.
    choices: list[dict[bool, Ints]] = []
    for level, moves in reversed(list(zip(tree, policies, strict=False))):
        signs, margins = level.step.signs, level.step.margins.astype(np.float32)
        own, other = level.child_values(mine), level.child_values(theirs)
        after_mine = margins + np.where(signs > 0, own, other)
        after_theirs = -margins + np.where(signs > 0, other, own)
        played = np.flatnonzero(level.moves == moves[level.parents])
        hardest = np.lexsort((after_theirs, level.parents))[level.firsts]
        mine, theirs = after_mine[played], after_theirs[hardest]
        choices.insert(0, {True: played, False: hardest})

    record, position = Record(game), 0
    while record.turn:
        ply = len(record.moves)
        edge = choices[ply][record.turn == colour][position]
        record.play(int(tree[ply].moves[edge]))
        position = tree[ply].children[edge]
    return WorstCase(colour * record.margin(), record.transcript())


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


def _hold(game: Game, player: Player, count: int, empties: int, seed: int) -> Hold:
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


log = logging.getLogger(__name__)


def grade(
    player: Entrant,
    *,
    game: GameName | None = None,
    board: int | None = None,
    positions: int = 1000,
    empties: int = 12,
    source: str = "random",
    seed: int | None = 0,
    worst: int | None = None,
    save: str | Path | None = None,
    figure: str | Path | None = None,
) -> Grade:
    """Grade a player against the exact solver: on a whole small game, or on sampled endgames.

    These come from random play, or with `source="own"` from the player's games against itself.
    The result has the `worst` costliest `mistakes`. `save` writes them, and `figure` draws them.
    """
    chosen = common_game([player], game, board)
    worst = None if worst is None else whole("--worst", worst)
    save, figure = (None if file is None else Path(file).expanduser() for file in (save, figure))
    numbers = whole("--positions", positions), whole("--empties", empties), chosen_seed(seed)
    with opened([player], chosen) as (ready,):
        return explained_grade(chosen, ready, *numbers, source, worst, save, figure)


def hold(
    player: Entrant,
    *,
    game: GameName | None = None,
    board: int | None = None,
    positions: int = 1000,
    empties: int = 12,
    seed: int | None = 0,
) -> Hold:
    """The share of won or drawn random openings that a player holds against `perfect`."""
    chosen = common_game([player], game, board)
    numbers = whole("--positions", positions), whole("--empties", empties), chosen_seed(seed)
    with opened([player], chosen) as (ready,):
        return _hold(chosen, ready, *numbers)
