"""The contract of every game, and the built-in games' rules and published counts."""

import numpy as np
import plain
import pytest
from helpers import (
    CONNECT_FOUR,
    FORCED_PASS,
    PERFECT_4,
    PERFECT_6,
    PERFECT_8,
    WIPE_OUT,
    positions_throughout,
)

from flipq.rl import FlipqError, Game
from flipq.rl.games import GAMES, Symmetry, TicTacToe, make_game, tree
from flipq.rl.games.base import distinct, swap
from flipq.rl.games.boards import BLACK, WHITE, random_games
from flipq.rl.games.symmetry import random_symmetries, transform, transform_moves
from flipq.rl.games.tree import levels, perft
from flipq.rl.records.transcript import parse_game

EVERY_GAME = [make_game(name, size) for name, kind in GAMES.items() for size in kind.sizes]
PERFT = {
    4: [4, 12, 44, 128, 424, 1256, 3624, 9116, 20044, 36540, 50704, 57436, 59564, 59980, 60060],
    6: [4, 12, 56, 244, 1364, 7604, 47740, 308716, 2114912, 14976792, 108820292],
    8: [4, 12, 56, 244, 1396, 8200, 55092, 390216, 3005288, 24571284, 212258800],
}


@pytest.mark.parametrize("game", EVERY_GAME, ids=str)
class TestContract:
    def test_a_move_fills_one_square_and_its_sign_says_who_is_next(self, game):
        positions = positions_throughout(game, 20)
        before = positions.copy()
        parents, moves, step = game.expand(positions)
        assert (positions == before).all()
        assert (np.column_stack([parents, moves]) == np.argwhere(game.legal(positions))).all()
        assert (game.empties(step.positions) == game.empties(positions)[parents] - 1).all()
        owner = np.where(step.signs > 0, step.positions[:, 0], step.positions[:, 1])
        assert (owner & game.bits[moves]).all()
        assert (game.legal(step.positions).any(axis=1) == (step.signs != 0)).all()
        assert not game.legal(swap(step.positions[step.signs > 0])).any()

    def test_only_the_end_has_a_margin_and_it_is_the_movers(self, game):
        step = game.expand(positions_throughout(game, 20))[2]
        over = step.signs == 0
        assert over.any()
        assert not step.margins[~over].any()
        assert (step.margins[over] == -game.final_margins(step.positions[over])).all()
        assert np.abs(step.margins).max() <= game.max_margin

    def test_mirroring_a_board_and_its_move_mirrors_the_result(self, game):
        positions = positions_throughout(game, 10)
        parents, moves, step = game.expand(positions)
        symmetries = np.arange(len(moves)) % 8
        mirrored = game.step(
            transform(game, positions[parents], symmetries),
            transform_moves(game, moves, symmetries),
        )
        assert (mirrored.positions == transform(game, step.positions, symmetries)).all()
        assert (mirrored.margins == step.margins).all()
        assert (
            len(
                set(
                    zip(
                        *(transform_moves(game, np.full(8, m), np.arange(8)) for m in (0, 1)),
                        strict=True,
                    )
                )
            )
            == 8
        )

    def test_planes_are_both_sides_discs_and_moves(self, game):
        positions = positions_throughout(game, 3)
        planes = game.planes(positions).reshape(len(positions), 4, -1)
        assert (
            planes[:, 0] - planes[:, 1] == [plain.board_of(p, game.size) for p in positions]
        ).all()
        assert (planes[:, 2] == game.legal(positions)).all()
        assert (planes[:, 3] == game.legal(swap(positions))).all()

    def test_random_moves_are_uniform_over_the_legal_ones(self, game):
        positions = positions_throughout(game, 5)
        widest = positions[[game.legal(positions).sum(axis=1).argmax()]]
        legal = game.legal(widest)[0]
        moves = game.random_moves(widest.repeat(40_000, axis=0), np.random.default_rng(0))
        assert np.bincount(moves, minlength=game.squares) / 40_000 == pytest.approx(
            legal / legal.sum(), abs=0.008
        )
        assert legal[moves].all()

    def test_an_occupied_square_is_refused(self, game):
        boards = random_games(game, 1, 1, np.random.default_rng(0))
        with pytest.raises(ValueError, match="illegal"):
            game.step(boards.positions, boards.history[:, 0].astype(np.int64))

    def test_an_empty_batch_works(self, game):
        assert game.planes(game.expand(game.start(0))[2].positions).shape == (
            0,
            4,
            game.size,
            game.size,
        )


