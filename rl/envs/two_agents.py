"""A game between two agents, as a PettingZoo environment in which they take turns."""

from typing import Any, TypeAlias

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete
from pettingzoo import AECEnv
from pettingzoo.utils import wrappers

from ..games import BLACK, WHITE, Game
from ..records import Record
from . import views

COLOURS = {"player_0": BLACK, "player_1": WHITE}
AGENTS = {colour: agent for agent, colour in COLOURS.items()}
Environment: TypeAlias = AECEnv


def wrapped(game: Game, render_mode: str | None) -> Environment:
    """With PettingZoo's usual checks on the order of calls, and on the range of an action."""
    env = wrappers.AssertOutOfBoundsWrapper(TakingTurns(game, render_mode))
    return wrappers.OrderEnforcingWrapper(env)


class TakingTurns(AECEnv):  # type: ignore[misc]
    """The rewards are +1, 0 or −1, at the end. After a forced pass, one agent moves twice."""

    metadata = views.METADATA | {"name": "flipq_v0", "is_parallelizable": False}

    def __init__(self, game: Game, render_mode: str | None) -> None:
        super().__init__()
        self.game, self.record = game, Record(game)
        self.render_mode = views.checked_render_mode(render_mode)
        self.possible_agents = list(COLOURS)
        self.action_spaces = {agent: Discrete(game.squares) for agent in COLOURS}
        mask = Box(0, 1, (game.squares,), np.int8)
        seen = Dict({"observation": views.planes_space(game), "action_mask": mask})
        self.observation_spaces = dict.fromkeys(COLOURS, seen)

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """The rules are deterministic, so `seed` is not used."""
        self.record = Record(self.game)
        self.agents = list(COLOURS)
        self.agent_selection = AGENTS[self.record.turn]
        self.rewards = dict.fromkeys(COLOURS, 0.0)
        self._cumulative_rewards = dict.fromkeys(COLOURS, 0.0)
        self.terminations = dict.fromkeys(COLOURS, False)
        self.truncations = dict.fromkeys(COLOURS, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in COLOURS}

    def observe(self, agent: str) -> dict[str, Any]:
        return {
            "observation": views.planes(self.record, COLOURS[agent]),
            "action_mask": views.action_mask(self.record, COLOURS[agent]),
        }

    def step(self, action: Any) -> None:
        if self.terminations[self.agent_selection] or self.truncations[self.agent_selection]:
            self._was_dead_step(action)
            return
        if int(action) not in self.record.legal():  # it loses by the largest margin
            self._end(-self.record.turn * self.game.max_margin, illegal_move=True)
            return
        self.record.play(int(action))
        self.agent_selection = AGENTS[self.record.viewer]
        if not self.record.turn:
            self._end(self.record.margin())
        if self.render_mode == "human":
            self.render()

    def _end(self, blacks_margin: int, **info: bool) -> None:
        for agent, colour in COLOURS.items():
            self.rewards[agent] = float(np.sign(colour * blacks_margin))
            self.terminations[agent] = True
            self.infos[agent] = {"margin": colour * blacks_margin, **info}
        self._accumulate_rewards()

    def render(self) -> Any:
        return views.rendered(self.record, self.render_mode)

    def close(self) -> None:
        """The environment holds no resources."""
