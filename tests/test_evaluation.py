import numpy as np
import plain
import pytest

from flipq.rl import FlipqError, Player, grade, hold, load_player, make_game, match, tournament
from flipq.rl.evaluation.intervals import effective_games, wilson
from flipq.rl.evaluation.openings import distinct_openings
from flipq.rl.evaluation.ratings import bradley_terry
from flipq.rl.evaluation.truth import own_endgames
from flipq.rl.games.boards import Boards, random_games
from flipq.rl.records.record import Record
from flipq.rl.records.transcript import parse_game


def test_each_opening_is_distinct_and_played_with_both_colours():
    result = match("naive", "greedy", games=600, seed=3)
    records = [parse_game(result.game, line) for line in result.transcripts()]
    openings = [record.positions[6].tobytes() for record in records]
    assert openings[::2] == openings[1::2]
    assert len(set(openings)) == 300
    assert result.distinct_games == 600
    assert result.as_black.wins == sum(record.margin() > 0 for record in records[::2])
    assert result.as_white.wins == sum(record.margin() < 0 for record in records[1::2])
    assert result.score == (result.wins + result.draws / 2) / 600
    assert result.draws == sum(record.margin() == 0 for record in records) > 0


def test_the_first_player_really_has_the_colour_that_it_is_credited_with():
    result = match("perfect", "perfect", board=4, opening_plies=0)
    assert (result.as_black.losses, result.as_white.wins, result.score) == (1, 1, 0.5)
    assert (
        match("perfect", "naive", board=4).score
        == 1 - match("naive", "perfect", board=4).score
        > 0.5
    )


def test_a_thousand_games_between_deterministic_players_are_not_counted_as_such():
    assert match("naive", "greedy", opening_plies=0).games == 2
    assert match("naive", "greedy", opening_plies=4).games == 2 * 236
    repeating = match("naive", "random", board=4)
    lines = repeating.transcripts()
    assert (
        repeating.distinct_games
        == len(set(lines[::2])) + len(set(lines[1::2]))
        < len(lines)
        == 1000
    )


def test_a_seed_repeats_a_match():
    first, again, other = (
        match("random", "random", games=20, seed=seed).transcripts() for seed in (1, 1, 2)
    )
    assert first == again != other


def test_deep_openings_look_like_random_play():
    game, rng = make_game(), np.random.default_rng(0)
    drawn = Boards.after(game, distinct_openings(game, 3000, 12, rng)).positions
    played = random_games(game, 20_000, 12, rng).positions
    assert game.legal(drawn).sum(axis=1).mean() == pytest.approx(
        game.legal(played).sum(axis=1).mean(), abs=0.25
    )


@pytest.mark.parametrize(
    "moves",
    [lambda n: np.zeros(n, int), lambda n: np.full(n, 99), lambda n: [0.5] * n, lambda n: 3],
)
def test_a_player_that_breaks_the_rules_is_named(moves):
    class Cheat(Player):
        def choose(self, turn):
            return moves(len(turn.positions))

    with pytest.raises(FlipqError, match="Cheat"):
        match(Cheat(), "random", games=4, opening_plies=0)


def simulated_pairs(rng, shape, strength, opening_bias, shared_luck=0.0):
    """Pair scores. An opening favours one colour, or suits one player whichever colour it has."""
    bias, luck = (rng.normal(0, spread, shape) for spread in (opening_bias, shared_luck))
    results = [strength + luck + side * bias + rng.logistic(size=shape) for side in (1, -1)]
    return sum(np.where(np.abs(result) < 0.1, 0.5, result > 0) for result in results) / 2


@pytest.mark.parametrize("pairs", [50, 500])
@pytest.mark.parametrize(
    ("strength", "bias", "luck"), [(0, 0, 0), (0.5, 3, 0), (0.5, 0, 3), (2, 1, 0), (4, 0, 0)]
)
def test_the_interval_covers_the_true_score_about_95_percent_of_the_time(
    pairs, strength, bias, luck
):
    matches = simulated_pairs(np.random.default_rng(0), (2000, pairs), strength, bias, luck)
    truth = matches.mean()
    intervals = np.array([wilson(scores.mean(), effective_games(scores)) for scores in matches])
    coverage = np.mean((intervals[:, 0] <= truth) & (truth <= intervals[:, 1]))
    assert 0.935 < coverage < (0.97 if pairs == 500 else 0.995)


def test_wilson_matches_a_value_worked_by_hand_and_a_sweep_is_not_certain():
    assert wilson(0.8, 100) == pytest.approx((0.7112, 0.8666), abs=1e-4)
    assert 0.9 < wilson(1, effective_games(np.ones(50)))[0] < 0.97


