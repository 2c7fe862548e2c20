"""Many runs at once: comparisons and the classic experiments.

arms.py       `compare`: from arms (sets of flags), grids and a budget to a plan
comparing.py  training a plan's arms on several seeds, and measuring them
plan.py       a comparison's arms, seeds and budget, and its `comparison.json`
workers.py    running tasks in parallel processes
results.py    grades and matches for the finished runs, and `results.csv`
seeds.py      statistics over seeds: intervals and significance
summary.py    the Markdown tables
curves.py     finding runs, grouping their seeds, and averaging their learning curves
figure.py     drawing the curves
classic.py    the 4x4 table experiments of harada4atsushi/reversi
"""
