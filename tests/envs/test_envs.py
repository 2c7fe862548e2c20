"""The environments, by their libraries' own checks and by games whose results are known."""

import copy
import pickle
import sys
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from helpers import CONNECT_FOUR, FORCED_PASS, PERFECT_4, WIPE_OUT, posix_only
from pettingzoo.test import api_test, seed_test

from flipq.rl import FlipqError, Player, load_player
from flipq.rl.envs import gymnasium_env, pettingzoo_env
from flipq.rl.games.boards import RESIGN

GAMES = [{"board": 4}, {"board": 6}, {"board": 8}, {"game": "tictactoe"}, {"game": CONNECT_FOUR}]


def squares(transcript, size):
    return [size * (int(name[1]) - 1) + "abcdefgh".index(name[0]) for name in transcript.split()]


class Following(Player):
    """Plays the next move of one game."""

    def __init__(self, moves):
        self.moves = moves

    def choose(self, turn):
        return np.array([self.moves[(turn.history[0] >= 0).sum()]])


@pytest.mark.parametrize("game", GAMES)
def test_gymnasiums_checker_passes_without_a_warning(game):
    with warnings.catch_warnings(action="error"):
        check_env(gymnasium_env(**game, opening_plies=2))


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.filterwarnings("ignore:Observation")  # advice against the dict that holds the mask
def test_pettingzoos_checkers_pass(game):
    api_test(pettingzoo_env(**game), num_cycles=100)
    seed_test(lambda: pettingzoo_env(**game), num_cycles=100)


@pytest.mark.parametrize(
    ("colour", "margin", "discs"), [("black", -10, [3, 11]), ("white", 10, [11, 3])]
)
def test_the_reward_and_the_last_observation_are_from_the_agents_side(colour, margin, discs):
    moves = squares(PERFECT_4, 4)
    env = gymnasium_env(4, Following(moves), colour=colour)
    observation, info = env.reset(seed=0)
    rewards, over = [], False
    while not over:
        assert np.array_equal(observation[2].ravel(), info["action_mask"])
        assert np.array_equal(env.action_masks(), info["action_mask"])
        observation, reward, over, _, info = env.step(moves[len(env.record.moves)])
        rewards.append(reward)
    assert rewards == [0] * (len(rewards) - 1) + [np.sign(margin)]
    assert (info["margin"], info["illegal_move"]) == (margin, False)
    assert observation[:2].sum(axis=(1, 2)).tolist() == discs


def test_an_illegal_move_loses_and_says_so():
    env = gymnasium_env(6)
    env.reset(seed=0)
    _, reward, over, _, info = env.step(0)
    assert (reward, over, info["illegal_move"], info["action_mask"].sum()) == (-1, True, True, 0)
    with pytest.raises(ResetNeeded):
        env.step(0)


def test_the_agent_wins_when_the_opponent_resigns():
    env = gymnasium_env(4, Following([None, RESIGN]), colour="black")
    env.reset(seed=0)
    assert env.step(1)[1:3] == (1, True)


def test_a_seed_repeats_the_colours_and_the_openings():
    def starts(seed):
        env = gymnasium_env(6, opening_plies=4)
        env.reset(seed=seed)
        return [(env.reset()[1]["colour"], *env.record.moves) for _ in range(12)]

    assert starts(1) == starts(1) != starts(2)
    assert {start[0] for start in starts(1)} == {"black", "white"}


def test_an_agent_moves_twice_when_the_other_must_pass():
    env = pettingzoo_env(8)
    env.reset()
    for move in squares(FORCED_PASS, 8):
        env.step(move)
    assert env.agent_selection == "player_1"
    assert not env.observe("player_0")["action_mask"].any()


def test_both_agents_hear_the_result():
    env, moves, heard = pettingzoo_env(8, render_mode="ansi"), squares(WIPE_OUT, 8), {}
    env.reset()
    for agent in env.agent_iter():
        observation, reward, over, _, _ = env.last()
        heard[agent] = reward, observation["observation"][0].sum()
        env.step(None if over else moves.pop(0))
    assert heard == {"player_0": (1, 13), "player_1": (-1, 0)}
    assert env.render().count("X") == 13


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"board": 5}, "size 5"),
        ({"opponent": "nobody"}, "nobody"),
        ({"colour": "red"}, "red"),
        ({"opening_plies": 60}, "opening_plies"),
        ({"render_mode": "film"}, "film"),
    ],
)
def test_bad_arguments_are_named(options, cause):
    with pytest.raises(FlipqError, match=cause):
        gymnasium_env(**options)


@pytest.mark.parametrize(
    ("library", "make"), [("gymnasium", gymnasium_env), ("pettingzoo", pettingzoo_env)]
)
def test_a_missing_library_names_the_extra(library, make, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(FlipqError, match=rf"needs {library}.*\[envs\]"):
        make()


@pytest.mark.parametrize("opponent", ["random", "search:2:pretrained", "an object"])
def test_a_copy_in_mid_game_goes_on_as_the_original_does(opponent):
    env = gymnasium_env(6, load_player("pretrained", board=6) if " " in opponent else opponent)
    move = env.reset(seed=1)[1]["action_mask"].argmax()
    copies = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = env.step(move)[0]
    assert all((each.step(move)[0] == expected).all() for each in copies)


def test_gymnasium_makes_it_by_its_id():
    env = gymnasium.make("flipq.rl.envs:flipq/Game-v0", board=4, opponent="naive", colour="black")
    assert env.reset(seed=0)[0].shape == (4, 4, 4)
    assert gymnasium.make(gymnasium_env(6).spec).reset(seed=0)[0].shape == (4, 6, 6)


FORKING = """
import gymnasium, torch
from flipq.rl.envs import gymnasium_env
torch.set_num_threads(2)
make = lambda: gymnasium_env(6, "pretrained", colour="white")
alone = make().reset(seed=0)[0]
envs = gymnasium.vector.AsyncVectorEnv([make, make], context="fork")
print((envs.reset(seed=0)[0] == alone).all())
envs.close()
"""


@posix_only
@pytest.mark.slow
def test_environments_can_be_forked_after_the_opponent_has_run(launch, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    out, err = launch([sys.executable, "-c", FORKING]).communicate(timeout=200)
    assert out == "True\n", err


def test_an_illegal_move_has_a_margin_for_both_agents():
    env = pettingzoo_env(board=4)
    env.reset()
    env.step(0)
    margins = {}
    for agent in env.agent_iter():
        margins[agent] = env.last()[4]["margin"]
        env.step(None)
    assert margins == {"player_0": -16, "player_1": 16}


def test_a_frame_shows_the_board():
    """Stable-Baselines3 asks for frames whenever it builds an environment from its id."""
    env = gymnasium.make("flipq.rl.envs:flipq/Game-v0", render_mode="rgb_array", colour="black")
    env.reset(seed=0)
    frame = env.render()
    assert (frame.shape, frame.dtype) == ((384, 384, 3), np.uint8)
    light = frame[24::48, 24::48].min(axis=2) > 200
    dark = frame[24::48, 24::48].max(axis=2) < 50
    assert (np.argwhere(light).tolist(), np.argwhere(dark).tolist()) == (
        [[3, 3], [4, 4]],
        [[3, 4], [4, 3]],
    )
    both = pettingzoo_env(8, render_mode="rgb_array")
    both.reset()
    assert np.array_equal(both.render(), frame)
