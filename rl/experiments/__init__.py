"""Comparing learners, drawing what they learned, and checking users' own code.

compare.py  `compare`: training several arms on several seeds, in parallel
plan.py     a comparison's arms, seeds and budget, and its `comparison.json`
results.py  grades and matches for the finished runs, as `results.csv` and `results.md`
curves.py   finding runs, grouping their seeds, and averaging their learning curves
figure.py   `plot`: drawing those curves, and a tournament's ratings
show.py     `show`: positions with a player's values
classic.py  the 4x4 table experiments of harada4atsushi/reversi
checking/   `check`: testing a user's agent, game, network or player
"""
