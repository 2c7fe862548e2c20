"""Q-functions: what a learner learns, and all that a player needs.

qfunction.py  the contract, and the reward
qtable.py     the table
qnetwork.py   any torch network, with or without afterstates
spec.py       what an export says about its values
catalogue.py  networks by name
building.py   a network from its spec
on_boards.py  a network with Othello's rules in torch, for an ONNX export
discs.py      values as final margins in discs

The rest makes the pattern network fast, and computes nothing that `models/pattern.py` does not:

evaluator.py        its value for one position, for acting, learning and search
weights.py          its weights as the evaluator reads them, and their 16-bit copy
pattern_kernels.py  the evaluator for batches
gradients.py        the gradient of its table
pattern_check.py    decides whether those kernels may be used
simd.py, references.py and threads.py are tools for writing those kernels.
"""
