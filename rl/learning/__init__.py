"""Learning from play. Read in this order: loop, collector, agent, targets, dqn."""
