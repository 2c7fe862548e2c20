"""OpenSpiel's PyTorch DQN, trained by self-play as in its own examples, as a flipq player."""

import time
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from open_spiel.python import rl_environment
from open_spiel.python.pytorch import dqn

from flipq.rl import Player, Turn

PASS = 64
ADAM = {
    "optimizer_str": "adam",
    "replay_buffer_capacity": 100_000,
    "epsilon_decay_schedule_str": "linear",
}
SETTINGS = {
    "its defaults, 128-128": {"hidden_layers_sizes": [128, 128], "replay_buffer_capacity": 100_000},
    "Adam 1e-3, 128-128": ADAM | {"hidden_layers_sizes": [128, 128], "learning_rate": 1e-3},
    "Adam 1e-3, 64, fewer updates": ADAM
    | {"hidden_layers_sizes": [64], "learning_rate": 1e-3, "learn_every": 32},
    "Adam 3e-4, 256-256": ADAM
    | {
        "hidden_layers_sizes": [256, 256],
        "learning_rate": 3e-4,
        "batch_size": 256,
        "learn_every": 32,
    },
}
STEPS_A_SECOND = 600  # roughly, for each colour's agent; sizes the ε schedule to the budget


class OpenSpielDQN(Player):
    """One agent for each colour. To choose a move, it replays the game in OpenSpiel."""

    deterministic = True
    one_at_a_time = True

    def __init__(self, setting: str, seconds: float, seed: int) -> None:
        torch.set_num_threads(1)
        np.random.seed(seed)
        self.env = rl_environment.Environment("othello")
        size = self.env.observation_spec()["info_state"][0]
        options = SETTINGS[setting] | {"epsilon_decay_duration": int(seconds * STEPS_A_SECOND)}
        self.agents = [
            dqn.DQN(side, size, PASS + 1, seed=seed + side, **options) for side in (0, 1)
        ]
        self.arena, self.told = rl_environment.Environment("othello"), [-1]

    def train(self, marks: Sequence[float]) -> Iterator[tuple[float, int]]:
        """Pause at each of these CPU-seconds, and give (CPU-seconds, games)."""
        spent, games = 0.0, 0
        for mark in marks:
            start = time.process_time() - spent
            while (spent := time.process_time() - start) < mark:
                step = self.env.reset()
                while not step.last():
                    agent = self.agents[step.observations["current_player"]]
                    step = self.env.step([agent.step(step).action])
                for agent in self.agents:
                    agent.step(step)
                games += 1
            yield spent, games

    def choose(self, turn: Turn) -> np.ndarray:
        moves = [move for move in turn.history[0].tolist() if move >= 0]
        if moves[: len(self.told)] != self.told:
            self.step, self.told = self.arena.reset(), []
        for move in moves[len(self.told) :]:
            self.step = self.arena.step([move])
            if self.arena.get_state.legal_actions() == [PASS]:
                self.step = self.arena.step([PASS])
        self.told = moves
        agent = self.agents[self.step.observations["current_player"]]
        return np.array([agent.step(self.step, is_evaluation=True).action])
