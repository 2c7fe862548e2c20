"""The search and the solver, on one core.

    python benchmarks/search.py speed search:6:pretrained      # CPU time a move
    python benchmarks/search.py discs pretrained               # estimates against the solver
    python benchmarks/search.py endings FILE "nboard:60:ntest/ntest x"

`speed` uses only the public API, so it can be run on an older flipq. Equal checksums mean the same
moves. `endings` gives the CPU time that `perfect` and an engine take to choose their moves.
"""

import argparse
import os
import time
import zlib
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"  # before torch loads

import numpy as np

from flipq.rl import Turn, load_player, make_game


def positions_of_play(game, guide, empties, count):
    """From the guide's own games, after six random moves."""
    rng, positions = np.random.default_rng(43), game.start(count)
    for ply in range(game.squares - 4 - empties):
        turn = Turn(game, positions, rng)
        step = game.step(
            positions, guide.choose(turn) if ply > 5 else game.random_moves(positions, rng)
        )
        positions = step.positions[step.signs != 0]
    return positions


def speed(options):
    game, player = make_game(), load_player(options.player)
    guide = load_player("positional:2")
    positions = np.vstack([positions_of_play(game, guide, n, 20) for n in range(50, 20, -6)])
    player.choose(Turn(game, game.start(1), None))  # compiles
    start = time.process_time()
    moves = player.choose(Turn(game, positions, None))
    each = 1000 * (time.process_time() - start) / len(moves)
    checksum = zlib.crc32(moves.astype(np.int8))
    print(f"{len(moves)} positions, {each:.2f} ms a move, checksum of the moves {checksum:08x}")


def discs(options):
    player = load_player(options.player, board=options.board)
    guide, perfect = (load_player(name, board=options.board) for name in ("pretrained", "perfect"))
    for empties in options.empties:
        positions = positions_of_play(player.game, guide, empties, options.positions)
        estimates = np.array([advice.discs.max() for advice in player.advice_on(positions)])
        errors = estimates - perfect.scores(positions)
        print(
            f"{empties} empties, {len(errors)} positions: off by {np.abs(errors).mean():.1f} discs "
            f"on average, by {np.quantile(np.abs(errors), 0.95):.1f} or less in 95%; "
            f"bias {errors.mean():+.1f}",
            flush=True,
        )


def endings(options):
    import psutil

    from flipq.rl.records.files import load_positions
    from flipq.rl.records.notation import square_name

    def cpu_seconds():
        engines = psutil.Process().children(recursive=True)
        return time.process_time() + sum(sum(each.cpu_times()[:2]) for each in engines)

    game = make_game()
    problems = load_positions(options.file, [game])
    for name in ("perfect", options.engine):
        with load_player(name) as player:
            warm_up = positions_of_play(game, load_player("greedy"), 20, 6)
            player.choose(Turn(game, warm_up, None))
            start, moves = cpu_seconds(), []
            for problem in problems:
                move = player.choose(Turn(game, problem.position, None))[0]
                moves.append(square_name(game, move))
            print(f"{name}: {' '.join(moves)} in {cpu_seconds() - start:.1f} CPU-seconds")


def main():
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=layout)
    parts = parser.add_subparsers(required=True)
    of_speed, of_discs, of_endings = (parts.add_parser(f.__name__) for f in (speed, discs, endings))
    of_speed.add_argument("player")
    of_speed.set_defaults(run=speed)
    of_discs.add_argument("player")
    of_discs.add_argument("--board", type=int, default=8)
    of_discs.add_argument("--empties", type=int, nargs="+", default=[8, 12, 16, 20])
    of_discs.add_argument("--positions", type=int, default=200)
    of_discs.set_defaults(run=discs)
    of_endings.add_argument("file", type=Path)
    of_endings.add_argument("engine")
    of_endings.set_defaults(run=endings)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
