"""Search on learned values, against a search that prunes nothing."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from helpers import QUIET, positions_after, positions_throughout

from flipq.models.lines import shapes
from flipq.models.pattern import PatternNetwork
from flipq.rl import Turn, jobs, load_player, make_game, match, train
from flipq.rl.players.learned import Search
from flipq.rl.search.clock import SearchClock
from flipq.rl.search.discs import in_discs
from flipq.rl.values.qnetwork import QNetwork

ROUNDING = 1e-3  # of the 16-bit table


@pytest.fixture(scope="module")
def shipped():
    return load_player("pretrained").q


@pytest.fixture
def clock_of_nodes(monkeypatch):
    """Time passes only as a search visits nodes, so that no test depends on the machine."""
    monkeypatch.setattr(SearchClock, "now", lambda clock: clock.nodes * 4e-7)


def choices(player, positions):
    return player.choose(Turn(player.game, positions, np.random.default_rng(0)))


def unpruned(q, positions, depth):
    if depth == 1 or not len(positions):
        return q.values(positions)
    parents, moves, step = q.game.expand(positions)
    values, going = q.rewards(step.margins), step.signs != 0
    later = unpruned(q, step.positions[going], depth - 1).max(axis=1)
    values[going] = q.gamma * step.signs[going] * later
    return q.game.by_move(len(positions), parents, moves, values)


def assert_exact(q, positions, depth):
    search, expected = Search(q, depth, solve_from=0), unpruned(q, positions, depth)
    assert search.values(positions) == pytest.approx(expected, abs=ROUNDING)
    chosen = expected[np.arange(len(positions)), choices(search, positions)]
    assert chosen == pytest.approx(expected.max(axis=1), abs=ROUNDING)
    return search


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "compiled"),
    [
        ({"model": "pattern"}, True),
        ({"model": "pattern", "gamma": 0.8}, True),
        ({"recipe": "textbook", "model": "mlp"}, False),
        ({"agent": "tabular", "gamma": 0.8}, False),
        ({"agent": "tabular", "game": "tictactoe", "board": 3}, False),
    ],
    ids=str,
)
def test_pruning_changes_no_value_through_passes_and_discounts(flags, compiled, tmp_path):
    q = load_player(train(tmp_path, games=600, **{"board": 4} | flags, **QUIET)).q
    positions = positions_throughout(q.game, 4)
    assert q.game.name != "othello" or (q.game.expand(positions)[2].signs > 0).any()
    assert q.gamma == flags.get("gamma", q.gamma)
    for depth in range(1, 7):
        assert assert_exact(q, positions, depth).is_compiled == compiled


@pytest.mark.parametrize(("size", "plies", "depth"), [(8, 30, 4), (8, 52, 6), (6, 14, 5)])
def test_pruning_changes_no_value_of_the_shipped_players(size, plies, depth):
    q = load_player("pretrained", board=size).q
    assert assert_exact(q, positions_after(q.game, plies, 6), depth).is_compiled


@pytest.mark.parametrize(("plies", "fewest_ties"), [(44, 1), (56, 20)])
def test_the_compiled_search_breaks_ties_as_the_general_one_does(
    plies, fewest_ties, shipped, monkeypatch
):
    """Moves tie where they lead to one position, or to the end of the game with one margin."""
    positions = positions_after(shipped.game, plies, 60 if plies < 50 else 400)
    compiled = Search(shipped, 3 if plies < 50 else 4, solve_from=0)
    monkeypatch.setattr("flipq.rl.players.learned.compiled_weights", lambda q: None)
    general = Search(shipped, compiled.depth, solve_from=0)
    best_two = np.sort(general.values(positions))[:, -2:]
    gaps = best_two[:, 1] - best_two[:, 0]
    assert (gaps == 0).sum() >= fewest_ties
    clear = (gaps == 0) | (gaps > ROUNDING)
    assert (choices(compiled, positions) == choices(general, positions))[clear].all()


def own_pattern(width, **architecture):
    spec = load_player("pretrained", board=6).q.spec
    q = QNetwork(make_game("othello", 6), spec.replaced(width=width, architecture=architecture))
    q.network.table.data.normal_(0, 0.05, generator=torch.Generator().manual_seed(0))
    return q


def test_any_width_lines_and_head_are_compiled():
    q = own_pattern(40, lines=list(shapes(6)) * 2, hidden=48, phases=3)
    assert len(q.network.offsets) > 32
    assert assert_exact(q, positions_after(q.game, 12, 6), 3).is_compiled


def test_search_follows_an_edit_to_the_network_and_says_that_it_is_slower(monkeypatch, caplog):
    forward = PatternNetwork.forward
    monkeypatch.setattr(PatternNetwork, "forward", lambda self, planes: forward(self, planes) / 2)
    q = load_player("pretrained", board=6).q
    caplog.clear()
    assert not assert_exact(q, positions_after(q.game, 12, 3), 3).is_compiled
    assert len(caplog.messages) == 1
    assert "general, slower path" in caplog.messages[0]


def test_search_hands_over_to_the_solver_and_says_that_it_searches():
    search = load_player("search:3:pretrained")
    positions = positions_after(search.game, 50, 40)
    assert (choices(search, positions) == choices(load_player("perfect"), positions)).all()
    assert match(search, "random", games=2).uses_search
    assert not match("pretrained", "random", games=2).uses_search


def test_the_line_leads_to_the_value(shipped):
    game, positions = shipped.game, positions_after(shipped.game, 24, 8)
    for position, advice in zip(positions, Search(shipped, 5).advice_on(positions), strict=True):
        sign, position = 1, position[None]
        for move in advice.line[:-1]:
            step = game.step(position, np.array([move]))
            sign, position = sign * step.signs[0], step.positions
        assert (advice.depth, len(advice.line), advice.exact) == (5, 5, False)
        last = sign * shipped.values(position)[0, advice.line[-1]]
        assert last == pytest.approx(advice.values.max(), abs=ROUNDING)


@pytest.mark.parametrize("plies", [24, 48])
def test_asking_about_one_move_gives_what_asking_about_all_does(shipped, plies):
    search, positions = Search(shipped, 4), positions_after(shipped.game, plies, 10)
    also = shipped.game.legal(positions).argmax(axis=1)
    both = zip(search.advice_on(positions), search.advice_on(positions, also), also, strict=True)
    for every, some, move in both:
        assert (some.discs[move], some.discs.max()) == (every.discs[move], every.discs.max())


def test_cuts_save_most_nodes_and_cost_little(shipped):
    positions = positions_after(shipped.game, 24, 24)
    exact, selective = Search(shipped, 7), Search(shipped, 7, selective=True)
    nodes, moves = {}, {}
    for search in (exact, selective):
        with search.searchers.borrow() as worker:
            before = worker.clock.nodes
        moves[search], nodes[search] = choices(search, positions), worker.clock.nodes - before
    values, rows = exact.values(positions), np.arange(len(positions))
    assert nodes[selective] < nodes[exact] / 3
    assert np.mean(values[rows, moves[exact]] - values[rows, moves[selective]]) < 0.01


def test_answers_depend_on_neither_earlier_searches_nor_threads(shipped):
    search, positions = Search(shipped, 8, selective=True), positions_after(shipped.game, 20, 16)
    alone = search.values(positions)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(search.twin().values, positions[::-1]))
    assert (np.vstack(together)[::-1] == alone).all()


def test_another_thread_can_stop_a_search(shipped):
    search, stop = Search(shipped, 14), threading.Event()
    threading.Timer(0.1, stop.set).start()
    with jobs.cancelled_by(stop), pytest.raises(jobs.Cancelled):
        search.values(positions_after(shipped.game, 20, 500))


@pytest.mark.usefixtures("clock_of_nodes")
def test_more_time_looks_deeper_and_solves_earlier_but_is_never_overrun(shipped):
    search, game = Search(shipped, seconds=1), shipped.game
    middle, ending = positions_after(game, 24, 1), positions_after(game, 43, 1)
    found = []
    for search.seconds in (0.002, 0.5):
        with search.searchers.borrow() as worker:
            started = worker.clock.now()
        choices(search, middle)
        assert 0.5 < (worker.clock.now() - started) / search.seconds < 1.05
        found.append((search.advice_on(middle)[0], search.advice_on(ending)[0]))
    (brief, unsolved), (long, solved) = found
    assert long.depth >= brief.depth + 4
    assert (unsolved.exact, solved.exact) == (False, True)
    assert (solved.discs == load_player("perfect").values(ending)[0]).all()
    assert not search.deterministic


@pytest.mark.slow
@pytest.mark.usefixtures("clock_of_nodes")
def test_a_timed_search_beats_the_values_that_it_stands_on():
    assert match("search:0.001s:pretrained", "pretrained", games=20, seed=3).score > 0.75


@pytest.mark.slow
def test_a_timed_search_of_a_table_plays_4x4_perfectly(trained):
    search = load_player(f"search:600s:{trained['tabular']}")
    search.solve_from = 0
    positions = positions_after(search.game, 2, 6)
    assert all(advice.exact for advice in search.advice_on(positions))
    truth = load_player("perfect", board=4).values(positions)
    assert (truth[np.arange(6), choices(search, positions)] == truth.max(axis=1)).all()


@pytest.mark.parametrize("size", [6, 8])
def test_discs_are_near_the_solvers_and_exact_for_the_last_move(size):
    q, solver = load_player("pretrained", board=size).q, load_player("perfect", board=size)
    for empties, most in [(1, 0.01), (10, 0.12 * q.game.max_margin)]:
        positions = positions_after(q.game, q.game.squares - 4 - empties, 100)
        legal, truth = q.game.legal(positions), solver.values(positions)
        discs = in_discs(q, positions, q.values(positions))
        assert np.abs(discs[legal] - truth[legal]).mean() < most
        assert (discs[~legal] == -np.inf).all()
