"""ONNX exports side by side: their sizes, and the time a board on one thread.

python benchmarks/onnx_speed.py FILE.onnx...
"""

import sys
import timeit
from pathlib import Path

import numpy as np
import onnxruntime

from flipq.rl import make_game
from flipq.rl.games.boards import random_positions

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
for file in sys.argv[1:]:
    session = onnxruntime.InferenceSession(file, options)
    game = make_game(board=session.get_inputs()[0].shape[1])
    planes = game.planes(random_positions(game, games=50))
    boards = np.random.default_rng(0).permutation(planes[:, 0] - planes[:, 1])[:500]
    print(f"{file}: {Path(file).stat().st_size / 1e6:.1f} MB", end="")
    for batch in (1, 500):
        feeds = [{"board": part} for part in np.split(boards, len(boards) // batch)]

        def run(session=session, feeds=feeds):
            return [session.run(None, feed) for feed in feeds]

        seconds = min(timeit.repeat(run, number=1, repeat=2))
        print(f"; {1000 * seconds / len(boards):.2f} ms a board in batches of {batch}", end="")
    print()
