"""Looking ahead on learned values, and solving endings exactly.

The names are those of the Chess Programming Wiki. `docs/search.md` has a diagram.

A searched move goes from `players/learned.py` through two files:

    deepening.py   iterative deepening: how deep to search, and when to solve instead
    alphabeta.py   alpha-beta in plain Python, for any game and Q-function; read this first
    or midgame.py  the same search, compiled for Othello and the pattern network

A solved move goes from `players/perfect.py` through one:

    endgame.py     finds the exact score from null-window searches (MTD(f)), compiled

They use:

    tables.py      the transposition table, and lists of ordered moves
    directions.py  Othello's rules for one position
    probcut.py     fits the margins of a selective search
    discs.py       turns learned values into final margins
    clock.py       counts nodes, and stops a search at its deadline or on Ctrl-C
"""
