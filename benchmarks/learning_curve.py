"""Strength and games against CPU-seconds on 8x8: flipq's default DQN beside OpenSpiel's DQN.

OpenSpiel's settings first get a trial each, and the best gets the whole time. Each of flipq's
points is a run of its own, as its learning rate follows the budget; they stop at a tenth of the
time. Every job has one thread,
and start-up and evaluation are off the clock on both sides.
"""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure
from open_spiel_dqn import SETTINGS, OpenSpielDQN

from flipq.rl import MatchResult, match
from flipq.rl.runs.start import start

OPPONENT, GAMES, SEED = "positional:2", 400, 21
SHARES = (1 / 600, 1 / 300, 1 / 200, 1 / 150, 1 / 110, 1 / 60, 1 / 30, 1 / 10, 1 / 3, 1)


class Point(NamedTuple):
    seconds: float
    games: int
    result: MatchResult


def trial(setting: str, seconds: float) -> tuple[float, float]:
    """Scores against the yardstick and against random, which tells weak players apart."""
    player = OpenSpielDQN(setting, seconds, seed=1)
    list(player.train([seconds]))
    return match(player, OPPONENT, games=200).score, match(player, "random", games=200).score


def open_spiel_curve(setting: str, seconds: float) -> list[Point]:
    player = OpenSpielDQN(setting, seconds, SEED)
    marks = player.train([share * seconds for share in SHARES])
    return [Point(*mark, match(player, OPPONENT, games=GAMES, seed=SEED)) for mark in marks]


def flipq_point(seconds: float) -> Point:
    clock: list[float] = []
    flags = {"minutes": seconds / 60, "threads": 1, "seed": SEED, "eval_every": 0}
    flags |= {"eval_opponent": ["random"], "eval_games": 2}
    with tempfile.TemporaryDirectory() as folder:
        status = start(flags, Path(folder), watcher=lambda _: clock.append(time.process_time()))
        result = match(Path(folder), OPPONENT, games=GAMES, seed=SEED)
    return Point(clock[-1] - clock[0], status.progress.games, result)


def flipq_curve(seconds: float) -> list[Point]:
    flipq_point(0.1)  # compiles
    return [flipq_point(share * seconds) for share in SHARES[:-2]]


def plot(curves: dict[str, list[Point]], path: Path) -> None:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    strength, volume = figure.subplots(1, 2)
    for name, points in curves.items():
        seconds = [point.seconds for point in points]
        strength.plot(seconds, [point.result.score for point in points], "o-", label=name)
        strength.fill_between(
            seconds, *zip(*(p.result.ci95 for p in points), strict=True), alpha=0.2
        )
        volume.plot(seconds, [point.games for point in points], "o-")
    strength.set(title=f"8x8 score against {OPPONENT}, no search", ylim=(0, 1))
    volume.set(title="Games of self-play", yscale="log")
    for axes in (strength, volume):
        axes.set(xscale="log", xlabel="CPU-seconds of training")
        axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=2)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="for OpenSpiel")
    parser.add_argument(
        "--trial-seconds", type=float, default=45, help="for each OpenSpiel setting"
    )
    parser.add_argument("--jobs", type=int, default=1, help="at most the number of cores")
    parser.add_argument("--plot", type=Path, default=Path("learning-curve.png"))
    options = parser.parse_args()
    with ProcessPoolExecutor(options.jobs) as pool:
        trials = dict(
            zip(
                SETTINGS,
                pool.map(trial, SETTINGS, [options.trial_seconds] * len(SETTINGS)),
                strict=True,
            )
        )
        for setting, (yardstick, random) in trials.items():
            print(f"{setting}: {yardstick:.3f} against {OPPONENT}, {random:.3f} against random")
        best = max(trials, key=lambda setting: sum(trials[setting]))
        theirs = pool.submit(open_spiel_curve, best, options.seconds).result()
        curves = {
            "flipq": pool.submit(flipq_curve, options.seconds).result(),
            f"OpenSpiel DQN ({best})": theirs,
        }
    for name, points in curves.items():
        print(name)
        for seconds, games, result in points:
            low, high = result.ci95
            print(
                f"  {seconds:7.2f} CPU-s {games:10,} games  "
                f"{result.score:.3f} ({low:.3f} to {high:.3f})"
            )
    plot(curves, options.plot)
    goal = theirs[-1]
    for point in curves["flipq"]:
        if point.result.score >= goal.result.score:
            print(f"flipq has that score in 1/{goal.seconds / point.seconds:.0f} of the time.")
            return
    print("flipq does not reach OpenSpiel's final score.")


if __name__ == "__main__":
    main()
