"""Talking to other Othello programs, in the NBoard and GTP protocols.

process.py        an outside engine's process
outside.py        the base class of players that run in such a process
gtp_client.py     a GTP engine as a player          gtp_server.py     any player as a GTP engine
nboard_client.py  an NBoard engine as a player      nboard_server.py  any player as an NBoard engine
nboard_game.py    the game and clocks that an NBoard program has set up
"""
