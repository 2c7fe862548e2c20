"""sb3-contrib's MaskablePPO, trained in flipq's Gymnasium environment, as a flipq player."""

import time
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from flipq.rl import Player, Turn
from flipq.rl.envs import gymnasium_env

QUICK = {"n_steps": 64, "batch_size": 256, "n_epochs": 4, "learning_rate": 1e-3, "gamma": 1.0}
# (whether it plays itself rather than `random`, its options)
SETTINGS = {
    "its defaults, against random": (False, {"n_steps": 128}),  # 2,048 steps an update, as usual
    "fewer epochs, against random": (False, QUICK),
    "fewer epochs, self-play": (True, QUICK),
}
ENVIRONMENTS = 16


class PolicyPlayer(Player):
    """A policy sees in a match what it saw in the environment: the planes and the legal moves."""

    def __init__(self, deterministic: bool) -> None:
        self.deterministic = deterministic
        self.model: MaskablePPO

    def choose(self, turn: Turn) -> np.ndarray:
        planes = turn.game.planes(turn.positions)
        moves, _ = self.model.predict(
            planes, action_masks=turn.legal, deterministic=self.deterministic
        )
        return moves


class PPO(PolicyPlayer):
    def __init__(self, setting: str, seconds: float, seed: int) -> None:
        super().__init__(deterministic=True)
        torch.set_num_threads(1)
        self_play, options = SETTINGS[setting]
        sparring = PolicyPlayer(deterministic=False)
        opponent = sparring if self_play else "random"
        self.envs = make_vec_env(lambda: gymnasium_env(8, opponent), ENVIRONMENTS, seed)
        self.model = MaskablePPO("MlpPolicy", self.envs, seed=seed, device="cpu", **options)
        sparring.model = self.model

    def train(self, marks: Sequence[float]) -> Iterator[tuple[float, int]]:
        """Pause after the update that passes each of these CPU-seconds: (CPU-seconds, games)."""
        spent = 0.0
        for mark in marks:
            if spent >= mark:
                continue
            start = time.process_time() - spent
            while (spent := time.process_time() - start) < mark:
                self.model.learn(1, reset_num_timesteps=False)  # one rollout and its update
            yield spent, sum(map(len, self.envs.env_method("get_episode_rewards")))
