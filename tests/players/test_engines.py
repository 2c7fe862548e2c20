"""Outside engines as players, against a scripted one."""

import os
import runpy
import shlex
import signal
import sys
import threading
from pathlib import Path

import numpy as np
import psutil
import pytest
from helpers import FORCED_PASS, ROOT, positions_after, posix_only, wait_until

from flipq.rl import FlipqError, Turn, load_player, make_game, match, tournament
from flipq.rl.evaluation.match import play_match
from flipq.rl.players.engines import answer_limit
from flipq.rl.records.transcript import parse_game
from flipq.rl.roster import absolute_name

SCRIPT = [sys.executable, str(ROOT / "tests" / "fake_engine.py")]


@pytest.fixture
def fake(tmp_path):
    """The name of a scripted engine. None of them may outlive the test."""

    def name(protocol, how):
        prefix = "gtp" if protocol == "gtp" else "nboard:3"
        return f"{prefix}:{shlex.join([*SCRIPT, protocol, how, str(tmp_path)])}"

    yield name
    wait_until(lambda: not any(map(running, pids(tmp_path))), seconds=30)


def pids(folder):
    return list(map(int, (folder / "pids").read_text().split()))


def running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("style", ["ntest", "edax"])
def test_an_nboard_engine_plays_the_games_that_its_policy_would(fake, tmp_path, style):
    through = match(fake("nboard", style), "greedy", board=6, games=12)
    assert through.transcripts() == match("naive", "greedy", board=6, games=12).transcripts()
    heard = (tmp_path / "heard").read_text().splitlines()
    assert heard[:2] == ["nboard 2", "set depth 3"]
    assert "move PA" in heard
    assert sum(line.startswith("set game") for line in heard) <= 12


def test_an_nboard_engine_is_told_who_moves_and_needs_no_history(fake, tmp_path):
    game, rng = make_game(), np.random.default_rng(0)
    record, positions = parse_game(game, FORCED_PASS), positions_after(game, 21, 5)
    with load_player(fake("nboard", "ntest")) as player:
        player.choose(Turn(game, record.positions[-1], rng, np.array([record.moves])))
        assert (tmp_path / "heard").read_text().splitlines()[-3].endswith(" O];)")
        moves = player.choose(Turn(game, positions, rng))
    assert moves.tolist() == game.legal(positions).argmax(axis=1).tolist()


def test_each_core_gets_an_engine_and_the_games_stay_the_same(fake, tmp_path):
    game, random = make_game("othello", 6), load_player("random")
    with load_player(fake("nboard", "ntest"), board=6) as player:
        one, three = (play_match(game, random, player, 24, cores=cores) for cores in (1, 3))
        assert 1 < len(pids(tmp_path)) <= 3
        assert list(map(running, pids(tmp_path))).count(True) == 1  # the twins have gone
    assert one.transcripts() == three.transcripts()


@pytest.mark.parametrize("cores", [1, 2])
def test_an_engine_is_charged_its_own_cpu_time(fake, tmp_path, cores):
    with load_player(fake("nboard", "burns"), board=4) as player:
        result = play_match(player.game, load_player("naive"), player, 4, cores=cores)
    burnt = 0.02 * (tmp_path / "heard").read_text().count("go\n")
    assert burnt - 0.05 < result.to_json()["seconds_b"] < burnt + 0.15
    assert result.to_json()["seconds_a"] < burnt / 2


@pytest.mark.parametrize(
    ("protocol", "how", "cause"),
    [
        ("gtp", "dies", "ended"),
        ("gtp", "cheats", "illegally"),
        ("gtp", "passes", "illegally"),
        ("gtp", "refuses", "refused"),
        ("nboard", "dies", "ended"),
        ("nboard", "cheats", "illegally"),
        ("nboard", "passes", "illegally"),
    ],
)
def test_a_broken_engine_is_reported_with_its_last_words(flipq, fake, protocol, how, cause):
    ran = flipq("match", "random", fake(protocol, how), "--opening-plies", 0)
    assert ran.refused(cause, r"loading weights | out of \x1b[31mcheese")
    assert ran.err.count("loading") < 6


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["gtp", "nboard"])
def test_an_engine_that_hangs_is_given_up(fake, protocol):
    with load_player(fake(protocol, "hangs")) as player:
        player.limit = 0.2  # only now, as a busy machine may be slow to start it
        with pytest.raises(FlipqError, match=r"did not answer .* in 0\.2 s"):
            match("random", player)


