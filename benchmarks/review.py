"""Check a review's endings against `flipq solve`.

python benchmarks/review.py GAMES.wtb              # the usual review, with --fast
python benchmarks/review.py GAMES.wtb pretrained   # a player's own opinion
"""

import argparse
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from flipq.rl import make_game
from flipq.rl.records.files import load_games
from flipq.rl.records.record import Entry, Record

FLIPQ = str(Path(sys.executable).with_name("flipq"))
EMPTIES = 16  # from here on every move is checked; before it, those that are called exact


def flipq(*arguments: object, stdin: str = "") -> list[dict[str, Any]]:
    command = [FLIPQ, *map(str, arguments), "--json"]
    done = subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def after(record: Record, ply: int, move: str) -> Record:
    line = record.before(ply - 1)
    line.play_named(move)
    return line


def solved(lines: list[Record]) -> list[int]:
    """Black's margin under perfect play from the end of each line."""
    answers = flipq("solve", "-", stdin="".join(f"{line.text()}\n" for line in lines))
    return [line.viewer * answer["score"] for line, answer in zip(lines, answers, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("player", nargs="?")
    options = parser.parse_args()
    game = make_game()
    records = [
        entry.record for entry in load_games(options.file, [game]) if isinstance(entry, Entry)
    ]
    reviews = flipq("review", options.player or "--fast", options.file)
    late = [
        (record, move)
        for record, review in zip(records, reviews, strict=True)
        for move in review["moves"]
        if move["exact"] or game.empties(record.positions[move["ply"] - 1])[0] <= EMPTIES
    ]
    best = solved([record.before(move["ply"] - 1) for record, move in late])
    played = solved([after(record, move["ply"], move["move"]) for record, move in late])
    advised = solved([after(record, move["ply"], move["best"]) for record, move in late])
    counts = Counter[str]()
    for (_, move), *margins in zip(late, best, played, advised, strict=True):
        most, got, offered = (
            margin * (1 if move["colour"] == "black" else -1) for margin in margins
        )
        counts["moves checked"] += 1
        counts["called exact"] += move["exact"]
        counts["called exact, with a wrong loss"] += (
            move["exact"] and move["discs_lost"] != most - got
        )
        counts["another move advised"] += move["best"] != move["move"]
        counts["advice worse than the move played"] += offered < got
    for label, count in counts.items():
        print(f"{label}: {count:,}")


if __name__ == "__main__":
    main()
