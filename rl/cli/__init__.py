"""The commands. Each imports its heavy modules only when it runs, so `--help` is quick."""
