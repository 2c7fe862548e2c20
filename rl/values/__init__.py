"""Q-functions: what a learner learns, and all that a player needs.

qfunction.py  the contract, and the reward
qtable.py     the table
qnetwork.py   any torch network, with or without afterstates
noise.py      exploring with noisy layers
spec.py       what an export says about its values
building.py   a network from its spec
"""