def test_ratings_recover_known_strengths_within_their_intervals():
    rng, truth, covered, found = np.random.default_rng(0), np.array([-300, -50, 100, 250]), [], []
    for _ in range(400):
        scores, games = np.zeros((2, 4, 4))
        for i, j in zip(*np.triu_indices(4, 1), strict=True):
            pairs = (rng.random((2, 100)) < 1 / (1 + 10 ** ((truth[j] - truth[i]) / 400))).mean(
                axis=0
            )
            scores[i, j], scores[j, i] = pairs.mean(), 1 - pairs.mean()
            games[i, j] = games[j, i] = effective_games(pairs)
        ratings, reach = bradley_terry(scores, games)
        covered.append(np.abs(ratings - truth) <= reach)
        found.append(ratings)
    assert np.mean(found, axis=0) == pytest.approx(truth, abs=6)
    assert 0.93 < np.mean(covered) < 0.975


def test_ratings_are_finite_after_a_clean_sweep():
    ratings, reach = bradley_terry(np.triu(np.ones((6, 6)), 1), 1e5 * (1 - np.eye(6)))
    assert np.isfinite([ratings, reach]).all()
    assert (np.diff(ratings) < -400).all()


def test_a_tournament_ranks_deeper_search_higher():
    standings = tournament(["random", "positional:3", "positional:1"], board=6, games=100).standings
    assert standings[1].ci95[0] > standings[2].elo > standings[0].ci95[1]
    assert standings[0].scores[1] + standings[1].scores[0] == 1


def test_grades_match_the_published_figures():
    perfect, positional, random = (
        grade(name, board=4) for name in ("perfect", "positional:3", "random")
    )
    assert (perfect.positions, perfect.decisive, perfect.accuracy, perfect.discs_lost) == (
        45_387,
        7912,
        1,
        0,
    )
    assert (perfect.worst_as_black.margin, perfect.worst_as_white.margin) == (-10, 10)
    assert positional.accuracy == pytest.approx(0.90, abs=0.006)
    assert random.accuracy == pytest.approx(0.49, abs=0.02)


@pytest.mark.parametrize("name", ["naive", "minimax:2"])
def test_the_worst_case_agrees_with_a_plain_walk(name):
    game, marks = make_game("othello", 4), grade(name, board=4)
    player = load_player(name, board=4)

    def worst(board, mine):
        moves = plain.moves(board)
        if not moves:
            going = plain.moves(plain.turned(board))
            return (
                worst(plain.turned(board), not mine)
                if going
                else plain.margin(board) * (1 if mine else -1)
            )
        if mine:
            moves = [
                moves[0] if name == "naive" else player.values(plain.position_of(board)).argmax()
            ]
        return min(worst(plain.play(board, move), not mine) for move in moves)

    start = plain.board_of(game.start(1)[0], 4)
    for case, colour in [(marks.worst_as_black, 1), (marks.worst_as_white, -1)]:
        assert (
            case.margin
            == worst(start, colour == 1)
            == colour * parse_game(game, case.transcript).margin()
        )


def test_larger_boards_are_graded_on_a_seeded_sample():
    options = {"board": 6, "positions": 100, "empties": 8}
    assert grade("perfect", **options).discs_lost == 0
    assert (
        grade("naive", **options) == grade("naive", **options) != grade("naive", seed=1, **options)
    )
    assert grade("naive", **options).accuracy < grade("positional:4", **options).accuracy


def test_own_games_give_positions_that_the_player_really_reaches():
    game = make_game("othello", 6)
    positions, history, _ = own_endgames(game, load_player("naive"), 20, 5, seed=0)
    assert len(np.unique(positions, axis=0)) == 20
    for position, moves in zip(positions, history, strict=True):
        record = Record(game, moves)
        assert (record.positions[-1] == position).all()
        assert all(record.moves[ply] == record.before(ply).legal()[0] for ply in range(6, 27))
    options = {"board": 6, "positions": 50, "empties": 6}
    assert grade("naive", source="own", **options) != grade("naive", **options)


def test_perfect_play_holds_every_opening():
    held = hold("perfect", board=6, positions=60, empties=8)
    assert (held.share, held.discs_lost, held.won + held.drawn) == (1, 0, 60)


def test_what_a_player_holds_agrees_with_a_plain_walk(flipq):
    def naive_against_perfect(board, mine):
        moves = plain.moves(board)
        if not moves and not plain.moves(plain.turned(board)):
            return plain.margin(board) * (1 if mine else -1)
        if not moves:
            return naive_against_perfect(plain.turned(board), not mine)
        move = moves[0] if mine else min(moves, key=lambda m: plain.exact(plain.play(board, m)))
        return naive_against_perfect(plain.play(board, move), not mine)

    game, outcomes = make_game("othello", 4), []
    openings = distinct_openings(game, 60, 7, np.random.default_rng(0))
    for position in Boards.after(game, openings).positions:
        due = plain.exact(board := plain.board_of(position, 4))
        outcomes.append((abs(due), naive_against_perfect(board, due >= 0)))
    flags = "--board", 4, "--hold", "--positions", 60, "--empties", 5, "--json"
    (held,) = flipq("grade", "naive", *flags).lines
    assert 0 < held["won_held"] == sum(got > 0 for _, got in outcomes) < held["won"]
    assert held["drawn_held"] == outcomes.count((0, 0))
    assert held["discs_lost"] == pytest.approx(np.mean([due - got for due, got in outcomes]))
