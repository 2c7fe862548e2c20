"""Drawing, for notebooks and files. These take plain numbers and text, never a game.

boards.py  a board as SVG
html.py    tables and captions
plots.py   figures: their style, saving them, and boards in them
losses.py  the figure of where a player loses discs
"""
