"""Cost as jobs grow: each command at ten times its usual size, the readers, and training.

Every row is a real command line, in a process of its own.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from flipq.rl import MatchResult, match
from flipq.rl.apps.cli.main import main as flipq
from flipq.rl.runs.metrics import read_rows
from flipq.rl.storage.run_folder import RunFolder

TRAIN = Path(__file__).parents[1] / "train.py"
OPPONENT = "positional:4"


class Job(NamedTuple):
    usual: int
    unit: str
    command: Callable[[int], list[str]]  # for a size; it may write a file in the working folder


def games_file(games: int, moves: int = 60) -> str:
    """A file of fair games between beginners, or of the positions after their first moves."""
    lines = match("positional:2", "positional:1", games=games, seed=31).transcripts()
    Path("games.txt").write_text("".join(f"{line[: 3 * moves]}\n" for line in lines))
    return "games.txt"


def round_robin(matches: int) -> list[str]:
    """The most players who need no more matches than this."""
    players = max(2, int(0.5 + (0.25 + 2 * matches) ** 0.5))
    return ["tournament", *["positional:2"] * players]


JOBS = {
    "match": Job(1000, "games", lambda n: f"match pretrained minimax:3 --games {n}".split()),
    "match --save": Job(
        1000, "games", lambda n: f"match random greedy --games {n} --save games.pgn".split()
    ),
    "tournament --games": Job(
        200, "games", lambda n: f"tournament pretrained greedy minimax:3 --games {n}".split()
    ),
    "tournament": Job(21, "matches", round_robin),
    "review": Job(2, "games", lambda n: ["review", games_file(n)]),
    "review --fast": Job(20, "games", lambda n: ["review", "--fast", games_file(n)]),
    "analyze": Job(1000, "positions", lambda n: ["analyze", "pretrained", games_file(n, 20)]),
    "analyze, search:4": Job(
        200, "positions", lambda n: ["analyze", "search:4:pretrained", games_file(n, 20)]
    ),
}


def peak_megabytes(process: psutil.Popen) -> float:
    """Of the largest process of a family, which is followed to its end."""
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, *(each.memory_info().rss for each in [process, *process.children()]))
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f"This failed: {' '.join(map(str, process.args))}")
    return peak / 1e6


def cpu_seconds(command: list[str]) -> float:
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
        start = time.process_time()
        if flipq(command):
            sys.exit(1)
    return time.process_time() - start


def run_job(name: str, size: int) -> None:
    """Print a job's CPU-seconds. A small one goes first, as starting up would hide their growth."""
    cpu_seconds(JOBS[name].command(1))
    print(cpu_seconds(JOBS[name].command(size)))


def measure_job(name: str, size: int) -> tuple[float, float]:
    """(CPU-seconds, peak megabytes)."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, Path(__file__).resolve(), "--job", name, str(size)]
        process = psutil.Popen(command, cwd=folder, stdout=subprocess.PIPE)
        megabytes = peak_megabytes(process)
        return float(process.communicate()[0]), megabytes


def commands(names: list[str]) -> None:
    for name in names:
        usual, unit, _ = JOBS[name]
        (seconds, memory), (more, bigger) = (measure_job(name, n) for n in (usual, 10 * usual))
        print(
            f"{name:19} {usual:5,} to {10 * usual:6,} {unit:9} "
            f"{seconds:5.2f} to {more:5.2f} CPU-s ({more / seconds:4.1f}x)  "
            f"{memory:4.0f} to {bigger:4.0f} MB ({bigger / memory:.2f}x)",
            flush=True,
        )


class Cost(NamedTuple):
    speed: float  # games a second, in the second half of the run, as early rounds are small
    megabytes: float  # the peak of the largest process
    result: MatchResult


def measure_training(label: str, flags: str, seconds: float, baseline: Cost | None = None) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        budget = f"--minutes {seconds / 60} --seed 31 --eval-every 0 --eval-games 2"
        command = [sys.executable, TRAIN, "--out", folder, *flags.split(), *budget.split()]
        quiet = subprocess.DEVNULL
        peak = peak_megabytes(psutil.Popen(command, stdout=quiet, stderr=quiet))
        rows = read_rows(RunFolder(Path(folder)).metrics)
        middle = next(row for row in rows if row.seconds >= seconds / 2)
        speed = (rows[-1].games - middle.games) / (rows[-1].seconds - middle.seconds)
        cost = Cost(speed, peak, match(folder, OPPONENT, seed=31))
    baseline, (low, high) = baseline or cost, cost.result.ci95
    print(
        f"{label:24} {cost.speed:7,.0f} games/s ({cost.speed / baseline.speed:5.2f}x) "
        f"{cost.megabytes:5.0f} MB ({cost.megabytes / baseline.megabytes:.2f}x)  "
        f"{cost.result.score:.3f} ({low:.3f} to {high:.3f}) against {OPPONENT}",
        flush=True,
    )
    return cost


def training(short: float) -> None:
    same = "--board 8"
    base = measure_training(f"8x8, {short:g} s", same, short)
    measure_training(f"8x8, {10 * short:g} s", same, 10 * short, base)
    for board in (6, 4):
        measure_training(f"{board}x{board}, {short:g} s", f"--board {board}", short, base)
    print(f"\n8x8 for {8 * short:g} s:")
    one = measure_training("1 process, 1 thread", "--threads 1", 8 * short)
    measure_training("1 process, 2 threads", "--threads 2", 8 * short, one)
    measure_training("2 processes, 1 thread", "--threads 1 --devices 2", 8 * short, one)


def beside_other_work(seconds: float) -> None:
    print(f"\n8x8 for {seconds:g} s, beside a busy process:")
    busy = subprocess.Popen([sys.executable, "-c", "while True: pass"])
    try:
        one = measure_training("--threads 1", "--threads 1", seconds)
        measure_training("default", "", seconds, one)
    finally:
        busy.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["review", "match", "tournament", "analyze", "readers", "train", "busy"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seconds", type=float, default=8, help="for a short run of training")
    parser.add_argument("--job", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.job:
        run_job(arguments.job[0], int(arguments.job[1]))
        return
    commands([name for name in JOBS if name.startswith(tuple(arguments.only))])
    if "readers" in arguments.only:
        subprocess.run([sys.executable, Path(__file__).with_name("readers.py")], check=True)
    if "train" in arguments.only:
        training(arguments.seconds)
    if "busy" in arguments.only:
        beside_other_work(3 * arguments.seconds)


if __name__ == "__main__":
    main()
