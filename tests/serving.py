"""The real server in a thread of the tests' own process, and players that tests can hold up."""

import threading

import numpy as np
from helpers import agent_with, wait_until

from flipq.rl import jobs, make_game
from flipq.rl.apps.web.server import Server, create_app, listen
from flipq.rl.apps.web.views import Views
from flipq.rl.players.baselines import Naive
from flipq.rl.players.learned import Learned
from flipq.rl.records.notation import parse_square
from flipq.rl.roster import make_player


class Served:
    def __init__(self, *players, game="othello", board=None):
        self.port = 0
        self.start(*players, game=game, board=board)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()

    def start(self, *players, game="othello", board=None):
        """Start, or start again on the same port."""
        rules = make_game(game, board)
        self.views = Views(
            rules, [make_player(p, rules) if isinstance(p, str) else p for p in players]
        )
        self.listener = listen("127.0.0.1", self.port)
        self.port = self.listener.getsockname()[1]
        self.address = f"http://127.0.0.1:{self.port}/"
        self.server = Server(create_app(self.views, ["127.0.0.1"]))
        self.thread = threading.Thread(target=self.server.run, args=[[self.listener]], daemon=True)
        self.thread.start()
        wait_until(lambda: self.server.started)

    def stop(self):
        self.server.should_exit = True
        self.thread.join()
        self.views.close()

    def hang(self):
        """Block the event loop until the returned event is set."""
        release, hung = threading.Event(), threading.Event()
        loop = self.server.servers[0].get_loop()
        loop.call_soon_threadsafe(lambda: (hung.set(), release.wait(120)))
        hung.wait()
        return release


class Slow(Naive):
    """Plays as `naive`, but thinks until `go` is set or the server stops it."""

    def __init__(self, twins=True):
        super().__init__()
        self.name, self.twins = "slow", twins
        self.go = threading.Event()
        self.thinking = []  # a thread for each search under way

    def choose(self, turn):
        self.thinking.append(threading.current_thread())
        try:
            while not self.go.wait(0.05):
                jobs.check()
        finally:
            self.thinking.remove(threading.current_thread())
        return super().choose(turn)

    def twin(self):
        return self if self.twins else None


def table_that_tried(square):
    """A 4x4 table with one entry: this first move, which it found to lose."""
    q = agent_with(agent="tabular", board=4).q
    move = np.array([parse_square(q.game, square)])
    q.entries.values[q.find_or_insert(q.game.start(1), move)] = -0.5
    player = Learned(q)
    player.name = "table"
    return player
