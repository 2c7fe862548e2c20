"""Boards and tables as HTML, for notebooks. These take plain numbers and text, never a game."""
