"""The exact solver, against plain minimax and published scores."""

import numpy as np
import plain
import pytest
from helpers import PERFECT_6, ROOT, positions_after, positions_throughout

from flipq.rl import FlipqError, Turn, load_player, make_game, match
from flipq.rl.games.base import swap
from flipq.rl.players.perfect import Solver, perfect
from flipq.rl.records.files import read_game, read_positions
from flipq.rl.search.deepening import compiled_weights

FFORUM = ROOT.parent / "shared" / "positions"


def guided(size):
    q = load_player("pretrained", board=size).q
    solver = Solver(q.game)
    solver.guide_by(q, compiled_weights(q))
    return solver


@pytest.mark.parametrize(
    ("size", "empties", "count"), [(4, 9, 8), (6, 8, 4), (8, 8, 3), (8, 3, 30), (6, 2, 60)]
)
def test_the_solver_gives_plain_exact_values(size, empties, count):
    game, solver = make_game("othello", size), load_player("perfect", board=size)
    positions = positions_after(game, game.squares - 4 - empties, count)
    values = solver.values(positions)
    for row, board in enumerate(plain.board_of(position, size) for position in positions):
        moves = plain.moves(board)
        expected = [-plain.exact(plain.play(board, move)) for move in moves]
        assert values[row, moves].tolist() == expected
    assert (solver.choose(Turn(game, positions, None)) == values.argmax(axis=1)).all()


def test_4x4_is_lost_by_ten_and_tic_tac_toe_is_drawn():
    for game, value in [(make_game("othello", 4), -10), (make_game("tictactoe"), 0)]:
        assert perfect(game).values(game.start(1)).max() == value


@pytest.mark.parametrize("size", [4, 6, 8])
def test_the_rules_in_four_directions_are_the_games(size):
    import numba

    from flipq.rl.search.directions import flips, legal_moves

    rules = numba.njit(lambda a, b, board, bit: (legal_moves(a, b, board), flips(a, b, bit)))
    game = make_game("othello", size)
    positions = positions_throughout(game, 12)
    parents, moves, step = game.expand(positions)
    discs = np.where(step.signs > 0, step.positions[:, 0], step.positions[:, 1])
    legal = game.legal_bits(positions)
    for parent, move, after in zip(parents, moves, discs, strict=True):
        mover, opponent = positions[parent]
        found = rules(mover, opponent, game.mask, move // size * 8 + move % size)
        assert found == (legal[parent], after & opponent)


@pytest.mark.parametrize("size", [6, 8])
def test_a_guide_changes_neither_score_nor_move(size):
    game = make_game("othello", size)
    positions = positions_after(game, game.squares - 4 - 16, 12)
    scores, moves = guided(size).best(positions)
    values = Solver(game).values(positions)
    assert scores.tolist() == values.max(axis=1).tolist()
    assert moves.tolist() == values.argmax(axis=1).tolist()
    assert (guided(size).scores(swap(positions)) == Solver(game).scores(swap(positions))).all()


def test_every_position_of_feinsteins_6x6_game_from_24_empties_is_white_by_four():
    game = make_game("othello", 6)
    record = read_game(PERFECT_6, [game]).record
    scores = guided(6).scores(np.vstack(record.positions[8:-1]))
    assert (scores * record.turns[8:-1] == -4).all()


@pytest.mark.slow
@pytest.mark.skipif(not FFORUM.exists(), reason="the FForum positions are not in ../shared")
def test_the_solver_gives_the_published_score_of_every_move():
    game, solver, checked = make_game(), guided(8), 0
    for line in "".join(path.read_text() for path in sorted(FFORUM.glob("*.obf"))).splitlines():
        position = read_positions(line, [game])[0].position
        published = [part.strip().split(":") for part in line.split(";")[1:-1]]
        if game.empties(position)[0] <= 16:
            values = solver.values(position)[0].reshape(8, 8)
            for square, score in published:
                assert values[int(square[1]) - 1, "ABCDEFGH".index(square[0])] == int(score)
        elif game.empties(position)[0] <= 20:
            assert solver.scores(position)[0] == int(published[0][1])
        checked += game.empties(position)[0] <= 20
    assert checked >= 30


def test_the_best_line_ends_with_the_score():
    game, solver = make_game(), guided(8)
    positions = positions_after(game, 45, 6)
    for position, advice in zip(positions, solver.advice_on(positions), strict=True):
        sign, position = 1, position[None]
        for move in advice.line:
            step = game.step(position, np.array([move]))
            margin, sign, position = sign * step.margins[0], sign * step.signs[0], step.positions
        assert (sign, margin, advice.exact) == (0, advice.discs.max(), True)


def test_othello_with_other_rules_is_not_given_to_the_kernels():
    class Fewest(type(make_game())):
        def final_margins(self, positions):
            return -super().final_margins(positions)

    def fewest(board):
        if options := plain.moves(board):
            return max(-fewest(plain.play(board, move)) for move in options)
        return (
            -fewest(plain.turned(board))
            if plain.moves(plain.turned(board))
            else -plain.margin(board)
        )

    positions = positions_after(make_game("othello", 4), 6, 5)
    expected = [fewest(plain.board_of(position, 4)) for position in positions]
    assert perfect(Fewest(4)).values(positions).max(axis=1).tolist() == expected


def test_the_solver_refuses_too_many_empties():
    with pytest.raises(FlipqError, match="at most 26 empty"):
        match("perfect", "random")
