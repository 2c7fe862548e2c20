"""Print the table of recipes in `learning.md`: the settings in which the learners differ."""

from flipq.rl.learning import recipes
from flipq.rl.learning.settings import flag
from flipq.rl.runs.checks import UNUSED

LEARNERS = [learner for learner in recipes.LEARNERS if learner != "sweep"]


def text(value):
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:,.12g}" if isinstance(value, int | float) else str(value).lower()


def cell(learner, name):
    """The value, and in brackets the one for small boards if that differs."""
    if name in UNUSED["tabular" if learner in ("table", "classic") else "dqn"]:
        return ""
    large, small = (text(recipes.recipe(learner, small=s).values[name]) for s in (False, True))
    return large if small == large else f"{large} ({small})"


print(f"| | {' | '.join(LEARNERS)} |\n|{'---|' * (len(LEARNERS) + 1)}")
for name in recipes.RECIPES:
    print(f"| `{flag(name)}` | {' | '.join(cell(learner, name) for learner in LEARNERS)} |")
