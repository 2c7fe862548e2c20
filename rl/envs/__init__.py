"""flipq's games as environments for other libraries. They need the `envs` extra."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from ..games import GameName, make_game
from ..roster import Entrant, common_game
from ..support.errors import require_extra

if TYPE_CHECKING:
    from .one_agent import AgainstOpponent
    from .two_agents import Environment

__all__ = ["gymnasium_env", "pettingzoo_env"]


def gymnasium_env(
    board: int | None = None,
    opponent: Entrant = "random",
    *,
    game: GameName | None = None,
    colour: str = "random",
    opening_plies: int = 0,
    render_mode: str | None = None,
) -> "AgainstOpponent":
    """A Gymnasium environment, in which one step is your move and the opponent's reply.

    `colour` is yours: black, white, or random for each game. A game opens with `opening_plies`
    random moves. The legal moves are `info["action_mask"]`, and `env.action_masks()`.
    """
    require_extra("This environment", "envs", "gymnasium")
    from .one_agent import AgainstOpponent

    chosen = common_game([opponent], game, board)
    return AgainstOpponent(chosen, opponent, colour, opening_plies, render_mode)


def pettingzoo_env(
    board: int | None = None, *, game: GameName = "othello", render_mode: str | None = None
) -> "Environment":
    """A PettingZoo environment for `player_0`, who is Black, and `player_1`.

    An observation is a dict of `observation` and `action_mask`.
    """
    require_extra("This environment", "envs", "pettingzoo")
    from .two_agents import wrapped

    return wrapped(make_game(game, board), render_mode)


if find_spec("gymnasium"):
    import gymnasium

    from .views import GYMNASIUM_ID

    # For `gymnasium.make`, which then takes the arguments of `gymnasium_env`.
    gymnasium.register(GYMNASIUM_ID, entry_point=f"{__name__}:gymnasium_env")
