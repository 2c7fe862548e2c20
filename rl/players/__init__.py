"""Whatever chooses a move.

base.py       the contracts: `Player`, `ValuePlayer` and `Turn`
baselines.py  random, naive and greedy
minimax.py    minimax and positional, the yardsticks
learned.py    the move with the highest Q-value
search.py     a search on learned values
perfect.py    the exact solver
levels.py     opponents for people
human.py      a person at the terminal
advice.py     what a player can tell beyond its move: discs, depth and the best line
"""
