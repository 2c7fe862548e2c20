"""Random 8x8 playouts a second through each library's Python API, on one core.

Every library is stepped from Python one ply at a time, in batches where it has them. Pgx's whole
loop is compiled, as its users would do. Each gets the best of three alternating turns.
"""

import argparse
import random
import time
from collections.abc import Callable

import numpy as np
import psutil

from flipq.rl import make_game

BATCH = 4096
Playouts = Callable[[], int]  # plays some games to their end, and says how many


def flipq() -> Playouts:
    game, rng = make_game("othello", 8), np.random.default_rng(0)

    def play() -> int:
        positions = game.start(BATCH)
        while len(positions):
            positions, signs, _ = game.step(positions, game.random_moves(positions, rng))
            if not signs.all():
                positions = positions.compress(signs != 0, axis=0)
        return BATCH

    return play


def open_spiel() -> Playouts:
    import pyspiel

    game = pyspiel.load_game("othello")

    def play() -> int:
        state = game.new_initial_state()
        while not state.is_terminal():
            state.apply_action(random.choice(state.legal_actions()))
        return 1

    return play


def rust_reversi() -> Playouts:
    from rust_reversi import Board

    def play() -> int:
        board = Board()
        while not board.is_game_over():
            if board.is_pass():
                board.do_pass()
            else:
                board.do_move(board.get_random_move())
        return 1

    return play


def pgx() -> Playouts:
    import jax
    import pgx

    env, batch = pgx.make("othello"), 1024

    def ply(carry):
        state, key = carry
        key, own = jax.random.split(key)
        moves = jax.random.categorical(own, jax.numpy.where(state.legal_action_mask, 0, -np.inf))
        return jax.vmap(env.step)(state, moves), key

    @jax.jit
    def games(key):
        first = jax.vmap(env.init)(jax.random.split(key, batch))
        return jax.lax.while_loop(lambda carry: ~carry[0].terminated.all(), ply, (first, key))[0]

    def play() -> int:
        games(jax.random.PRNGKey(random.getrandbits(31))).rewards.block_until_ready()
        return batch

    return play


def rate(play: Playouts, seconds: float) -> float:
    start, games = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds:
        games += play()
    return games / elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1.5, help="for each turn")
    seconds = parser.parse_args().seconds
    if hasattr(process := psutil.Process(), "cpu_affinity"):  # macOS has none
        process.cpu_affinity(process.cpu_affinity()[-1:])
    libraries = {build.__name__: build() for build in (flipq, open_spiel, rust_reversi, pgx)}
    for play in libraries.values():
        play()  # compiles
    turns = [{name: rate(play, seconds) for name, play in libraries.items()} for _ in range(3)]
    best = {name: max(turn[name] for turn in turns) for name in libraries}
    for name, speed in best.items():
        print(f"{name:13} {speed:9,.0f} playouts/s   flipq is {best['flipq'] / speed:6.1f}x")


if __name__ == "__main__":
    main()
