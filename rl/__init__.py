"""Q-learning for Othello. The public API is the names in `__init__.pyi`, and what the manual shows.

They load on first use, so that importing this package, as `--help` does, imports no torch.
"""

import os
import sys

import lazy_loader

# A thread that waits for work spins for milliseconds by default, which slows the other threads
# when the cores are busy. These settings shorten that. OpenMP reads them once, as torch loads.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "20000")  # GNU's, on Linux
    os.environ.setdefault("KMP_BLOCKTIME", "1")  # LLVM's and Intel's, in milliseconds
if sys.platform == "darwin":  # Numba's OpenMP can be a second one beside torch's, and crash
    os.environ.setdefault("NUMBA_THREADING_LAYER", "workqueue")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
