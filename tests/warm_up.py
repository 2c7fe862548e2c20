"""Compile one half of the kernels: `python warm_up.py learning`, or `search`."""

import sys
import tempfile

from flipq.rl import match, train


def learning():
    for flags in [{"optimiser": "rmsprop", "traps": True}, {"agent": "tabular", "symmetry": True}]:
        with tempfile.TemporaryDirectory() as folder:
            train(folder, board=4, games=40, eval_every=0, eval_games=2, **flags)


def search():
    match("perfect", "naive", board=4, games=2)


{"learning": learning, "search": search}[sys.argv[1]]()
