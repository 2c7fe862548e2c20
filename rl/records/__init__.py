"""Reading and writing games and positions, with a module for each file format.

record.py       `Record`: one game, move by move, with undo
notation.py     square names, and boards as text
reading.py      games, positions and openings from a file of any format
writing.py      saving games, in the format that the file's ending names
parsed_game.py  a game as a parser finds it, and replaying its moves to check them
entry.py        a replayed game with its details, or the reason that it is bad
textfile.py     a file's text, and errors for the kinds of file that flipq cannot read
movetext.py     parsing lists of moves
results.py      parsing results, such as 47-17

transcript.py   games as people type or paste them
diagrams.py     boards drawn row by row
obf.py          boards on one line
pgn.py          PGN
ggf.py          GGF, the format of GGS and NBoard
spreadsheet.py  CSV
wthor.py        WTHOR, the French federation's binary archive
"""
