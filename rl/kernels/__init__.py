"""The pattern network's compiled twin. It computes nothing that `models/pattern.py` does not.

evaluator.py         its value for one position, for acting, learning and search
compiled_pattern.py  the evaluator for batches, and the module's weights in the evaluator's layout
gradients.py         the gradient of its table, and RMSprop's step on the rows that have one
agreement.py         decides whether these kernels may stand in for the module
simd.py              vector instructions and references, for writing kernels
"""
