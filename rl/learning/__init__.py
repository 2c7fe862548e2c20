"""Learning from play. Read these files in this order:

    loop.py                  play a round of games, store it, learn from batches
    tabular.py               the table's update, which is the simplest
    agent.py                 the steps that the table and the network share
    targets.py               what a Q-value should have been: one step, or a λ-return
    collector.py             self-play: how games become transitions, and get their returns
    ../values/qnetwork.py    afterstates: Q-values from a network
    ../../models/pattern.py  the default network
    dqn.py                   the network's update

They use:

    recipes.py      the default of every setting, as a table
    settings.py     what each setting means
    flags.py        settings from what people type, and back
    replay.py       the replay buffer
    exploration.py  softmax, ε-greedy, random openings and greed
    schedules.py    the learning rate, ε, λ and the sizes of rounds and batches, over a run
    optimisers.py   RMSprop, for the pattern network, and AdamW
    opponents.py    opponents other than the learner itself
    overlap.py      playing a round on one core while learning on another
    processes.py    several processes that train together
    guards.py       errors that name the method of a user's agent which went wrong
    variants/       n-step returns, prioritised replay, distributions, learning from a file
"""

from ..support import FlipqError, usercode

# They are listed by path, so that choosing a table imports no torch.
AGENTS: usercode.Registry = {
    "dqn": "flipq.rl.learning.dqn:DQNAgent",
    "tabular": "flipq.rl.learning.tabular:TabularAgent",
    "sweep": "flipq.rl.learning.tabular:SweepAgent",
}


def find_agent(choice: object) -> usercode.Component:
    agent = usercode.find(AGENTS, choice, "--agent", "flipq.rl.learning.agent:Agent")
    if not agent.built_in:
        name = usercode.short(agent.name)
        raise FlipqError(f"{name} must be a subclass of DQNAgent or TabularAgent.")
    return agent
