"""Learning from play. These seven files explain the default learner, in this order:

    loop.py                  play a round of games, store it, learn from batches
    collector.py             self-play: how games become transitions
    targets.py               λ-returns: what a Q-value should have been
    agent.py                 the steps that the table and the network share
    ../values/qnetwork.py    afterstates: Q-values from a network
    ../../models/pattern.py  the network
    dqn.py                   the update

They use:

    replay.py          the replay buffer
    exploration.py     softmax, ε-greedy, random openings and greed
    schedules.py       the learning rate, ε and a round's size, over a run
    optimiser.py       AdamW; rmsprop.py has the other optimiser
    opponents.py       opponents other than the learner itself
    processes.py       several processes that train together

Flags and other agents bring in:

    tabular.py         the table's update
    sweep.py           filling a table by planning
    n_step.py          --n-step
    priority.py        --priority
    distributional.py  --atoms
    traps.py           --traps
    recorded.py        --starts and --from-games
    catalogue.py       agents by name
    overrides.py       flags that a user's agent would leave without effect
    guards.py          errors that name the method which returned something unusable
"""
