"""Give a trained pattern network other lines, to go on training it with `--init`.

    python benchmarks/reline.py old.safetensors new.safetensors \
        --drop "a1 b1 c1 d1 a2 b2 c2 d2" --add "a1 b1 c1 d1 e1 a2 b2 c2 d2 e2"

Lines are named as seen from the top left; in capitals, a new one also reads who may play where. A
line that stays keeps its rows. A dropped line hands its rows to a new one that holds all its
squares, or else leaves behind its mean row in the network's own games. Other rows start afresh.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from flipq.models.lines import DISCS, DISCS_AND_MOVES
from flipq.rl import load_player
from flipq.rl.games.boards import random_games
from flipq.rl.records.notation import parse_square
from flipq.rl.storage import exports, tensorfile
from flipq.rl.values.qnetwork import QNetwork


def lines_of(network):
    return [(tuple(squares), tuple(digits)) for squares, digits in network.architecture["lines"]]


def tables(network):
    """Each line's part of the table, and last the counts' part."""
    sizes = [(max(digits) + 1) ** len(squares) for squares, digits in lines_of(network)]
    *parts, counts = network.table.data.tensor_split(np.cumsum(sizes).tolist())
    return dict(zip(lines_of(network), parts, strict=True)), counts


def codes_within(line, larger):
    """For each code of the larger line, that of the line inside it."""
    base = max(line[1]) + 1
    codes = np.arange(base ** len(larger[0]))
    digits = (codes // base ** larger[0].index(square) % base for square in line[0])
    return sum(digit * base**place for place, digit in enumerate(digits))


def mean_sum(q, line):
    """What a line adds to a corner's sum, on average."""
    boards, seen = random_games(q.game, 200, 6, np.random.default_rng(0)), []
    while len(games := boards.unfinished()):
        seen.append(q.network.rows(q.planes(boards.positions[games])))
        boards.play(games, q.values(boards.positions[games]).argmax(axis=1))
    offsets = q.network.layout.offsets
    readings = offsets == np.unique(offsets)[lines_of(q.network).index(line)]
    return q.network.table.data[torch.cat(seen)[:, :, readings]].sum(2).mean((0, 1))


def relined(old, dropped, added):
    kept = [line for line in lines_of(old.network) if line not in dropped]
    architecture = old.spec.architecture | {"lines": kept + added}
    new = QNetwork(old.game, old.spec.replaced(architecture=architecture))
    new.restore(old.state() | {"table": new.state()["table"]})
    (before, old_counts), (after, counts) = tables(old.network), tables(new.network)
    counts[:] = old_counts
    for line, rows in before.items():
        heirs = [other for other in added if other[1] == line[1] and {*line[0]} <= {*other[0]}]
        if line in kept:
            after[line][:] = rows
        elif heirs:
            after[heirs[0]] += rows[codes_within(line, heirs[0])]
        else:  # every position reads one of the last rows, by its number of discs
            counts[-old.game.squares - 1 :] += mean_sum(old, line)
    return new


def main():
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=layout)
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    parser.add_argument("--drop", nargs="+", default=[], metavar="LINE")
    parser.add_argument("--add", nargs="+", default=[], metavar="LINE")
    options = parser.parse_args()
    old = load_player(options.old).q

    def line(text):
        squares = tuple(parse_square(old.game, word) for word in text.split())
        if None in squares:
            parser.error(f"{text!r} is not a list of squares on {old.game}.")
        return squares, DISCS_AND_MOVES if text.isupper() else DISCS

    if unknown := [text for text in options.drop if line(text) not in lines_of(old.network)]:
        parser.error(f"{options.old} does not read the line {unknown[0]!r}.")
    if options.new.exists():
        parser.error(f"{options.new} exists.")
    new = relined(old, [*map(line, options.drop)], [*map(line, options.add)])
    description = replace(exports.read(options.old, tensorfile.describe), spec=new.spec)
    options.new.write_bytes(exports.encoded_export(description, new.state()))


if __name__ == "__main__":
    main()
