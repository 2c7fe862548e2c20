"""A player of your own: it takes corners, and otherwise leaves the opponent the fewest moves.

flipq match examples/player.py:Cramping greedy --board 6 --games 200
"""

import numpy as np

from flipq.rl import Player


class Cramping(Player):
    deterministic = True  # so that a match never counts the same game twice

    def choose(self, turn):
        """One move for each of `turn.positions`: many games are played at once."""
        game = turn.game
        parents, moves, after = game.expand(turn.positions)  # every legal move, played
        replies = game.legal(after.positions).sum(axis=1)
        replies[after.signs != -1] = 0  # the opponent must pass, or the game is over
        corners = [0, game.columns - 1, game.squares - game.columns, game.squares - 1]
        scores = 10 * np.isin(moves, corners) - replies
        return game.by_move(len(turn.positions), parents, moves, scores).argmax(axis=1)
