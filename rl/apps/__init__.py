"""What people run. Nothing here is needed to understand the learning.

cli/               the `flipq` command
web/               the board in the browser
terminal_game.py   one game between a person and a player, in the terminal
analysis.py        a player's move and values in given positions, or their exact scores
review.py          what each move of a game lost
review_report.py   reviewing the games of a file, and the reviews as text and as JSON
gtp_server.py      any player as a GTP engine, and what the two engines share
nboard_server.py   any player as an NBoard engine
"""
