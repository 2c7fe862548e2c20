"""From the textbook DQN to the default, one change at a time: 8x8, equal time, one thread a run."""

import argparse
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor

from flipq.rl import match, train
from flipq.rl.recipes import resolve
from flipq.rl.storage.folder import RunFolder
from flipq.rl.storage.tensorfile import describe

OPPONENTS, GAMES, SEEDS = ("minimax:3", "positional:2"), 400, (51, 52, 53)
CHANGES = {  # each row takes these settings from the default recipe
    "textbook": [],
    "+ afterstates": ["afterstates"],
    "+ lambda-returns": ["td_lambda"],
    "- target network": ["target_every"],
    "+ softmax, openings": ["epsilon", "epsilon_end", "temperature", "opening_plies"],
    "+ pattern network": [
        "model",
        "width",
        "lr",
        "weight_decay",
        "batch_size",
        "parallel_games",
        "replay_size",
    ],
    "+ greed": ["greed"],
    "+ surprise (default)": ["surprise"],
}


def measure(flags: dict, seed: int) -> list[float]:
    quiet = {"threads": 1, "eval_every": 0, "eval_opponent": ["random"], "eval_games": 2}
    with tempfile.TemporaryDirectory() as folder:
        run = train(folder, **flags | quiet | {"seed": seed})
        scores = [match(run, opponent, games=GAMES, seed=seed).score for opponent in OPPONENTS]
        return [describe(RunFolder(run).checkpoint).progress.games, *scores]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5, help="for each run")
    parser.add_argument("--jobs", type=int, default=2, help="at most the number of cores")
    options = parser.parse_args()
    budget = {"minutes": options.seconds / 60}
    default = resolve(budget).model_dump()
    flags = resolve(budget | {"recipe": "textbook"}).model_dump() | {"recipe": "default"}
    jobs = {}
    with ProcessPoolExecutor(options.jobs) as pool:
        for label, names in CHANGES.items():
            flags = flags | {name: default[name] for name in names}
            jobs[label] = [pool.submit(measure, flags, seed) for seed in SEEDS]
        assert flags == default, "the changes must add up to the default recipe"
        print(f"mean (lowest to highest) of {len(SEEDS)} seeds against {' and '.join(OPPONENTS)}")
        first = None
        for label, runs in jobs.items():
            games, *scores = zip(*(run.result() for run in runs), strict=True)
            first = first or statistics.mean(scores[-1])
            cells = "  ".join(
                f"{statistics.mean(s):.2f} ({min(s):.2f} to {max(s):.2f})" for s in scores
            )
            ratio = statistics.mean(scores[-1]) / first
            print(
                f"{label:21} {statistics.mean(games):7,.0f} games  {cells}  {ratio:4.1f}x",
                flush=True,
            )


if __name__ == "__main__":
    main()
