"""The `flipq` command. A command parses, calls and prints.

Each imports its work only when it runs, so `--help` is quick.

main.py        runs a command line, and turns errors into one line
options.py     options that several commands share, and a flag for each setting
terminal.py    the progress line, and standard streams that are closed or full
train.py       train, export
measure.py     match, tournament, grade, perft
play.py        play, serve, review, analyze, solve, gtp, nboard
experiment.py  compare, plot, classic, check
"""
