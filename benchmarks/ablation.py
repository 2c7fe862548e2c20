"""From the textbook DQN to the default, one setting at a time: 8x8, equal time, one thread."""

import argparse
import os
import statistics
import tempfile

os.environ["OMP_NUM_THREADS"] = "1"  # before torch loads

from flipq.rl import match, train
from flipq.rl.runs.configure import configure
from flipq.rl.settings.parsing import as_words

OPPONENTS, GAMES, SEEDS = ("minimax:3", "positional:2"), 400, (51, 52, 53)
# Each row takes one more setting from the default. A network comes with its width.
STEPS = [
    *(["afterstates"], ["td_lambda"], ["target_every"], ["model", "width"], ["symmetry"], ["lr"]),
    *(["epsilon_end"], ["epsilon"], ["temperature"], ["opening_plies"], ["greed"], ["surprise"]),
    *(["weight_decay"], ["replay_ratio"], ["parallel_games"], ["batch_size"]),
]


def measure(flags, seed):
    runs, quiet = [], {"eval_every": 0, "eval_opponent": ["random"], "eval_games": 2}
    with tempfile.TemporaryDirectory() as folder:
        train(folder, callbacks=[runs.append], **flags | quiet | {"seed": seed, "preset": "none"})
    scores = [match(runs[-1].player, name, games=GAMES, seed=seed).score for name in OPPONENTS]
    return runs[-1].games, *scores


def report(label, flags):
    games, *scores = zip(*(measure(flags, seed) for seed in SEEDS), strict=True)
    cells = (f"{statistics.mean(s):.2f} ({min(s):.2f} to {max(s):.2f})" for s in scores)
    print(f"| {label} | {statistics.mean(games):,.0f} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5, help="for each run")
    budget = {"minutes": parser.parse_args().seconds / 60}

    def settings(**flags):
        return configure(budget | flags).settings.model_dump() | {"recipe": "default"}

    flags, default = settings(recipe="textbook"), settings(preset="long")
    print(f"| change | games | {' | '.join(OPPONENTS)} |\n|---|---|---|---|")
    report("textbook", flags)
    for names in STEPS:
        flags |= {name: default[name] for name in names}
        report(f"`{' '.join(w for name in names for w in as_words(name, flags[name]))}`", flags)
    assert flags == default, "the steps must add up to the default"
    report("the default with `--preset brief`", settings(preset="brief"))


if __name__ == "__main__":
    main()
