"""Measuring players: matches, intervals, ratings and exact grades.

match.py       a match: each opening played twice, with colours swapped
playing.py     playing a match's games to the end, on several cores, and counting CPU time
statistics.py  a score's interval, Elo ratings, and significance over seeds

tournament.py  a round robin of matches, among players and a run's snapshots
referee.py     time limits, forfeits, and a user's player in its own process

grade.py       a player against the exact solver: move by move, or playing openings out
truth.py       positions with their exact values, for grading
mistakes.py    a figure of where a graded player loses discs
"""
