"""The server, through HTTP."""

import json
import mimetypes
import re
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from helpers import FLIPQ, FORCED_PASS, PERFECT_4, WIPE_OUT, posix_only, wait_until
from serving import Served, Slow, table_that_tried
from starlette.testclient import TestClient

client = httpx.Client(trust_env=False, timeout=240)


@pytest.fixture(scope="module")
def server():
    with Served("naive", "pretrained") as served:
        yield served


def post(server, route, headers=None, **body):
    return client.post(f"{server.address}api/{route}", json=body, headers=headers)


def send_raw(port, body, length):
    """A request for a move, on a connection that stays open."""
    connection = socket.create_connection(("127.0.0.1", port))
    head = "POST /api/move HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
    connection.sendall(f"{head}Content-Length: {length}\r\n\r\n{body}".encode())
    return connection


def ask_raw(port, name):
    body = json.dumps({"transcript": "", "name": name})
    return send_raw(port, body, len(body))


def test_the_routes_describe_the_players_the_positions_and_their_values(server):
    setup = client.get(f"{server.address}api/setup").json()
    assert (setup["game"], setup["size"]) == ("othello", 8)
    naive = {"name": "naive", "hasValues": False, "learned": False, "usesSearch": False}
    assert setup["players"][0].items() >= naive.items()

    line = post(server, "positions", transcript=FORCED_PASS.upper().replace(" B3", "\nB3")).json()
    assert (line["moves"], line["result"]) == (FORCED_PASS.split(), None)
    first, last = line["plies"][0], line["plies"][-1]
    assert first["cells"][27:29] == [-1, 1]
    assert (first["turn"], first["passed"], last["turn"], last["passed"]) == (1, False, -1, True)
    naive, learned = (
        post(server, "advice", transcript="", name=name).json() for name in ("naive", "pretrained")
    )
    assert naive == {"values": None, "discs": None}
    assert list(learned["values"]) == first["legal"] == ["d3", "c4", "f5", "e6"]

    assert post(server, "move", transcript="d3", name="naive").json() == {"move": "c3"}
    over = post(server, "positions", transcript=WIPE_OUT).json()
    assert over["result"] == "Black wins: Black 13, White 0."


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("move", {"transcript": "f5", "name": "pretrained"}, 200),
        ("move", {"transcript": "f5", "name": 1}, 400),
        ("move", {"transcript": PERFECT_4, "name": "naive"}, 400),
        ("move", [], 400),
        ("move", {"transcript": " " * 5000, "name": "naive"}, 413),
        ("advice", {"transcript": WIPE_OUT, "name": "pretrained"}, 400),
        ("move", {"transcript": "f5", "name": "level:1"}, 200),
        ("move", {"transcript": "f5", "name": "greedy"}, 400),
        ("move", {"transcript": "f5"}, 400),
        ("move", {"transcript": WIPE_OUT, "name": "naive"}, 400),
        ("advice", {"transcript": "f5", "name": "greedy"}, 400),
        ("review", {"transcript": "f5", "opening": -1}, 400),
        ("save", {"transcript": "f5", "ending": ".exe"}, 400),
    ],
)
def test_a_request_chooses_only_among_the_players_and_has_a_size_limit(server, route, body, status):
    assert client.post(f"{server.address}api/{route}", json=body).status_code == status


def test_a_review_gives_exact_losses_and_the_move_that_turned_the_result():
    # White wins 4x4 by 10, and it is small enough for the solver to check every move.
    with Served("perfect", board=4) as served:
        moves = ["b1", "c1", "d2", "a1"]
        review = post(served, "review", transcript=" ".join(moves)).json()
        values = [
            post(served, "advice", transcript=" ".join(moves[:ply]), name="perfect").json()[
                "values"
            ]
            for ply in range(len(moves))
        ]
    losses = [max(own.values()) - own[move] for own, move in zip(values, moves, strict=True)]
    assert [remark["discs_lost"] for remark in review["moves"]] == losses
    assert review["discs_lost"] == {"black": sum(losses[::2]), "white": sum(losses[1::2])}
    assert losses[review["turning_ply"] - 1] > 0


def test_a_review_does_not_blame_the_recorded_winner_of_a_game_that_stops_early():
    with Served("naive", board=4) as served:
        for result, ply in [("", 2), ("1-0", 2), ("0-1", None)]:
            review = post(served, "review", transcript="b1 c1", result=result).json()
            assert review["turning_ply"] == ply


def test_a_table_names_the_moves_that_it_has_never_tried():
    with Served(table_that_tried("b1"), board=4) as served:
        advice = post(served, "advice", transcript="", name="table").json()
    assert advice["untried"] == ["a2", "d3", "c4"]


