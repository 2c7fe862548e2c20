"""A whole DQN for 8x8 Othello in one file, to be read from top to bottom.

    python examples/dqn.py --seconds 60 --seed 1
    tensorboard --logdir checkpoints

Only the rules and the opponent come from flipq. A position is always seen by the player to move,
so one network plays both colours. A move's *sign* says who moves next: -1 for the opponent, +1 for
the same player (the opponent must pass), and 0 if the game is over.
"""

import argparse
import json
import time

import numpy as np
import torch
from torch import nn
from torch.utils.tensorboard import SummaryWriter

from flipq.rl import ValuePlayer, make_game, match

GAMES_AT_ONCE = 128
REPLAY_SIZE = 20_000  # moves; in a larger buffer, the targets grow stale
REPLAY_RATIO = 2  # how often a move is learned from, on average
BATCH_SIZE = 256
LEARNING_RATE = 0.003  # at the start; it falls in a line to 0
LAMBDA = 0.8
TEMPERATURE = 0.03
RANDOM_PLIES = 8  # a game opens with up to this many random moves
OPPONENT = "positional:2"  # only for measuring: the network learns from self-play alone
EVALUATIONS = 10

game = make_game("othello", 8)


def make_network():
    """From four 8x8 planes (each side's discs, and each side's legal moves) to one value."""
    return nn.Sequential(
        nn.Flatten(),
        nn.Linear(4 * 64, 128),
        nn.ReLU(),
        nn.Linear(128, 32),
        nn.ReLU(),
        nn.Linear(32, 1),
        nn.Tanh(),
    )


def reward(margins):
    """Part for who won, and part for the margin in discs. A margin is 0 until the game ends."""
    return (0.3 * np.sign(margins) + 0.7 * margins / 64).astype(np.float32)


def q_values(network, positions):
    """(batch, 64): Q(s, a) for each legal move, and -inf for the others.

    The network values the position after the move (the *afterstate*), for whoever moves next. So
    it need not learn what a move flips: Q(s, a) = reward + sign · V(s′).
    """
    rows, moves = np.nonzero(game.legal(positions))
    after, signs, margins = game.step(positions[rows], moves)
    with torch.no_grad():
        values = network(torch.from_numpy(game.planes(after))).numpy()[:, 0]
    q = np.full((len(positions), 64), -np.inf, np.float32)
    q[rows, moves] = reward(margins) + signs * values
    return q


def self_play(network, rng):
    """Play games in lockstep to their end. Returns every move: (positions, moves, targets)."""
    positions, games = game.start(GAMES_AT_ONCE), np.arange(GAMES_AT_ONCE)
    random_plies = rng.integers(RANDOM_PLIES + 1, size=GAMES_AT_ONCE)
    plies = []
    while len(games):
        q = q_values(network, positions)
        # Explore: the largest of Q / temperature + Gumbel noise is a draw from the softmax.
        temperatures = np.where(len(plies) < random_plies[games], 1e6, TEMPERATURE)
        moves = (q / temperatures[:, None] + rng.gumbel(size=q.shape)).argmax(axis=1)
        after, signs, margins = game.step(positions, moves)
        plies.append((games, positions, moves, reward(margins), signs, q))
        positions, games = after[signs != 0], games[signs != 0]
    return with_targets(plies)


def with_targets(plies):
    """Work out each move's target, its λ-return, from the last ply backwards.

    With λ = 0 it is Q-learning's: reward + sign · max Q(s′, a′). A larger λ also passes back how
    much better or worse the next move turned out than expected, so a result reaches the opening
    within one game.
    """
    next_values, rows = np.zeros(GAMES_AT_ONCE, np.float32), []
    for games, positions, moves, rewards, signs, q in reversed(plies):
        targets = rewards + signs * next_values[games]
        td_errors = targets - q[np.arange(len(games)), moves]
        next_values[games] = (q.max(axis=1) + LAMBDA * td_errors).clip(-1, 1)
        rows.append((positions, moves, targets))
    return [np.concatenate(column) for column in zip(*rows, strict=True)]


def update(network, optimiser, positions, moves, targets, rng):
    """One gradient step that moves Q(s, a) towards its target. Returns the loss."""
    after, signs, margins = game.step(positions, moves)
    # A board that is turned or mirrored has the same value, which gives eight times the data.
    planes = torch.from_numpy(game.planes(after)).rot90(rng.integers(4), (2, 3))
    planes = planes.flip(3) if rng.random() < 0.5 else planes
    q = torch.from_numpy(reward(margins)) + torch.from_numpy(signs) * network(planes)[:, 0]
    loss = (q - torch.from_numpy(targets)).square().mean()
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    return loss.item()


class Learner(ValuePlayer):
    """Plays the move with the highest Q-value."""

    def __init__(self, network):
        super().__init__(game)
        self.network = network

    def values(self, positions):
        return q_values(self.network, positions)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=60, help="of training (60)")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if not (0 < args.seconds < float("inf") and args.seed >= 0):
        parser.exit(2, "--seconds must be above 0, and --seed must be 0 or more.\n")

    torch.set_num_threads(1)  # the batches are too small to share out
    torch.manual_seed(args.seed)
    rng = np.random.default_rng(args.seed)
    network = make_network()
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.99), fused=True)
    writer = SummaryWriter(f"checkpoints/example-dqn-{args.seed}-{time.strftime('%Y%m%d-%H%M%S')}")

    replay = self_play(network, rng)  # a list of three columns: positions, moves and targets
    seconds, games, evaluations = 0.0, GAMES_AT_ONCE, 0
    while seconds < args.seconds:
        started = time.perf_counter()
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - seconds / args.seconds)

        # Play, and store the moves in place of the oldest ones.
        played = self_play(network, rng)
        replay = [np.concatenate(pair)[-REPLAY_SIZE:] for pair in zip(replay, played, strict=True)]
        games += GAMES_AT_ONCE

        # Learn from random batches.
        losses = []
        for _ in range(REPLAY_RATIO * len(played[0]) // BATCH_SIZE):
            rows = rng.integers(len(replay[0]), size=BATCH_SIZE)
            losses.append(update(network, optimiser, *(column[rows] for column in replay), rng))
        seconds += time.perf_counter() - started

        # Log. This does not count as training time.
        writer.add_scalar("train/loss", np.mean(losses), games)
        if seconds / args.seconds * EVALUATIONS >= evaluations + 1:
            evaluations += 1
            score = match(Learner(network), OPPONENT, games=200, seed=args.seed).score
            writer.add_scalar(f"score/{OPPONENT}", score, games)
            print(f"{seconds:5.1f} s  {games:7,} games  {score:.2f} against {OPPONENT}", flush=True)
    writer.close()

    result = match(Learner(network), OPPONENT, games=1000, seed=args.seed + 1000)
    about = {"opponent": OPPONENT, "games": result.games, "training_games": games}
    print(json.dumps({"score": result.score, "ci95": result.ci95, **about}))


if __name__ == "__main__":
    main()
