"""Measuring players: matches, intervals, ratings and exact grades."""
