"""The commands. Each imports its heavy modules only when it runs, so `--help` is quick.

main.py           parses the command line, runs a command, and turns errors into one line
options.py        options that several commands share
setting_flags.py  a flag for each training setting
activity.py       the progress line of running jobs
streams.py        standard streams that are closed or full
report.py         scores and tables as text
review_report.py  a reviewed game as text and as JSON
terminal_game.py  one game between a person and a player, for `flipq play`

train.py          train a player
export.py         write a run's player as one file
match.py          play a match
tournament.py     play a round robin, and rate the players
play.py           play in the terminal
serve.py          play in the browser
review.py         find what each move of a game lost
analyze.py        show a player's move and values in given positions
grade.py          grade a player against the exact solver
solve.py          solve positions exactly
compare.py        train and compare several sets of flags
plot.py           draw learning curves
classic.py        rerun the classic 4x4 experiments
gtp.py            run as a GTP engine
nboard.py         run as an NBoard engine
perft.py          count the leaves of the game tree
"""
