"""Playing an ONNX export without flipq: python examples/onnx_player.py FILE.onnx"""

import sys

import numpy as np
import onnxruntime

session = onnxruntime.InferenceSession(sys.argv[1])
size = session.get_inputs()[0].shape[1]
board = np.pad([[-1, 1], [1, -1]], size // 2 - 1).astype(np.float32)  # the mover's discs are 1
(q,) = session.run(["q"], {"board": board[None]})  # (batch, squares), and -inf where illegal
row, column = divmod(q[0].argmax(), size)
print(f"{'abcdefgh'[column]}{row + 1}, which is worth {q[0].max():+.3f}")
