"""Games and positions as people write them: a file for each format."""
