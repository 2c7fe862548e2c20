"""A game against a fixed opponent, as a Gymnasium environment."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Discrete

from ..games import BLACK, RESIGN, WHITE, Game
from ..players.base import next_move
from ..records import Record
from ..roster import Entrant, absolute_name, opened
from ..support import FlipqError, Floats, Mask, checked_number
from . import views

COLOURS = {"black": [BLACK], "white": [WHITE], "random": [BLACK, WHITE]}
OPENING_ATTEMPTS = 1000
Info = dict[str, Any]


class AgainstOpponent(gymnasium.Env[Floats, np.int64]):
    """The reward is +1, 0 or −1, at the end. Passes are made for you. An illegal move loses."""

    metadata = views.METADATA

    def __init__(
        self,
        game: Game,
        opponent: Entrant,
        colour: str,
        opening_plies: int,
        render_mode: str | None = None,
    ) -> None:
        if colour not in COLOURS:
            raise FlipqError(f"colour must be one of {', '.join(COLOURS)}, not {colour!r}.")
        self.opening_plies = checked_number("opening_plies", opening_plies, 0, game.squares // 2)
        self.game, self.colours = game, COLOURS[colour]
        self.render_mode = views.checked_render_mode(render_mode)
        self.observation_space = views.planes_space(game)  # type: ignore[assignment]
        self.action_space = Discrete(game.squares)
        arguments = {"opponent": opponent, "colour": colour, "opening_plies": opening_plies}
        self.spec = EnvSpec(
            views.GYMNASIUM_ID, f"{__name__}:AgainstOpponent", kwargs={"game": game, **arguments}
        )

        self._entrant = absolute_name(opponent) if isinstance(opponent, str | Path) else opponent
        self._open(opponent)
        self.record, self.colour = Record(game), BLACK
        self._playing = False

    def _open(self, opponent: Entrant) -> None:
        self._resources = ExitStack()
        (self.opponent,) = self._resources.enter_context(opened([opponent], self.game))

    def __getstate__(self) -> dict[str, Any]:
        """A copy opens its opponent afresh, as an engine or a search cannot be copied."""
        return {name: x for name, x in vars(self).items() if name not in ("opponent", "_resources")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open(self._entrant)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        super().reset(seed=seed)
        self.colour = int(self.np_random.choice(self.colours))
        for _ in range(OPENING_ATTEMPTS):  # a game can be over before your first move
            self.record = self._random_opening()
            self._let_opponent_move()
            if self.record.turn == self.colour:
                self._playing = True
                return self._observe(), self._info()
        raise FlipqError("Every game is over before your first move. Lower opening_plies.")

    def step(self, action: np.int64) -> tuple[Floats, float, bool, bool, Info]:
        if not self._playing:
            raise gymnasium.error.ResetNeeded("Call reset() to start a game.")
        if not self.action_space.contains(action):
            raise FlipqError(
                f"An action is a square, 0 to {self.game.squares - 1}, not {action!r}."
            )
        if int(action) not in self.record.legal():
            return self._end(-self.game.max_margin, illegal_move=True)
        self.record.play(int(action))
        self._let_opponent_move()
        if self.record.turn == self.colour:
            return self._observe(), 0.0, False, False, self._info()
        resigned = self.record.turn == -self.colour
        return self._end(self.game.max_margin if resigned else self.colour * self.record.margin())

    def action_masks(self) -> Mask:
        """The legal moves, under the name that sb3-contrib asks for."""
        mask: Mask = views.action_mask(self.record, self.colour).astype(bool) & self._playing
        return mask

    def render(self) -> Any:
        return views.rendered(self.record, self.render_mode)

    def close(self) -> None:
        self._resources.close()

    def _random_opening(self) -> Record:
        record = Record(self.game)
        while record.turn and len(record.moves) < self.opening_plies:
            record.play(int(self.np_random.choice(record.legal())))
        return record

    def _let_opponent_move(self) -> None:
        """Play the opponent's moves until it is your turn, the game ends, or it resigns."""
        while self.record.turn == -self.colour:
            move = next_move(self.opponent, self.record, self.np_random)
            if move == RESIGN:
                return
            self.record.play(move)

    def _end(
        self, margin: int, illegal_move: bool = False
    ) -> tuple[Floats, float, bool, bool, Info]:
        self._playing = False
        if self.opponent.one_at_a_time:
            self.opponent.game_ended(self.record)
        info = self._info() | {"margin": margin, "illegal_move": illegal_move}
        return self._observe(), float(np.sign(margin)), True, False, info

    def _observe(self) -> Floats:
        if self.render_mode == "human":
            self.render()
        return views.planes(self.record, self.colour)

    def _info(self) -> Info:
        colour = "black" if self.colour == BLACK else "white"
        return {"action_mask": self.action_masks().astype(np.int8), "colour": colour}