def test_the_environment_sets_the_limit(monkeypatch):
    variable = "FLIPQ_ENGINE_TIMEOUT"
    monkeypatch.setenv(variable, "2.5")
    assert answer_limit() == 2.5
    monkeypatch.setenv(variable, "soon")
    with pytest.raises(FlipqError, match=variable):
        answer_limit()


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize("cores", [1, 2])
def test_ctrl_c_gets_out_of_a_match_and_ends_the_engines(fake, tmp_path, cores):
    def press():
        wait_until((tmp_path / "thinking").exists)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=press).start()
    with load_player(fake("nboard", "hangs")) as player, pytest.raises(KeyboardInterrupt):
        play_match(player.game, load_player("random"), player, 8, cores=cores)


@posix_only
def test_an_engines_child_ends_even_if_it_was_started_too_late_to_be_listed(
    fake, tmp_path, monkeypatch
):
    monkeypatch.setattr(psutil.Process, "children", lambda process, recursive=False: [])
    with load_player(fake("nboard", "hangs")) as player:
        player.get_ready()
        _, child = pids(tmp_path)
        assert running(child)
    wait_until(lambda: not running(child), seconds=30)


def test_an_engine_that_resigns_loses_and_the_saved_games_say_so(flipq, fake):
    arguments = "--games", 6, "--json", "--save", "games.pgn"
    assert flipq("match", "random", fake("gtp", "resigns"), *arguments).lines[0]["wins"] == 6
    results = [line for line in Path("games.pgn").read_text().splitlines() if "Result" in line]
    assert results == ['[Result "1-0"]', '[Result "0-1"]'] * 3


def test_in_a_tournament_a_dead_engine_forfeits_and_is_started_again(fake, tmp_path):
    _, dying = tournament(["random", fake("gtp", "dies")], games=2).standings
    assert dying.forfeits == len(pids(tmp_path)) == 2
    assert "cheese" in dying.faults[0]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("gtp:no-such-engine; touch ran", "no such program"),
        ("nboard:4:no-such-engine; touch ran", "no such program"),
        ("nboard:4", "no such program"),
        ("nboard:ntest x", "nboard:DEPTH:COMMAND"),
        ("nboard:61:ntest x", "1 to 60"),
    ],
)
def test_a_bad_name_is_refused_and_no_shell_sees_it(flipq, name, cause):
    assert flipq("match", "random", name).refused(cause)
    assert not Path("ran").exists()


def test_engines_start_out_of_the_reach_of_ctrl_c(fake):
    with load_player(fake("gtp", "resigns")) as player:
        assert os.name == "nt" or os.getsid(player.engine.process.pid) != os.getsid(0)


@posix_only
def test_an_engine_starts_beside_its_data(fake, tmp_path):
    home = tmp_path / "ntest"
    home.mkdir()
    (home / "parameters.txt").touch()
    (home / "ntest").write_text(f"#!/bin/sh\nexec {fake('gtp', 'resigns').removeprefix('gtp:')}\n")
    (home / "ntest").chmod(0o755)
    with load_player(f"gtp:{home / 'ntest'}") as player:
        assert Path(player.engine.process.cwd()) == home.resolve()


def test_a_stored_command_holds_from_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file in ("ntest", "x", "engine.py"):
        Path(file).touch()
    assert absolute_name("nboard:4:./ntest x") == f"nboard:4:{Path.cwd() / 'ntest'} x"
    assert absolute_name("gtp:python engine.py 0.5") == f"gtp:python {Path.cwd() / 'engine.py'} 0.5"
    assert absolute_name("gtp:gtp-rhino  -l 3") == "gtp:gtp-rhino  -l 3"


def test_the_ladder_has_a_row_for_each_player_and_depth(fake, monkeypatch, capsys):
    command = fake("nboard", "ntest").removeprefix("nboard:3:")
    flags = "--depths", "1", "2", "--players", "naive", "--games", "2"
    monkeypatch.setattr("sys.argv", ["engines.py", command, *flags])
    runpy.run_path(str(ROOT / "benchmarks" / "engines.py"), run_name="__main__")
    rows = [line.split(" | ") for line in capsys.readouterr().out.splitlines()[-2:]]
    assert [(row[1], row[3][:5]) for row in rows] == [("1", "0.500"), ("2", "0.500")]
