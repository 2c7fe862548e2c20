"""The shipped players, one export a board. This file makes them travel in the wheel."""
