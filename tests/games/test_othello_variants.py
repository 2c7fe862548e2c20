"""Variants of Othello are played by their own rules everywhere, or refused by name."""

import numpy as np
import plain
import pytest
from helpers import QUIET, positions_after, positions_throughout, settings_for

from flipq.rl import FlipqError, grade, load_player, make_game, match, show, train
from flipq.rl.games import Othello, Step, Symmetry
from flipq.rl.games.base import swap
from flipq.rl.games.othello import has_compiled_rules
from flipq.rl.runs.configure import configure


class Misere(Othello):
    """The manual's recipe."""

    def final_margins(self, positions):
        return -super().final_margins(positions)


class Rescored(Misere):
    def step(self, positions, moves):
        after, signs, _ = super().step(positions, moves)
        return Step(after, signs, np.where(signs == 0, -self.final_margins(after), 0))


class Unchanged(Othello):
    def step(self, positions, moves):
        return super().step(positions, moves)


class WatchedMisere(Unchanged, Misere):
    pass


class NoCorners(Othello):
    def legal_bits(self, positions):
        return super().legal_bits(positions) & ~self.bits[[0, self.size - 1, -self.size, -1]].sum()


class NoA1(Othello):
    def legal_bits(self, positions):
        return super().legal_bits(positions) & ~self.bits[0]


class Wide(Othello):
    sizes, height, symmetries = (6,), 4, (Symmetry.HALF_TURN,)


class Odd(Othello):
    sizes = (5,)


