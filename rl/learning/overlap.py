"""Using a second core: one thread plays a round while another learns from the round before.

A move or an update is too little work to share well between cores, and they would pass the weights
back and forth. Playing and learning take about as long as each other, and need no weights in common
if the games are played by a copy. The price is that the copy is one round behind.

Both threads finish before the round ends. So a checkpoint holds everything, and a run repeats.
"""

import copy

import numpy as np
import torch

from ..kernels.compiled_pattern import FEWEST_TO_COPY
from ..support import Ints
from ..support.threads import Task, cancel_and_wait
from .agent import Agent
from .collector import Round, collect
from .dqn import DQNAgent
from .loop import Report, Training


def can_overlap(agent: Agent) -> bool:
    """A user's own agent, network or opponent may share state between playing and learning."""
    settings = agent.settings
    if type(agent) is not DQNAgent or agent.q.model.own_class or settings.fixed_opponents:
        return False
    # Without afterstates, playing is too small a part. Without a replay, no moves wait for a round.
    suits = settings.afterstates and settings.replay_size > 0 and not agent.target
    return suits and agent.q.device.type == "cpu"


class OverlappedTraining(Training):
    agent: DQNAgent

    def round(self, numbers: Ints, rng: np.random.Generator, flush: bool) -> Report:
        threads = torch.get_num_threads()
        # The last round of `--games` is played first, so that every move is learned from.
        if threads == 1 or len(numbers) < FEWEST_TO_COPY or numbers[-1] + 1 == self.settings.games:
            return super().round(numbers, rng, flush)

        actor, actor_rng = copy.copy(self.agent), rng.spawn(1)[0]
        actor.q = self.agent.q.snapshot()

        def play() -> Round:
            torch.set_num_threads(threads // 2)  # each thread has its own count
            return collect(actor, self.opponents, numbers, actor_rng, self.recorded)

        torch.set_num_threads(threads - threads // 2)
        playing = Task(play)
        try:
            measures = self.learn(rng, flush)
            games = playing.result()
        finally:
            cancel_and_wait(playing)
            torch.set_num_threads(threads)
        self.replay.add(games.transitions)
        return Report(games, measures)
