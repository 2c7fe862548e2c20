"""Grading a player against the exact solver. Nothing here is ever shown to a learner.

`grade` compares single moves with the solver's. `hold` plays whole endings against it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..games import BLACK, RESIGN, WHITE, Boards, Game, GameName, has_compiled_rules, levels
from ..players.base import Player, Turn
from ..players.perfect import max_empties
from ..records import Entry, Record
from ..records.files import check_destination, save_games
from ..records.notation import square_name, square_names, values_by_square
from ..records.transcript import parse_game
from ..roster import Entrant, common_game, files_of, guided_solver, opened
from ..support import Ints, ShownAsText
from ..support.errors import FlipqError, checked_number, require_range, whole
from . import truth
from .match import checked_seed, distinct_openings
from .playing import Side, play_out, progress_job
from .statistics import wilson
from .truth import GradedMoves, Mistake, plies_until, solve_all

MAX_SAMPLE = 100_000
MAX_EMPTIES = {6: 22, 8: 18}  # of a grade, by Othello's board
MAX_PLAIN_EMPTIES = 12  # in other games, which have no compiled solver
USUAL_WORST, MOST_LISTED = 8, 20  # positions
SOURCES = {"random": "random play", "own": "its own games"}  # whose games the endgames come from


@dataclass(frozen=True)
class WorstCase:
    margin: int  # the graded player's
    transcript: str


@dataclass(frozen=True)
class Grade(ShownAsText):
    positions: int
    decisive: int  # positions in which the choice of move changes who wins
    accuracy: float  # the share of those played right
    discs_lost: float  # the mean margin given away by a move
    worst_as_black: WorstCase | None = None
    worst_as_white: WorstCase | None = None
    mistakes: tuple[Mistake, ...] = ()  # the costliest, if they were asked for

    def text(self, worst: int = 0) -> str:
        """`worst` is how many mistakes were asked for."""
        lines = [
            f"Right in {self.accuracy:.2%} of the {self.decisive:,} decisive positions",
            f"Margin lost a move: {self.discs_lost:.4f}",
        ]
        for colour, case in [("Black", self.worst_as_black), ("White", self.worst_as_white)]:
            if case:
                line = f"{case.margin:+} ({case.transcript})"
                lines.append(f"Worst margin as {colour}, over every line: {line}")
        lines += [f"  {mistake.board}; {mistake}" for mistake in self.mistakes[:MOST_LISTED]]
        if len(self.mistakes) > MOST_LISTED:
            lines.append(f"These are the first {MOST_LISTED}. --save and --json give all of them.")
        if len(self.mistakes) < worst:
            some = f"only {len(self.mistakes):,}" if self.mistakes else "none"
            lines.append(f"It loses discs in {some} of these positions.")
        return "\n".join(lines)


@dataclass(frozen=True)
class Hold(ShownAsText):
    won: int  # openings that are won for one side, which the player takes
    won_held: int  # of those, how many it wins
    drawn: int  # openings that are drawn, in which the player takes the side to move
    drawn_held: int
    share: float  # held, of all
    ci95: tuple[float, float]
    discs_lost: float  # mean per game: the margin under perfect play, minus the player's margin
    empties: int
    seed: int

    def text(self) -> str:
        low, high = self.ci95
        return (
            f"Held {self.share:.1%} against perfect (95% interval {low:.1%} to {high:.1%})\n"
            f"  won {self.won_held:,} of the {self.won:,} that were won\n"
            f"  drew {self.drawn_held:,} of the {self.drawn:,} that were drawn\n"
            f"Margin lost a game: {self.discs_lost:.2f}"
        )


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
    overwrite: bool = False,
) -> Grade:
    """Grade a player against the exact solver: on a whole small game, or on sampled endgames.

    These come from random play, or with `source="own"` from the player's games against itself.
    The result has the `worst` costliest `mistakes`. `save` writes them, and `figure` draws them.
    """
    chosen, seed = common_game([player], game, board), checked_seed(seed)
    count, empties = _checked_sample(chosen, positions, empties, source)
    save, figure = (None if file is None else Path(file).expanduser() for file in (save, figure))
    worst = (USUAL_WORST if save or figure else 0) if worst is None else worst
    worst = checked_number("--worst", worst, 1 if save else 0, MAX_SAMPLE)
    if save:
        check_destination(save, overwrite, [figure, *files_of(player)])
    if figure:
        from ..support.figures import check_figure  # matplotlib is slow to load
        from .mistakes import draw_mistakes

        check_figure(figure, overwrite)

    with opened([player], chosen) as (ready,):
        graded = _graded_moves(chosen, ready, count, empties, seed, source)
        result = _summed_up(chosen, graded, worst)
        if save:  # each is a position with no moves, and has what was played there as its title
            boards = [Entry(parse_game(chosen, m.board), title=str(m)) for m in result.mistakes]
            save_games(save, boards)
        if figure:
            later = () if chosen.is_small else range(empties - 1, 1, -1)
            stages = [_graded_moves(chosen, ready, count, n, seed, source) for n in later]
            which = f"up to {count:,} positions a stage from {SOURCES[source]}, seed {seed}"
            which = "every position" if chosen.is_small else which
            title = f"{ready.name} on {chosen} against the solver: {which}"
            drawn = draw_mistakes(chosen, title, [graded, *stages], result.mistakes)
            drawn.save(figure, overwrite=overwrite)
    return result


def hold(
    player: Entrant,
    *,
    game: GameName | None = None,
    board: int | None = None,
    positions: int = 1000,
    empties: int = 12,
    seed: int | None = 0,
) -> Hold:
    """The share of won or drawn random openings that a player holds against `perfect`.

    Each opening is solved, and the player takes the better side.
    """
    chosen, seed = common_game([player], game, board), checked_seed(seed)
    limit = max_empties(chosen) if has_compiled_rules(chosen) else MAX_PLAIN_EMPTIES
    empties = checked_number("--empties", empties, 1, min(limit, plies_until(chosen, 0)))
    count = checked_number("--positions", positions, 1, MAX_SAMPLE)

    with opened([player], chosen) as (ready,), guided_solver(chosen) as perfect:
        rng, perfect.name = np.random.default_rng(seed), "perfect"
        openings = distinct_openings(chosen, count, plies_until(chosen, empties), rng)
        boards = Boards.after(chosen, openings)
        scores = solve_all(chosen, boards.positions, lambda solver, p: solver.best_move_values(p))
        seats = np.where(scores < 0, -boards.turns, boards.turns)
        with Side(ready) as side, Side(perfect) as opponent:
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


def _checked_sample(game: Game, positions: int, empties: int, source: str) -> tuple[int, int]:
    if source not in SOURCES:
        raise FlipqError(f"--source must be {' or '.join(SOURCES)}, not {source!r}.")
    positions, empties = whole("--positions", positions), whole("--empties", empties)
    if not game.is_small:
        limit = MAX_EMPTIES[game.size] if has_compiled_rules(game) else MAX_PLAIN_EMPTIES
        require_range("--positions", positions, 1, MAX_SAMPLE)
        require_range(f"--empties on {game}", empties, 2, limit)
    elif source == "own":
        raise FlipqError(f"{game} is graded on every position, so it takes no --source.")
    return positions, empties


def _graded_moves(
    game: Game, player: Player, count: int, empties: int, seed: int, source: str
) -> GradedMoves:
    if player.is_human:
        raise FlipqError("human plays one game at a time. Use `flipq play` or `flipq match`.")
    if game.is_small:
        positions, history, values = truth.whole_game(game)
    elif source == "own":
        positions, history, values = truth.own_endgames(game, player, count, empties, seed)
    else:
        positions, history, values = truth.random_endgames(game, count, empties, seed)
    with Side(player) as side, progress_job("Grading", len(positions)) as job:
        moves = side.moves(Turn(game, positions.copy(), np.random.default_rng(seed), history), job)
    if (moves == RESIGN).any():
        raise FlipqError(f"{player.name} resigned, and a grade needs a move in every position.")
    return GradedMoves(positions, history, values, moves)


def _summed_up(game: Game, graded: GradedMoves, worst: int) -> Grade:
    """The grade, with the `worst` costliest moves, or fewer if the others lose nothing."""
    values, losses = graded.values, graded.losses
    best, lowest = values.max(axis=1), np.where(values > -np.inf, values, np.inf).min(axis=1)
    decisive, right = np.sign(best) != np.sign(lowest), np.sign(best - losses) == np.sign(best)
    costliest = np.argsort(-losses, kind="stable")[: min(worst, np.count_nonzero(losses))]
    return Grade(
        positions=len(losses),
        decisive=int(decisive.sum()),
        accuracy=float(right[decisive].mean()) if decisive.any() else 1.0,
        discs_lost=float(losses.mean()),
        worst_as_black=_worst_case(game, graded.moves, BLACK) if game.is_small else None,
        worst_as_white=_worst_case(game, graded.moves, WHITE) if game.is_small else None,
        mistakes=tuple(_mistake(game, graded, row) for row in costliest),
    )


def _mistake(game: Game, graded: GradedMoves, row: int) -> Mistake:
    record, values = Record(game, graded.history[row]), graded.values[row]
    margins = {name: int(margin) for name, margin in values_by_square(game, values).items()}
    move, best = (square_name(game, int(each)) for each in (graded.moves[row], values.argmax()))
    lost = margins[best] - margins[move]
    return Mistake(record.board_line(), record.transcript(), move, best, lost, margins)


def _worst_case(game: Game, policy: Ints, colour: int) -> WorstCase:
    """Walk every sequence of the opponent's moves, while the player answers with its policy."""
    tree = levels(game)
    policies = np.split(policy, np.cumsum([len(level.positions) for level in tree]))
    bounds = [np.append(level.firsts, len(level.moves)) for level in tree]

    def endings(position: int, turn: int, line: list[int]) -> Iterator[tuple[int, list[int]]]:
        """(the player's margin, the moves) for each way in which this line can end."""
        ply, level = len(line), tree[len(line)]
        for edge in range(*bounds[ply][position : position + 2]):
            move, sign = int(level.moves[edge]), int(level.step.signs[edge])
            if turn == colour and move != policies[ply][position]:
                continue
            if sign:
                yield from endings(level.children[edge], turn * sign, [*line, move])
            else:
                yield int(level.step.margins[edge]) * turn * colour, [*line, move]

    margin, line = min(endings(0, BLACK, []))
    return WorstCase(margin, square_names(game, line))
