"""Anything that chooses moves: baselines, searches, outside engines."""
