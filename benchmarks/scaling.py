"""Cost as the board, the run and the number of processes grow. Each row is a real `flipq train`."""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from flipq.rl import MatchResult, match
from flipq.rl.recipes import BRIEF
from flipq.rl.runs.metrics import read_rows
from flipq.rl.settings import flag
from flipq.rl.storage.folder import RunFolder

TRAIN = Path(__file__).parents[1] / "train.py"
OPPONENT = "positional:4"


class Cost(NamedTuple):
    speed: float  # games a second, in the second half of the run, as early rounds are small
    megabytes: float  # the peak of the largest process
    result: MatchResult


def measure(label: str, flags: str, seconds: float, baseline: Cost | None = None) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        budget = f"--minutes {seconds / 60} --seed 31 --eval-every 0 --eval-games 2"
        command = [sys.executable, TRAIN, "--out", folder, *flags.split(), *budget.split()]
        process, peak = (
            psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL),
            0,
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, *(p.memory_info().rss for p in [process, *process.children()]))
            time.sleep(0.1)
        rows = read_rows(RunFolder(Path(folder)).metrics)
        middle = next(row for row in rows if row.seconds >= seconds / 2)
        speed = (rows[-1].games - middle.games) / (rows[-1].seconds - middle.seconds)
        cost = Cost(speed, peak / 1e6, match(folder, OPPONENT, seed=31))
    baseline, (low, high) = baseline or cost, cost.result.ci95
    print(
        f"{label:24} {cost.speed:7,.0f} games/s ({cost.speed / baseline.speed:5.2f}x) "
        f"{cost.megabytes:5.0f} MB ({cost.megabytes / baseline.megabytes:.2f}x)  "
        f"{cost.result.score:.3f} ({low:.3f} to {high:.3f}) against {OPPONENT}",
        flush=True,
    )
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=8, help="for a short run")
    short = parser.parse_args().seconds
    same = " ".join(f"{flag(name)} {value}" for name, value in BRIEF.items())  # at both lengths
    base = measure(f"8x8, {short:g} s", f"--board 8 {same}", short)
    measure(f"8x8, {10 * short:g} s", f"--board 8 {same}", 10 * short, base)
    for board in (6, 4):
        measure(f"{board}x{board}, {short:g} s", f"--board {board}", short, base)
    print(f"\n8x8 for {8 * short:g} s:")
    one = measure("1 process, 1 thread", "--threads 1", 8 * short)
    measure("2 processes, 1 thread", "--threads 1 --devices 2", 8 * short, one)


if __name__ == "__main__":
    main()
