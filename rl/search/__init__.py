"""Looking ahead on learned values, and solving endings exactly.

The names are those of the Chess Programming Wiki. `docs/search.md` has a diagram.

A searched move goes from `players/search.py` through two files:

    deepening.py       iterative deepening: how deep to search, and when to solve instead
    alphabeta.py       alpha-beta in plain Python, for any game and Q-function; read this first
    or midgame.py      the same search, compiled for Othello and the pattern network

A solved move goes from `players/perfect.py` through three:

    solver.py          finds the exact score from null-window searches (MTD(f))
    endgame.py         the null-window search
    last_squares.py    the same for the last six empty squares

Both use:

    root_moves.py      the moves of the position being searched, and their scores
    transpositions.py  the transposition table
    move_lists.py      move ordering
    probcut.py         fits the margins of a selective search
    stability.py       discs that can never be flipped
    directions.py      Othello's rules for one position
    clock.py           counts nodes, and stops a search at its deadline or on Ctrl-C
    compiling.py       loads the kernels, and decides whether they may stand in for a Q-function
"""
