"""`flipq check`: does a user's agent, game, network or player do what it should, and if not, why?

verdict.py     the result of a check: what held, and what failed where
subjects.py    finding the classes in a file, and the checks for each
isolated.py    checking many files in another process, which may hang or crash

cases.py       hand-built moves, with their targets under Q-learning and under the usual slips
hand_built.py  a table and a network that have the cases' values
agents.py      an agent's `targets` and `learn` on those cases
games.py       the contract of a game
networks.py    the contract of a network
players.py     the contract of a player
"""
