"""Print the table's updates in the last game of a short run: `python docs/trace.py`."""

import tempfile
from unittest.mock import patch

from flipq.rl import train
from flipq.rl.learning.tabular import TabularAgent
from flipq.rl.learning.targets import value_of
from flipq.rl.records.notation import square_name

GAMES = 300
learn, lines = TabularAgent.learn, []


def traced(agent, batch):
    """The real update, with Q read before and after it. A classic batch is one game, backwards."""
    old, targets = value_of(agent.q.values(batch.positions), batch.moves), agent.targets(batch)
    errors = learn(agent, batch)
    new = value_of(agent.q.values(batch.positions), batch.moves)
    lines.clear()
    for row in reversed(range(len(old))):
        numbers = (
            f"{value:+.3f}" for value in (old[row], batch.rewards[row], targets[row], new[row])
        )
        cells = square_name(agent.q.game, batch.moves[row]), f"{batch.signs[row]:d}", *numbers
        lines.append(f"| {' | '.join(cells)} |")
    return errors


with tempfile.TemporaryDirectory() as folder, patch.object(TabularAgent, "learn", traced):
    train(folder, recipe="classic", games=GAMES, seed=0, eval_every=0)
print(
    "| move | sign | old Q | reward | target | new Q |",
    "|---|---|---|---|---|---|",
    *lines,
    sep="\n",
)
