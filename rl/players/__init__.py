"""Whatever chooses a move.

base.py       the contracts: `Player`, `ValuePlayer` and `Turn`
baselines.py  the fixed opponents: random, naive, greedy, minimax and positional
learned.py    the move with the highest Q-value, alone or with a search on top
perfect.py    the exact solver
levels.py     opponents for people
human.py      a person at the terminal
outside.py    a player in another process: starting it, talking to it and ending it
engines.py    outside engines that speak GTP or NBoard
"""