@pytest.mark.parametrize("size", [4, 6, 8])
def test_othello_agrees_with_the_plain_rules(size):
    game = make_game("othello", size)
    positions = positions_throughout(game, 400 // game.squares)
    boards = [plain.board_of(position, size) for position in positions]
    assert [np.flatnonzero(row).tolist() for row in game.legal(positions)] == list(
        map(plain.moves, boards)
    )
    parents, moves, step = game.expand(positions)
    flip_counts = game.flip_counts(positions)
    for parent, move, after, sign, margin in zip(parents, moves, *step, strict=True):
        board = plain.play(boards[parent], move)
        if plain.moves(board):
            expected = board, -1, 0
        elif plain.moves(plain.turned(board)):
            expected = plain.turned(board), 1, 0
        else:
            expected = board, 0, -plain.margin(board)
        assert (plain.board_of(after, size), sign, margin) == expected
        assert flip_counts[parent, move] == len(plain.flipped(boards[parent], move))
    assert set(step.signs) == {-1, 0, 1}


@pytest.mark.parametrize("size", PERFT)
def test_perft_gives_the_published_counts(size):
    game = make_game("othello", size)
    assert [perft(game, depth + 1) for depth in range(len(PERFT[size]))] == PERFT[size]


@pytest.mark.parametrize(
    ("size", "moves", "discs", "margin"),
    [
        (8, WIPE_OUT, (13, 0), 64),
        (4, PERFECT_4, (3, 11), -10),
        (6, PERFECT_6, (16, 20), -4),
        (8, PERFECT_8, (32, 32), 0),
    ],
)
def test_known_games_end_as_published(size, moves, discs, margin):
    record = parse_game(make_game("othello", size), moves)
    assert (record.turn, record.discs(), record.margin()) == (0, discs, margin)


def test_a_forced_pass_is_skipped():
    record = parse_game(make_game(), FORCED_PASS)
    assert record.turns == [BLACK, WHITE] * 4 + [WHITE]
    assert record.passed


def test_4x4_has_its_published_number_of_positions():
    assert sum(len(level.positions) for level in levels(make_game("othello", 4))) == 45_387


def test_tic_tac_toe_has_its_published_games_and_a_win_on_the_last_square_is_no_draw():
    game = make_game("tictactoe")
    positions, results, seen = game.start(1), [], 1
    for ply in range(9):
        step = game.expand(positions)[2]
        results.append(step.margins[step.signs == 0] * (-1) ** ply)
        positions, seen = step.positions[step.signs != 0], seen + len(distinct(step.positions)[0])
    assert np.bincount(np.concatenate(results) + 1).tolist() == [77_904, 46_080, 131_184]
    assert seen == 5478


class Plain(Game):
    """Tic-tac-toe's rules, and no declarations."""

    start, legal_bits, step = TicTacToe.start, TicTacToe.legal_bits, TicTacToe.step
    final_margins = TicTacToe.final_margins


def test_a_new_game_inherits_no_board_and_no_symmetry():
    with pytest.raises(FlipqError, match="must declare its boards"):
        make_game(Plain)
    game = make_game(type("Five", (Plain,), {"sizes": (5,)}))
    assert (str(game), game.symmetries) == ("5x5 Five", ())
    assert not random_symmetries(game, 100, np.random.default_rng(0)).any()


def test_a_board_that_is_not_square_mirrors_but_does_not_turn():
    declared = {"sizes": (4,), "height": 2, "symmetries": (Symmetry.LEFT_RIGHT,)}
    game, mirror = make_game(type("Wide", (Plain,), declared)), np.array([Symmetry.LEFT_RIGHT])
    assert transform_moves(game, np.array([4]), mirror) == 7  # a2 to d2
    assert transform(game, game.bits[None, [0, 5]], mirror).tolist() == [[1 << 3, 1 << 10]]
    with pytest.raises(FlipqError, match="only a square board"):
        make_game(type("Turned", (Plain,), declared | {"symmetries": (Symmetry.DIAGONAL,)}))


@pytest.mark.parametrize("game", EVERY_GAME, ids=str)
def test_one_position_is_taken_as_a_batch_of_one(game):
    batch = game.start(1)
    move = game.random_moves(batch[0], np.random.default_rng(0))
    for method in (game.legal, game.planes, game.empties):
        assert (method(batch[0]) == method(batch)).all()
    assert (game.step(batch[0], move[0]).positions == game.step(batch, move).positions).all()
    assert len(game.expand(batch[0])[1]) == game.legal(batch).sum()
    with pytest.raises(FlipqError, match="shape"):
        game.legal(np.zeros((8, 8)))


def test_connect_four_has_the_published_numbers_of_positions(flipq):
    game = make_game(CONNECT_FOUR)
    counts = [tree.count_positions(game, moves) for moves in range(1, 8)]
    assert counts == [7, 49, 238, 1120, 4263, 16_422, 54_859]
    ran = flipq("perft", "--game", CONNECT_FOUR, "--depth", 8, "--distinct")
    assert ran.out.split()[-1] == "184275"
    assert tree.perft(game, 7) == 7**7 - 7  # a column holds six
