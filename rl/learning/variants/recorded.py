"""Training from a file: `--starts` begins where its games stop; `--from-games` replays them."""

from typing import NamedTuple

import numpy as np

from ...games import BLACK, NO_MOVE, Boards, Game
from ...records import Record
from ...support import Ints, Positions
from ..settings import Settings


class RecordedGames(NamedTuple):
    """A file's games as arrays. Checkpoints hold them, so a resumed run does not need the file."""

    positions: Positions  # where each game began
    turns: Ints  # who was to move there
    moves: Ints  # (games, squares), padded with NO_MOVE

    @classmethod
    def of(cls, record: Record) -> "RecordedGames":
        moves = record.moves + [NO_MOVE] * (record.game.squares - len(record.moves))
        turns = np.array(record.turns[:1], np.int8)
        return cls(record.positions[0], turns, np.array([moves], np.int8))


def begin_games(
    game: Game,
    settings: Settings,
    recorded: RecordedGames | None,
    numbers: Ints,
    rng: np.random.Generator,
) -> tuple[Boards, Ints | None]:
    """The boards of a round's games, and with `--from-games`, the moves to replay on them."""
    boards = Boards(game, len(numbers))
    if recorded is None:
        return boards, None

    count = len(recorded.turns)
    if settings.from_games:  # every game once, in a shuffled order, and then all of them again
        rows = np.random.default_rng(settings.seed).permutation(count)[numbers % count]
    else:
        rows = rng.integers(count, size=len(numbers))
    positions, turns, moves = recorded.positions[rows], recorded.turns[rows], recorded.moves[rows]
    if settings.starts:  # the other games keep the usual start
        usual = rng.random(len(numbers)) >= settings.starts_share
        positions[usual], turns[usual], moves[usual] = boards.positions[usual], BLACK, NO_MOVE
    boards.has_history = bool((positions == boards.positions).all() and (turns == BLACK).all())
    boards.positions[:], boards.turns[:] = positions, turns
    if settings.from_games:
        return boards, moves.astype(np.int64)
    boards.replay(moves)
    return boards, None
