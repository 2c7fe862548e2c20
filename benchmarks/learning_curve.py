"""Strength and games against CPU-seconds on 8x8: flipq's DQN beside other libraries' learners.

A peer's settings first get a trial each, and the best gets the whole time. Each of flipq's points
is a run of its own, as its learning rate follows the budget; they stop at a tenth of the time.
Every job has one thread and a core of its own. Start-up and evaluation are off every clock.

Trials and curves are kept in --out, so the same command goes on after an interruption.
"""

import argparse
import json
import os
import tempfile
import time
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import maskable_ppo
import open_spiel_dqn
from matplotlib.figure import Figure

from flipq.rl import Player, match, train

OPPONENT, GAMES, SEED = "positional:2", 400, 21
OUR_SHARES = (1 / 2400, 1 / 1200, 1 / 600, 1 / 200, 1 / 60, 1 / 20, 1 / 10)  # of a peer's time
PEER_SHARES = (1 / 200, 1 / 60, 1 / 20, 1 / 10, 1 / 4, 1 / 2, 1)
PEERS = {
    "OpenSpiel DQN": (open_spiel_dqn.OpenSpielDQN, open_spiel_dqn.SETTINGS),
    "MaskablePPO": (maskable_ppo.PPO, maskable_ppo.SETTINGS),
}


class Point(NamedTuple):
    seconds: float
    games: int
    score: float
    low: float
    high: float


def measured(player: Player | Path, seconds: float, games: int) -> Point:
    result = match(player, OPPONENT, games=GAMES, seed=SEED)
    return Point(seconds, games, result.score, *result.ci95)


def trial(peer: str, setting: str, seconds: float) -> tuple[float, float]:
    """Scores against the yardstick and against random, which tells weak players apart."""
    player = PEERS[peer][0](setting, seconds, seed=1)
    list(player.train([seconds]))
    return match(player, OPPONENT, games=200).score, match(player, "random", games=200).score


def peer_curve(peer: str, setting: str, seconds: float) -> list[Point]:
    player = PEERS[peer][0](setting, seconds, SEED)
    marks = player.train([share * seconds for share in PEER_SHARES])
    return [measured(player, *mark) for mark in marks]


def flipq_point(seconds: float) -> Point:
    clock: list[tuple[float, int]] = []
    with tempfile.TemporaryDirectory() as folder:
        run = train(
            folder,
            minutes=seconds / 60,
            threads=1,
            seed=SEED,
            eval_every=0,
            eval_opponent=["random"],
            eval_games=2,
            callbacks=[lambda run: clock.append((time.process_time(), run.games))],
        )
        (start, _), (end, games) = clock[0], clock[-1]
        return measured(run, end - start, games)


def flipq_curve(seconds: float) -> list[Point]:
    flipq_point(0.1)  # compiles
    return [flipq_point(share * seconds) for share in OUR_SHARES]


def kept(folder: Path, work: "partial[Any]") -> Any:
    """The work's result, from the folder if it has been done before."""
    file = folder / f"{' '.join(map(str, [work.func.__name__, *work.args]))}.json"
    if not file.exists():
        file.write_text(json.dumps(work()))
    return json.loads(file.read_text())


def results(works: dict[str, Any], folder: Path, pool: Executor) -> dict[str, Any]:
    return dict(zip(works, pool.map(partial(kept, folder), works.values()), strict=True))


def best_setting(peer: str, seconds: float, folder: Path, pool: Executor) -> str:
    works = {setting: partial(trial, peer, setting, seconds) for setting in PEERS[peer][1]}
    trials = results(works, folder, pool)
    for setting, (yardstick, random) in trials.items():
        print(f"{peer}, {setting}: {yardstick:.3f} against {OPPONENT}, {random:.3f} against random")
    return max(trials, key=lambda setting: sum(trials[setting]))


def plot(curves: dict[str, list[Point]], path: Path) -> None:
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    strength, volume = figure.subplots(1, 2)
    for name, points in curves.items():
        seconds, games, scores, lows, highs = zip(*points, strict=True)
        strength.plot(seconds, scores, "o-", label=name)
        strength.fill_between(seconds, lows, highs, alpha=0.2)
        volume.plot(seconds, games, "o-")
    strength.set(title=f"8x8 score against {OPPONENT}, no search", ylim=(0, 1))
    volume.set(title="Games of training", yscale="log")
    for axes in (strength, volume):
        axes.set(xscale="log", xlabel="CPU-seconds of training")
        axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(path, dpi=110)


def report(name: str, points: list[Point], ours: list[Point]) -> None:
    print(name)
    for seconds, games, score, low, high in points:
        print(f"  {seconds:7.2f} CPU-s {games:10,} games  {score:.3f} ({low:.3f} to {high:.3f})")
    if points is ours:
        return
    if ahead := [point for point in ours if point.score >= points[-1].score]:
        print(
            f"  flipq has that score in 1/{points[-1].seconds / ahead[0].seconds:.0f} of the time."
        )
    else:
        print("  flipq does not reach that score.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600.0, help="for each peer")
    parser.add_argument(
        "--trial-seconds", type=float, default=10.0, help="for each of its settings"
    )
    parser.add_argument("--jobs", type=int, default=2, help="at once; at most one for each core")
    parser.add_argument("--out", type=Path, default=Path("checkpoints", "learning-curve"))
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    os.environ["OMP_NUM_THREADS"] = "1"  # for the jobs' processes

    works = {"flipq": partial(flipq_curve, options.seconds)}
    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
        for peer in PEERS:
            best = best_setting(peer, options.trial_seconds, options.out, pool)
            works[f"{peer} ({best})"] = partial(peer_curve, peer, best, options.seconds)
        found = results(works, options.out, pool)
    curves = {name: [Point(*point) for point in points] for name, points in found.items()}
    for name, points in curves.items():
        report(name, points, curves["flipq"])
    plot(curves, options.out / "learning-curve.png")


if __name__ == "__main__":
    main()
