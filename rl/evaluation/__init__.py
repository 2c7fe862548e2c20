"""Measuring players: matches, intervals, ratings and exact grades.

match.py           a match: each opening played twice, with colours swapped
openings.py        distinct openings, random or from a file
playing.py         playing a match's games to the end
sides.py           one side of a match: its player on several cores, and its CPU time
intervals.py       the confidence interval of a score

tournament.py      a round robin of matches
ratings.py         Bradley-Terry ratings on the Elo scale
entrants.py        loading a tournament's players and a run's snapshots
referee.py         time limits and forfeits
isolated.py        a user's player in its own process

grade.py           a player's moves compared with the exact solver's
mistakes.py        the positions behind a grade, as a file and as a figure
hold.py            how often a player keeps a won or drawn opening against perfect play
truth.py           positions with their exact values, for grading

analysis.py        a player's move and values in given positions
review.py          what each move of a game lost
player_summary.py  one player's losses over the games of a file
review_many.py     reviewing a file's games on several cores
"""
