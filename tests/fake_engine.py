"""A scripted engine. Arguments: its protocol, how it answers when asked for a move, a folder.

It leaves its process ids in the folder, and every line that it hears.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import plain

GTP = {"resigns": "= RESIGN", "cheats": "= A1", "passes": "= pass", "refuses": "? no"}
NBOARD = {"cheats": "=== A1", "passes": "=== PA", "ntest": "=== {}/-1.30/0.1"}
NBOARD |= {"edax": "=== {} -1.00 0.0", "burns": "=== {}"}
BURN = 0.02  # CPU-seconds a move

protocol, how, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3])
pids = [os.getpid()]
if how == "hangs":
    pids.append(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"]).pid)
with (folder / "pids").open("a") as file:
    print(*pids, file=file)


def think():
    print("loading weights\n" * 20 + "out of \x1b[31mcheese", file=sys.stderr, flush=True)
    (folder / "thinking").touch()
    if how == "dies":
        sys.exit(3)
    if how == "hangs":
        time.sleep(60)
    start = time.process_time()
    while how == "burns" and time.process_time() < start + BURN:
        pass


def speak_gtp(lines):
    for line in lines:
        if line.startswith("genmove"):
            think()
        print(GTP[how] if line.startswith("genmove") else "=", end="\n\n", flush=True)


def speak_nboard(lines):
    """Plays the first legal move. Unless it is told of each pass, it loses track of the mover."""
    print("Copyright nobody\n")
    for line in lines:
        command, *words = line.split()
        if line.startswith("set game"):
            size, cells, mover = line.partition("BO[")[2].partition("]")[0].split()
            size = int(size)
            board = tuple(0 if cell == "-" else 1 if cell == mover else -1 for cell in cells)
        elif line == "move PA":
            board = plain.turned(board)
        elif command == "move":
            board = plain.play(board, size * (int(words[0][1]) - 1) + "ABCDEFGH".index(words[0][0]))
        elif command == "ping":
            print("=== H9", f"pong {words[0]}", sep="\n", flush=True)  # a stale move comes first
        elif command == "go":
            think()
            row, column = divmod(plain.moves(board)[0], size)
            answer = NBOARD[how].format(f"{'abcdefgh'[column]}{row + 1}")
            print("status Thinking", "search H9 0 0 1", "", answer, sep="\n", flush=True)


def heard():
    for line in sys.stdin:
        with (folder / "heard").open("a") as file:
            file.write(line)
        if line.strip() == "quit":
            return
        yield line.strip()


(speak_gtp if protocol == "gtp" else speak_nboard)(heard())
