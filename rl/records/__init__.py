"""Reading and writing games and positions, with a module for each file format.

record.py       `Record`: one game, move by move; and `Entry`, which adds what a file says of it
notation.py     square names, and boards as text
files.py        reads games, positions and openings from a file of any format, and saves games
parsed_game.py  a game as a parser finds it, and replaying its moves to check them
textfile.py     a file's text, and errors for the kinds of file that flipq cannot read
movetext.py     parses lists of moves, and results such as 47-17
positions.py    parses boards: on one line (OBF), or drawn row by row

transcript.py   games as people type or paste them
pgn.py          PGN
ggf.py          GGF, the format of GGS and NBoard
spreadsheet.py  CSV
wthor.py        WTHOR, the French federation's binary archive
"""

from .notation import DISCS, colours, diagram, parse_square, square_name, square_names, value_labels
from .record import BadGame, Entry, Record, Start

__all__ = ["DISCS", "BadGame", "Entry", "Record", "Start", "colours", "diagram", "parse_square"]
__all__ += ["square_name", "square_names", "value_labels"]