class Parallel(Othello):
    def start(self, count):
        corner = 9 * (self.size // 2 - 1)
        return np.tile(np.array([0x0003 << corner, 0x0300 << corner], np.uint64), (count, 1))


class VariedStart(Othello):
    rng = np.random.default_rng(0)

    def start(self, count):
        positions = super().start(count)
        return self.step(positions, self.random_moves(positions, self.rng)).positions


MISERES = [Misere, Rescored, WatchedMisere]
VARIANTS = [Misere, NoCorners, NoA1, Wide, Odd, Parallel]


def by_name(kinds):
    return pytest.mark.parametrize("kind", kinds, ids=lambda kind: kind.__name__)


def fewest(board):
    """The plain value of misère Othello."""
    if options := plain.moves(board):
        return max(-fewest(plain.play(board, move)) for move in options)
    turned = plain.turned(board)
    return -fewest(turned) if plain.moves(turned) else -plain.margin(board)


@by_name(MISERES)
def test_in_misere_the_fewer_discs_win(kind, caplog):
    game, usual = kind(4), Othello(4)
    positions = positions_throughout(usual, 20)
    step, expected = game.expand(positions)[2], usual.expand(positions)[2]
    assert expected.margins.any()
    assert all(map(np.array_equal, step, expected._replace(margins=-expected.margins)))
    positions = positions_after(usual, 6, 5)
    values = load_player("perfect", game=game).values(positions).max(axis=1)
    assert values.tolist() == [fewest(plain.board_of(position, 4)) for position in positions]
    assert not caplog.messages


@by_name([Misere, Rescored])
@pytest.mark.parametrize("name", ["minimax:3", "positional:2"])
def test_the_yardsticks_play_to_win_misere(kind, name):
    assert match(name, "random", game=kind, board=6, games=200).ci95[0] > 0.55


@pytest.mark.parametrize("name", ["minimax:3", "positional:3", "greedy"])
def test_the_general_path_gives_the_compiled_yardsticks_values(name):
    positions = positions_throughout(Othello(6), 8)
    general, compiled = (load_player(name, game=game(6)) for game in (Unchanged, Othello))
    assert not has_compiled_rules(general.game)
    assert (general.values(positions) == compiled.values(positions)).all()


def test_an_edit_to_othello_itself_takes_effect(monkeypatch):
    usual = Othello.final_margins
    monkeypatch.setattr(Othello, "final_margins", lambda game, positions: -usual(game, positions))
    positions = positions_after(Othello(4), 6, 5)
    values = load_player("perfect", board=4).values(positions).max(axis=1)
    assert values.tolist() == [fewest(plain.board_of(position, 4)) for position in positions]


def test_a_step_that_disagrees_with_final_margins_is_refused():
    class Half(Othello):
        def step(self, positions, moves):
            step = super().step(positions, moves)
            return step._replace(margins=-step.margins)

    game = Half(4)
    for _ in range(2):
        with pytest.raises(FlipqError, match="give different margins"):
            match("random", "random", game=game, games=2)


@by_name(VARIANTS)
def test_a_variants_step_follows_its_own_legal_moves(kind):
    game = make_game(kind, min(kind.sizes))
    step = game.expand(positions_throughout(game, 30))[2]
    assert set(step.signs) == {-1, 0, 1}
    assert (game.legal(step.positions).any(axis=1) == (step.signs != 0)).all()
    assert not game.legal(swap(step.positions[step.signs >= 0])).any()
    assert (step.margins == np.where(step.signs, 0, -game.final_margins(step.positions))).all()


def test_a_masked_square_is_illegal():
    game = NoA1(4)
    position = Othello(4).step(game.start(1), np.array([1])).positions
    assert Othello(4).legal(position)[0, 0]
    with pytest.raises(ValueError, match="illegal"):
        game.step(position, np.array([0]))


def test_a_lower_board_starts_in_its_own_centre():
    assert repr(show(game=Wide)).split("\n")[2:4] == ["2  .  .  O  X  .  .", "3  .  .  X  O  .  ."]


@by_name(VARIANTS)
def test_a_variant_trains_and_meets_every_general_player(kind, tmp_path):
    board = 6 if kind is Parallel else min(kind.sizes)
    if kind is NoA1:
        kind = type("Asymmetric", (NoA1,), {"symmetries": ()})
    flags = {"game": kind, "board": board, "games": 40, "eval_every": 0, "eval_games": 2}
    run = train(tmp_path, **flags, threads=1)
    for name in ["positional:2", f"search:2:{run}", f"search:0.001s:{run}"]:
        assert match(run, name, game=kind, games=2).games == 2
    assert grade("perfect", game=kind, board=board, positions=3, empties=5).accuracy == 1


def test_a_table_learns_misere(tmp_path):
    run = train(tmp_path, game=Misere, agent="sweep", **QUIET)
    assert grade(run, game=Misere).accuracy == 1
    assert match(run, "minimax:3", game=Misere).score >= 0.5


def test_a_class_that_is_defined_again_is_graded_by_its_new_rules():
    first, second = (type("Same", (kind,), {}) for kind in (Othello, Misere))
    assert [grade("perfect", game=k, board=4).accuracy for k in (first, second)] == [1, 1]


@pytest.mark.parametrize("name", ["level:3", "pretrained", "gtp:true", "nboard:1:true"])
def test_a_player_that_knows_only_the_usual_rules_is_refused(name):
    with pytest.raises(FlipqError, match="Misere"):
        load_player(name, game=Misere)


def test_a_large_variant_is_too_much_for_the_plain_solver():
    with pytest.raises(FlipqError, match=r"at most 14 empty.*Misere"):
        match("perfect", "random", game=Misere)


def test_a_height_needs_symmetries_that_fit_and_then_gets_a_network_that_does():
    with pytest.raises(FlipqError, match=r"Low declares.*symmetries = \(\)"):
        make_game(type("Low", (Othello,), {"height": 6}))
    assert settings_for(game=Wide).model == "mlp"
    with pytest.raises(FlipqError, match="pattern does not fit 6x4 Wide"):
        settings_for(game=Wide, model="pattern")


def test_an_inherited_symmetry_that_no_longer_holds_is_named():
    with pytest.raises(FlipqError, match=r"NoA1 declares the symmetry.*--no-symmetry"):
        configure({"game": NoA1, "model": "mlp"})
    with pytest.raises(FlipqError, match=r"NoA1 declares the symmetry.*pattern needs it"):
        configure({"game": NoA1})
    assert not configure({"game": NoCorners, "model": "mlp"}).notes


def test_varied_starts_are_refused_wherever_a_game_is_known_by_its_moves(tmp_path):
    six = {"game": VariedStart, "board": 6}
    for use in [
        lambda: match("random", "greedy", **six),
        lambda: grade("random", **six),
        lambda: show(**six),
        lambda: train(tmp_path / "refused", games=10, **six),
    ]:
        with pytest.raises(FlipqError, match=r"VariedStart's start\(\) gives different"):
            use()
    run = train(tmp_path / "run", agent="tabular", games=10, eval_opponent=[], **six)
    assert load_player(run).q.size > 100
