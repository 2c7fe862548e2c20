"""A game between two agents, as a PettingZoo environment in which they take turns."""

from typing import Any, TypeAlias

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete
from pettingzoo import AECEnv
from pettingzoo.utils import wrappers

from ..games import Game
from ..games.boards import BLACK, WHITE
from ..records.record import Record
from . import views

COLOURS = {"player_0": BLACK, "player_1": WHITE}
AGENTS = {colour: agent for agent, colour in COLOURS.items()}
Environment: TypeAlias = AECEnv


def wrapped(game: Game, render_mode: str | None) -> Environment:
    """Add PettingZoo's usual board-game wrappers: an illegal move ends the game, with reward −1."""
    env = IllegalMoveLoses(TakingTurns(game, render_mode), illegal_reward=-1)
    return wrappers.OrderEnforcingWrapper(wrappers.AssertOutOfBoundsWrapper(env))


class IllegalMoveLoses(wrappers.TerminateIllegalWrapper):  # type: ignore[misc]
    """It loses by the largest margin."""

    def step(self, action: Any) -> None:
        mover, was_over = self.agent_selection, self.terminations[self.agent_selection]
        super().step(action)
        if not was_over and self.terminations[mover] and "margin" not in self.infos[mover]:
            most = self.unwrapped.game.max_margin
            for agent in COLOURS:
                self.infos[agent] = {"margin": -most if agent == mover else most}
                self.infos[agent]["illegal_move"] = True


class TakingTurns(AECEnv):  # type: ignore[misc]
    """The rewards are +1, 0 or −1, at the end. After a forced pass, one agent moves twice."""

    metadata = views.METADATA | {"name": "flipq_v0", "is_parallelizable": False}

    def __init__(self, game: Game, render_mode: str | None) -> None:
        super().__init__()
        self.game, self.record = game, Record(game)
        self.render_mode = views.checked_render_mode(render_mode)
        self.possible_agents = list(COLOURS)
        self.action_spaces = {agent: Discrete(game.squares) for agent in COLOURS}
        self.observation_spaces = {agent: _observation_space(game) for agent in COLOURS}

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
        self.record.play(int(action))
        self.agent_selection = AGENTS[self.record.viewer]
        if not self.record.turn:
            for agent, colour in COLOURS.items():
                margin = colour * self.record.margin()
                self.rewards[agent] = float(np.sign(margin))
                self.terminations[agent] = True
                self.infos[agent] = {"margin": margin}
            self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    def render(self) -> str | None:
        return views.rendered(self.record, self.render_mode)

    def close(self) -> None:
        """The environment holds no resources."""


def _observation_space(game: Game) -> Dict:
    mask = Box(0, 1, (game.squares,), np.int8)
    return Dict({"observation": views.planes_space(game), "action_mask": mask})
