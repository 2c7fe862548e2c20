"""Learning from play: one collector, one replay buffer, one targets module, two agents."""
