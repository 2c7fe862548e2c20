"""Whether reading a game file takes linear time, whatever the file holds.

Each format's opening is followed by a long run of one character, or of one short piece of text.
Ten times the length should take about ten times as long. A quadratic reader would take a hundred.
"""

import argparse
import itertools
import logging
import time
from contextlib import suppress

from flipq.rl import FlipqError
from flipq.rl.games import make_games
from flipq.rl.records.files import parse_games

BOARDS = make_games()
BOARD_LINE = "-----OX--XO----- X"
OPENINGS = {
    "transcript": ["", "f5", "f5 d6 ", "Tiger:", "f5 d6 {", "1", "Result: 1", "["],
    "board": [BOARD_LINE, f"{BOARD_LINE};", "--OX\n-XO-\n-OX", "a b c", "+-", "White"],
    "PGN": [f'[Event "a"]\n{text}' for text in ("", "[Black", '[Black "', "1. f5 {", '[FEN "p/')],
    "GGF": [f"(;GM[Othello]{text}" for text in ("", "PB[", "B[", "BO[8 ", "RE[1", ";)")],
    "CSV": [f"id,result,moves\n1,,f5d6\n{text}" for text in ("", '"', "2,", "2,,f5", "2,1")],
    "WTHOR": ["\x14\x05\x01\x01\x01\0\0\0\0\0\x01\x01\x08\0\x16\0"],
}
PIECES = [
    *" \t\n,;:.-+*/|\"'[]{}()#1aXp\\",
    *(
        "f5",
        "f5 ",
        "f5\n",
        "d\n6",
        "a,",
        "1. ",
        "- ",
        "| ",
        "[a",
        '[a"',
        '[a "b"]',
        '" ',
        "(;",
        "B[",
        "(;B[",
    ),
    *('a",b,"c\n', "-OX-\n", "word "),
]


def seconds(content):
    start = time.process_time()
    with suppress(FlipqError):
        for _ in parse_games(content.encode(), BOARDS):
            pass
    return time.process_time() - start


def growth(opening, piece, size):
    """(how many times longer ten times the size takes, that longer time). Two such lines."""
    short, long = ((opening + piece * (n // len(piece)) + "x\n") * 2 for n in (size // 10, size))
    taken = seconds(long)
    return taken / max(min(seconds(short) for _ in range(2)), 1e-3), taken


def main(argv=None):
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=layout)
    parser.add_argument("--size", type=int, default=20_000, help="characters in a long run")
    size = parser.parse_args(argv).size
    logging.disable(logging.WARNING)
    seconds("f5 d6")  # loads the kernels
    for name, openings in OPENINGS.items():
        cases = {case: growth(*case, size) for case in itertools.product(openings, PIECES)}
        steepest, slowest = (max(cases, key=lambda case: cases[case][i]) for i in (0, 1))
        print(
            f"{name:10} {len(cases)} files: at most {cases[steepest][0]:.1f}x, for {steepest!a}; "
            f"at most {cases[slowest][1]:.2f} s, for {slowest!a}",
            flush=True,
        )


if __name__ == "__main__":
    main()
