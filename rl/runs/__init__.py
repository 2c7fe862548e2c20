"""A run: its folder, training loop, checkpoints and exports."""
