"""Training against a pool of opponents and earlier selves."""

import numpy as np
import pytest
from helpers import QUIET, TABLE_6, CountingOpenings, agent_with, checkpoint

from flipq.rl import FlipqError, Player, load_player, match, train
from flipq.rl.learning.collector import collect
from flipq.rl.learning.opponents import OpponentPool


@pytest.mark.parametrize("pool", [["past"], ["self", "past"], ["self", "naive"]], ids=str)
def test_beside_self_or_past_an_opponent_chooses_moves_and_leaves_the_values_alone(pool):
    agent = agent_with(board=6, opening_plies=0, traps=False)
    opponents = OpponentPool([load_player(n) if n == "naive" else n for n in pool])
    opponents.keep_copy(agent.q, games=0)
    rows = collect(agent, opponents, np.arange(40), np.random.default_rng(0)).transitions
    step = agent.q.game.step(rows.positions, rows.moves)
    assert (rows.signs == step.signs).all()  # each row is one move, as in self-play
    assert (rows.next_positions == step.positions).all()
    if "naive" in pool:  # which is Black in every fourth game
        assert set(rows.moves[3:40:4]) == {agent.q.game.legal(rows.positions[0]).argmax()}
        assert len(set(rows.moves[2:40:4])) > 1


def test_a_weak_opponent_in_the_pool_does_not_make_a_lost_game_look_won(tmp_path):
    flags = QUIET | {"agent": "tabular", "board": 4, "games": 100_000, "margin_weight": 1}
    player = load_player(train(tmp_path, opponent=["self", "naive"], **flags))
    assert player.values(player.game.start(1)).max() == pytest.approx(-10 / 16, abs=0.05)


def test_beside_self_play_an_opponent_that_resigns_leaves_whole_games():
    class Resigns(Player):
        def choose(self, turn):
            return np.full(len(turn.positions), -2)

    agent, pool = agent_with(agent="tabular"), OpponentPool(["self", Resigns()])
    rows = collect(agent, pool, np.arange(8), np.random.default_rng(0)).transitions
    assert (rows.signs == agent.q.game.step(rows.positions, rows.moves).signs).all()


@pytest.mark.slow
def test_playing_earlier_selves_costs_little_strength(tmp_path):
    flags = QUIET | {"board": 6, "games": 5000}
    mixed = train(tmp_path / "mixed", opponent=["self", "past"], **flags)
    assert match(mixed, train(tmp_path / "alone", **flags), games=2000).score > 0.38


def test_a_pool_shares_out_games_and_colours_evenly(tmp_path):
    first, second = CountingOpenings(), CountingOpenings()
    counts = []
    note = [lambda run: counts.append((first.opened, second.opened))]
    run = train(tmp_path, games=1200, opponent=[first, "self", second], callbacks=note, **TABLE_6)
    assert counts[-1] == (200, 200)
    assert checkpoint(run)[0].method == "play against CountingOpenings, self, CountingOpenings #2"
    with pytest.raises(FlipqError, match="Pass it again"):
        train(run, resume=True, games=1300)
    train(run, resume=True, games=1300, opponent=[CountingOpenings(), "self", CountingOpenings()])


def test_past_keeps_frozen_copies_from_ever_wider_apart(tmp_path):
    sizes = {}
    note = [lambda run: sizes.update({run.games: run.player.q.size})]
    description, arrays = checkpoint(
        train(tmp_path, games=640, opponent="past", callbacks=note, **TABLE_6)
    )
    kept = [len(arrays[f"past/{index}/values"]) for index in range(4)]
    assert kept == [sizes[games] for games in (64, 128, 256, 512)]
    assert description.method == "self-play"
