"""Building agents from settings, and players from stored values.

Torch is imported only where a network is needed, as it takes seconds.
"""

from typing import TYPE_CHECKING

from ..games import make_game
from ..learning.agent import Agent
from ..learning.tabular import TabularAgent
from ..settings import CUSTOM_MODEL, Settings
from ..values.qtable import Table

if TYPE_CHECKING:
    from ..values.qnetwork import NetworkClass


def new_agent(
    settings: Settings, device: str = "cpu", network: "NetworkClass | None" = None
) -> Agent:
    """An agent that knows nothing yet."""
    game = make_game(settings.game, settings.board)
    if settings.agent != "dqn":
        return TabularAgent(Table(game, settings))

    import torch

    from ..learning.dqn import DQNAgent
    from ..values.qnetwork import QNetwork, build_network, weight_shapes

    if settings.model != CUSTOM_MODEL:
        weight_shapes(game, settings)  # refuses a network past the limit before building it
    torch.manual_seed(settings.seed)
    return DQNAgent(QNetwork(game, settings, build_network(game, settings, network), device))