def test_requests_made_for_other_sites_are_refused(server):
    assert client.get(server.address, headers={"Host": "other.example"}).status_code == 400
    for route in ("positions", "games"):
        assert client.post(f"{server.address}api/{route}", content="f5").status_code == 415


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST", "127.0.0.1", "127.1"])
def test_every_name_for_loopback_keeps_the_check_of_the_host(flipq, host, monkeypatch):
    statuses = []

    def ask(server, listeners):
        with TestClient(server.config.app) as browser:
            for name in ("other.example", "localhost", "127.0.0.1"):
                statuses.append(browser.get("/", headers={"Host": name}).status_code)

    monkeypatch.setattr("flipq.rl.apps.web.server.Server.run", ask)
    monkeypatch.setattr("sys.setswitchinterval", lambda seconds: None)
    assert flipq("serve", "naive", "--host", host, "--port", 0).status == 0
    assert statuses == [400, 200, 200]


def test_a_port_in_use_is_reported(flipq, server):
    assert flipq("serve", "naive", "--port", server.port).refused("--port")


def test_connections_send_at_once(server):
    client.get(server.address)
    connection = next(iter(server.server.server_state.connections))
    accepted = connection.transport.get_extra_info("socket")
    assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_files_have_their_types_whatever_the_registry_says():
    for ending in (".js", ".css", ".html"):
        mimetypes.add_type("text/plain", ending)  # as programs leave it on Windows
    with Served("naive") as served:
        for path, kind in [
            ("", "html"),
            ("static/main.js", "javascript"),
            ("static/board.css", "css"),
        ]:
            assert (
                client.get(served.address + path).headers["content-type"].startswith(f"text/{kind}")
            )


def test_a_search_ends_when_its_browser_hangs_up_or_does_not_come_back(monkeypatch):
    monkeypatch.setattr("flipq.rl.apps.web.server.SECONDS_TO_RETURN", 0.2)
    slow = Slow()
    with Served(slow) as served:
        with ask_raw(served.port, "slow"):
            wait_until(lambda: slow.thinking)
        wait_until(lambda: not slow.thinking)
        ticket = {"Flipq-Ticket": "1"}
        assert post(served, "move", ticket, transcript="", name="slow").status_code == 202
        wait_until(lambda: not slow.thinking)


def test_a_ticket_returns_to_the_same_search(monkeypatch):
    monkeypatch.setattr("flipq.rl.apps.web.server.SECONDS_TO_RETURN", 600)
    slow = Slow()
    with Served(slow) as served:

        def ask():
            return post(served, "move", {"Flipq-Ticket": "1"}, transcript="", name="slow")

        assert [ask().status_code, ask().status_code] == [202, 202]
        wait_until(lambda: slow.thinking)
        assert len(slow.thinking) == 1
        slow.go.set()
        wait_until(lambda: not slow.thinking)
        assert ask().json() == {"move": "d3"}


def test_a_player_without_twins_is_never_in_two_threads_and_holds_up_no_other():
    slow = Slow(twins=False)
    with Served(slow, "naive") as served, ThreadPoolExecutor(1) as pool:
        first = pool.submit(post, served, "move", transcript="", name="slow")
        wait_until(lambda: slow.thinking)
        second = post(served, "move", {"Flipq-Ticket": "2"}, transcript="f5", name="slow")
        assert (second.status_code, len(slow.thinking)) == (202, 1)
        assert post(served, "move", transcript="", name="naive").json() == {"move": "d3"}
        slow.go.set()
        assert first.result().json() == {"move": "d3"}


@pytest.mark.slow
@posix_only
def test_the_command_is_quiet_about_hang_ups_and_stops_in_mid_search(launch, tmp_path):
    code = tmp_path / "stuck.py"
    code.write_text(
        "import time\n"
        "from flipq.rl import Player\n"
        "class Stuck(Player):\n"
        "    def choose(self, turn):\n"
        "        print('thinking', flush=True)\n"
        "        time.sleep(1000)\n"
    )
    process = launch([*FLIPQ, "serve", code, "--port", 0])
    port = int(re.search(r"http://127\.0\.0\.1:(\d+)/", process.stdout.readline())[1])
    send_raw(port, '{"transcr', 100).close()
    [player] = client.get(f"http://127.0.0.1:{port}/api/setup").json()["players"]
    with send_raw(port, '{"transcr', 100), ask_raw(port, player["name"]):
        assert process.stdout.readline() == "thinking\n"
        process.send_signal(signal.SIGINT)
        _, err = process.communicate(timeout=120)
    assert (process.returncode, err.strip()) == (130, "")
