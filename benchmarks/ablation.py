"""From the textbook DQN to the default, one idea at a time: 8x8, equal time, one thread."""

import argparse
import os
import statistics
import tempfile

os.environ["OMP_NUM_THREADS"] = "1"  # before torch loads

from flipq.rl import match, train
from flipq.rl.runs.configure import configure

OPPONENTS, GAMES, SEEDS = ("minimax:3", "positional:2"), 400, (51, 52, 53)
# Each row takes one more idea from the default, with the settings that belong to it.
STEPS = {
    "afterstates": "afterstates",
    "λ-returns, and no target network": "td_lambda lambda_halving target_every",
    "softmax exploration from random openings": "epsilon epsilon_end temperature opening_plies",
    "larger rounds, and batches that grow": (
        "batch_size batch_growth replay_size replay_ratio parallel_games"
    ),
    "the pattern network": "model width symmetry weight_decay",
    "RMSprop on the rows that a batch read": "optimiser lr",
    "greed, traps, and more weight on large errors: the default": (
        "greed greed_share greed_plies traps surprise"
    ),
}


def measure(flags, seed):
    runs, quiet = [], {"eval_every": 0, "eval_opponent": ["random"], "eval_games": 2}
    with tempfile.TemporaryDirectory() as folder:
        train(folder, callbacks=[runs.append], **flags | quiet | {"seed": seed})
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

    flags, default = settings(recipe="textbook"), settings()
    changed = {name: default[name] for name in " ".join(STEPS.values()).split()}
    assert flags | changed == default, "the steps must add up to the default"
    print(f"| change | games | {' | '.join(OPPONENTS)} |\n|---|---|---|---|")
    report("textbook", flags)
    for label, names in STEPS.items():
        flags |= {name: default[name] for name in names.split()}
        report(label, flags)


if __name__ == "__main__":
    main()
