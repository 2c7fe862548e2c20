"""A ladder of scores and CPU times against an outside engine, as a Markdown table.

    python benchmarks/engines.py "ntest/ntest x" --depths 4 8 --players pretrained
    python benchmarks/engines.py "gtp-rhino -l {depth} -b 0 -r 0" --gtp --depths 2 3

Every player meets the engine at every depth, one game at a time and on one thread. Starting up,
and two games that warm both sides up, are not counted.
"""

import argparse
import os
import sys

os.environ["OMP_NUM_THREADS"] = "1"  # before torch loads; it also keeps a match on one core

from flipq.rl import FlipqError, MatchResult, load_player, match
from flipq.rl.apps.cli.terminal import shown

HEADING = "| player | engine's depth | games | score | CPU-seconds a game | engine's | ratio |"


def parse_arguments() -> argparse.Namespace:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=layout)
    parser.add_argument("command", help="starts the engine; {depth} in it stands for the depth")
    parser.add_argument("--gtp", action="store_true", help="it speaks GTP, not NBoard")
    parser.add_argument("--depths", type=int, nargs="+", default=[1, 2, 4, 6, 8], metavar="D")
    parser.add_argument("--players", nargs="+", default=["pretrained", "search:0.01s:pretrained"])
    parser.add_argument("--games", type=int, default=400, help="for each row (400)")
    parser.add_argument("--openings", metavar="FILE", help="in place of six random moves")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.gtp and "{depth}" not in arguments.command:
        parser.error("GTP cannot set a depth, so the command must hold {depth}.")
    return arguments


def row(depth: int, result: MatchResult) -> str:
    own, engines = result.seconds_a / result.games, result.seconds_b / result.games
    ratio = f"{own / engines:.2f}" if engines else "-"  # too quick for the system's clock
    player, score = f"`{result.players[0]}`", result.score_text()
    cells = [player, depth, result.games, score, f"{own:.4f}", f"{engines:.4f}", ratio]
    return f"| {' | '.join(map(str, cells))} |"


def climb(arguments: argparse.Namespace) -> None:
    options = {"games": arguments.games, "openings": arguments.openings, "seed": arguments.seed}
    players = [load_player(name) for name in arguments.players]
    openings = arguments.openings or "six random moves"
    print(f"Against `{arguments.command}`. Openings: {openings}. Seed {arguments.seed}.\n")
    print(HEADING, "|---" * (HEADING.count("|") - 1) + "|", sep="\n")
    for depth in arguments.depths:
        protocol = "gtp" if arguments.gtp else f"nboard:{depth}"
        command = arguments.command.replace("{depth}", str(depth))
        with load_player(f"{protocol}:{command}") as engine:
            for player in players:
                # Other openings, so that neither side remembers the games that count.
                match(player, engine, games=2, seed=arguments.seed + 1)
                print(row(depth, match(player, engine, **options)), flush=True)


if __name__ == "__main__":
    try:
        with shown():
            climb(parse_arguments())
    except FlipqError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_status)
