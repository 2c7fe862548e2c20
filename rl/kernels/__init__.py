"""The pattern network's compiled twin. It computes nothing that `models/pattern.py` does not.

evaluator.py  its value for one position, for acting, learning and search
weights.py    its weights as the evaluator reads them, and their 16-bit copy
batches.py    the evaluator for batches
gradients.py  the gradient of its table, and RMSprop's step on the rows that have one
agreement.py  decides whether these kernels may be used
simd.py       vector instructions and references, for writing kernels
threads.py    keeps the kernels to torch's number of threads
"""
