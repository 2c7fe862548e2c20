import os
import signal
import threading

import numpy as np
import plain
import pytest
from support import QUIET, ROOT, positions_after, positions_throughout, posix_only

from flipq.rl import FlipqError, Turn, load_player, make_game, match, train
from flipq.rl.records.obf import parse_problems

FFORUM = ROOT.parent / "shared" / "positions"


def choices(player, game, positions):
    return player.choose(Turn(game, positions, np.random.default_rng(0))).tolist()


@pytest.mark.parametrize(
    ("name", "estimate"),
    [("minimax", plain.discs_estimate), ("positional", plain.positional_estimate)],
)
@pytest.mark.parametrize(("size", "depth", "each"), [(4, 5, 3), (4, 1, 8), (6, 3, 1), (8, 2, 1)])
def test_alpha_beta_gives_plain_minimax_values_through_passes(name, estimate, size, depth, each):
    game, player = make_game("othello", size), load_player(f"{name}:{depth}", board=size)
    many = positions_throughout(game, 30)
    parents, _, step = game.expand(many)
    before_a_pass = many[parents[step.signs > 0]][:8]
    positions = np.vstack([positions_throughout(game, each)[:: size // 4], before_a_pass])
    expected = np.full((len(positions), game.squares), -np.inf)
    for row, board in enumerate(plain.board_of(position, size) for position in positions):
        for move in plain.moves(board):
            expected[row, move] = -plain.minimax(plain.play(board, move), depth - 1, estimate)
    assert len(before_a_pass)
    assert (player.values(positions) == expected).all()
    assert choices(player, game, positions) == expected.argmax(axis=1).tolist()


def test_naive_takes_the_first_move_and_greedy_the_first_that_flips_most():
    game = make_game()
    positions = positions_throughout(game, 2)
    boards = [plain.board_of(position, 8) for position in positions]
    assert choices(load_player("naive"), game, positions) == [
        plain.moves(board)[0] for board in boards
    ]
    most = [max(plain.moves(b), key=lambda move, b=b: len(plain.flipped(b, move))) for b in boards]
    assert choices(load_player("greedy"), game, positions) == most


@pytest.mark.parametrize(
    ("size", "empties", "count"), [(4, 9, 8), (6, 8, 4), (8, 8, 3), (8, 3, 30)]
)
def test_the_solver_gives_plain_exact_values(size, empties, count):
    game, solver = make_game("othello", size), load_player("perfect", board=size)
    positions = positions_after(game, game.squares - 4 - empties, count)
    values = solver.values(positions)
    for row, board in enumerate(plain.board_of(position, size) for position in positions):
        moves = plain.moves(board)
        assert values[row, moves].tolist() == [
            -plain.exact(plain.play(board, move)) for move in moves
        ]
    assert choices(solver, game, positions) == values.argmax(axis=1).tolist()


def test_4x4_is_lost_by_ten_and_tic_tac_toe_is_drawn():
    for game, value in [(make_game("othello", 4), -10), (make_game("tictactoe"), 0)]:
        assert (
            load_player("perfect", game=game.name, board=game.size).values(game.start(1)).max()
            == value
        )


@pytest.mark.skipif(
    not FFORUM.exists(), reason="the FForum positions are not in ../shared/positions"
)
def test_the_solver_gives_the_published_score_of_every_move():
    game, solver, checked = make_game(), load_player("perfect"), 0
    for line in "".join(path.read_text() for path in sorted(FFORUM.glob("*.obf"))).splitlines():
        position = parse_problems([game], line)[0].position
        if game.empties(position)[0] <= 16:
            values = solver.values(position)[0].reshape(8, 8)
            for square, score in (part.strip().split(":") for part in line.split(";")[1:-1]):
                assert values[int(square[1]) - 1, "ABCDEFGH".index(square[0])] == int(score)
            checked += 1
    assert checked >= 20


def test_the_solver_refuses_too_many_empties():
    with pytest.raises(FlipqError, match="at most 26 empty"):
        match("perfect", "random")


@posix_only
@pytest.mark.parametrize(("name", "plies"), [("perfect", 35), ("positional:12", 25)])
def test_ctrl_c_stops_a_search_of_hours(name, plies):
    game, player = make_game(), load_player(name)
    player.values(positions_after(game, 56, 1))  # compiles
    threads = threading.active_count()
    timer = threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        player.values(positions_after(game, plies, 500))
    timer.join()
    assert threading.active_count() <= threads


def unpruned(q, positions, depth):
    if depth == 1 or not len(positions):
        return q.values(positions)
    parents, moves, step = q.game.expand(positions)
    values, going = q.rewards(step.margins), step.signs != 0
    values[going] = step.signs[going] * unpruned(q, step.positions[going], depth - 1).max(axis=1)
    return q.game.by_move(len(positions), parents, moves, values)


@pytest.mark.parametrize(
    "flags",
    [
        {"model": "pattern"},
        {"model": "mlp"},
        {"model": "conv"},
        {"recipe": "textbook"},
        {"agent": "tabular"},
    ],
    ids=str,
)
def test_pruned_search_gives_the_unpruned_values(flags, tmp_path):
    run = train(tmp_path, board=4, games=600, **flags, **QUIET)
    q = load_player(run).q
    positions = positions_throughout(q.game, 4)
    assert (q.game.expand(positions)[2].signs > 0).any()
    for depth in range(1, 7):
        search = load_player(f"search:{depth}:{run}")
        search.solve_from = 0
        expected = unpruned(q, positions, depth)
        assert search.values(positions) == pytest.approx(expected, abs=5e-4)
        chosen = expected[np.arange(len(positions)), choices(search, q.game, positions)]
        assert chosen == pytest.approx(expected.max(axis=1), abs=5e-4)


def test_pruned_search_gives_the_unpruned_values_on_8x8():
    q, search = load_player("pretrained").q, load_player("search:4:pretrained")
    positions = positions_after(q.game, 30, 4)
    assert search.values(positions) == pytest.approx(unpruned(q, positions, 4), abs=5e-4)


def test_search_hands_over_to_the_solver_and_says_that_it_searches():
    game, search = make_game(), load_player("search:3:pretrained")
    positions = positions_after(game, 50, 40)
    assert choices(search, game, positions) == choices(load_player("perfect"), game, positions)
    assert match(search, "random", games=2).uses_search
    assert not match("pretrained", "random", games=2).uses_search
