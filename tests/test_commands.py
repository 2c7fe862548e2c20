import csv
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import FLIPQ, PERFECT_4, WIPE_OUT, posix_only, wait_until

from flipq.rl import match
from flipq.rl.records.transcript import parse_game

POSITIONS = """\
-----OX--XO----- X
XO-------------- O
XX-------------- O
"""


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "COMMAND"),
        ("train --agent monkey", "--agent"),
        ("train --epsilon 2", "--epsilon"),
        ("train --lr nan", "--lr"),
        ("train --games 0", "--games"),
        ("train --games 5 --minutes 1", "not both"),
        ("train --frobnicate", "--frobnicate"),
        ("train --board 5", "--board"),
        ("train --game chess", "chess"),
        ("train --model forest", "--model"),
        ("train --model custom", "class"),
        ("train --model conv --width 1024 --depth 20", "limit"),
        ("train --table-mb 99999", "8192"),
        ("train --opponent nobody", "nobody"),
        ("train --eval-opponent perfect", "24 empty"),
        ("train --init nowhere", "nowhere"),
        ("train --init pretrained --width 64", "--width"),
        ("train --agent tabular --devices 2", "--devices"),
        ("train --agent sweep --board 6", "--board 4"),
        ("train --game tictactoe --model pattern", "Othello"),
        ("train --nodes 2", "torchrun"),
        ("train --opponent human", "human"),
        ("train --resume", "--out"),
        ("match random nobody", "Unknown player 'nobody'"),
        ("match random minimax:0", "1 to 12"),
        ("match random positional:deep", "1 to 12"),
        ("match random search:2:naive", "learned values"),
        ("match random search:99:pretrained", "1 to 10"),
        ("match random greedy --game tictactoe", "Othello"),
        ("match random pretrained --game tictactoe", "no pretrained"),
        ("match random .", "no checkpoint"),
        ("match random random --games 999999999", "--games"),
        ("match random random --seed -1", "--seed"),
        ("match random random --board 4 --opening-plies 12", "--opening-plies"),
        ("match random random --save nowhere/games.txt", "--save"),
        ("tournament random", "players"),
        ("export nowhere a.safetensors", "nowhere"),
        ("perft --depth 30", "--depth"),
        ("solve nowhere.obf", "nowhere.obf"),
        ("grade random --empties 40", "--empties"),
        ("compare --arm a=--frobnicate", "Arm a"),
        ("compare --arm ../a=", "arm name"),
        ("compare --arm a=--games=5", "share"),
        ("compare --seeds 0", "--seeds"),
        ("serve random naive greedy", "players"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing_behind(flipq, command, cause):
    assert flipq(*command.split()).refused(cause)
    assert not [path for path in Path().rglob("*") if path.is_file()]


def test_the_board_defaults_to_the_models_and_another_is_refused(flipq, trained):
    (result,) = flipq("match", trained["tabular"], "naive", "--json").lines
    assert result["board"] == 4
    assert result["wins"] + result["draws"] + result["losses"] == result["distinct_games"] == 24
    assert result["ci95"][0] < result["score"] < result["ci95"][1]
    assert "Only 24 distinct games" in flipq("match", trained["tabular"], "naive").out
    assert flipq("match", "naive", trained["dqn"], "--board", 8).refused("4x4", "--board 4")


def test_help_imports_nothing_heavy():
    script = "import sys, flipq.rl.cli.main as m; m.build_parser(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"torch", "numba", "numpy", "lightning_fabric", "matplotlib"} & set(loaded)


def test_a_missing_extra_says_what_to_install(flipq, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert flipq("serve").refused(".[web]")


def test_perft_ends_with_the_count(flipq):
    assert flipq("perft", "--board", 6, "--depth", 5).out.split()[-1] == "1364"


def test_solve_and_analyze_handle_a_move_a_pass_and_a_finished_game(flipq):
    Path("p.obf").write_text(POSITIONS)
    assert flipq("solve", "p.obf", "--json").lines == [
        {"move": "b1", "score": -10},
        {"move": "pass", "score": -16},
        {"move": None, "score": -16},
    ]
    values = dict.fromkeys(["b1", "a2", "d3", "c4"], -10)
    assert flipq("analyze", "perfect", "p.obf", "--json").lines == [
        {"move": "b1", "values": values},
        {"move": "pass"},
        {"move": None},
    ]
    assert flipq("analyze", "naive", "p.obf", "--json").lines[0] == {"move": "b1"}
    assert "2 -10  O   X   ." in flipq("analyze", "perfect", "p.obf").out


def test_a_position_past_the_limit_or_on_the_wrong_board_is_refused_before_any_work(flipq, trained):
    Path("p.obf").write_text(POSITIONS + "-" * 27 + "OX------XO" + "-" * 27 + " X\n")
    solved = flipq("solve", "p.obf")
    assert solved.refused("line 4", "24")
    assert not solved.out
    assert flipq("analyze", trained["tabular"], "p.obf").refused("line 4", "8x8", "4x4")


@posix_only
def test_output_piped_into_head_stays_clean(launch, tmp_path):
    (tmp_path / "p.obf").write_text(POSITIONS * 3000)
    process = launch([*FLIPQ, "analyze", "naive", tmp_path / "p.obf"])
    assert process.stdout.readline().startswith("line 1")
    process.stdout.close()
    assert process.stderr.read() == ""


def test_review_reads_what_match_saves_and_finds_the_costliest_move(flipq):
    (result,) = flipq(
        "match", "naive", "random", "--board", 6, "--games", 10, "--save", "g.txt", "--json"
    ).lines
    games = flipq("review", "random", "g.txt", "--json").lines
    assert sum(game["black"] > game["white"] for game in games[::2]) == result["as_black"]["wins"]
    assert len(games) == 10

    Path("g.txt").write_text(f"{PERFECT_4}\nb1 c1\n")
    flawless, flawed = flipq("review", "perfect", "g.txt", "--json").lines
    assert (flawless["black"], flawless["white"], flawless["costliest"]) == (3, 11, [])
    assert (flawed["costliest"], flawed["moves"][1]["best"]) == ([2], "a1")
    assert "ply 2: White's c1 costs" in flipq("review", "perfect", "g.txt").out


def test_results_that_use_search_say_so(flipq):
    Path("p.obf").write_text(POSITIONS)
    Path("g.txt").write_text(WIPE_OUT)
    player = "search:2:pretrained"
    for command in (
        ["match", player, "naive", "--games", 2],
        ["tournament", player, "naive", "--games", 2],
        ["grade", player, "--positions", 2],
        ["analyze", player, "p.obf"],
        ["review", player, "g.txt"],
    ):
        assert "uses search" in flipq(*command).out
        assert '"uses_search": true' in flipq(*command, "--json").out


def game_with_a_pass():
    """Black's moves, and the record, of a 4x4 game against naive in which Black must pass."""
    result = match("random", "naive", board=4, games=100, opening_plies=0)
    records = (parse_game(result.game, line) for line in result.transcripts()[::2])
    record = next(
        r for r in records if any(a == b == -1 for a, b in zip(r.turns, r.turns[1:], strict=False))
    )
    names = record.transcript().split()
    return [name for name, turn in zip(names, record.turns, strict=False) if turn == 1], record


def test_a_whole_game_in_the_terminal_with_a_typo_an_undo_and_a_pass(flipq):
    moves, record = game_with_a_pass()
    typed = ["undo", "z9", "", "b1", "UNDO", "values", f" {moves[0].upper()} ", *moves[1:]]
    ran = flipq("play", "naive", "--board", 4, stdin="\n".join(typed) + "\n")
    assert ran.status == 0
    for words in [
        "no move of yours",
        "'z9' is not a legal move",
        "no values",
        "Black has no move and passes",
        "(O)",
        record.result(),
    ]:
        assert words in ran.out
    assert ran.out.endswith(f"Transcript: {record.transcript()}\n")


def test_play_as_white_shows_values_and_leaves_cleanly_at_the_end_of_input(flipq):
    ran = flipq("play", "perfect", "--board", 4, "--colour", "white", stdin="v\n")
    assert (ran.status, ran.err) == (0, "")
    assert "+10" in ran.out
    assert ran.out.endswith("Transcript: b1\n")


@posix_only
def test_ctrl_c_leaves_a_game_cleanly(launch):
    process = launch([*FLIPQ, "play", "naive"], stdin=subprocess.PIPE)
    assert any(line.startswith("Black (X) 2") for line in process.stdout)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert process.stderr.read().strip() == ""


def test_a_human_can_play_in_a_match(flipq):
    moves, record = game_with_a_pass()
    typed = "\n".join([*moves, "resign"]) + "\n"
    (result,) = flipq(
        "match",
        "human",
        "naive",
        "--board",
        4,
        "--games",
        2,
        "--opening-plies",
        0,
        "--json",
        stdin=typed,
    ).lines
    assert result["as_black"]["wins"] == (record.margin() > 0)
    assert result["as_white"]["losses"] == 1


@posix_only
def test_compare_resumes_and_writes_runs_a_csv_and_a_figure(flipq, launch):
    arms = ["--arm", "table=--agent tabular --eval-games 10", "--arm", "net=--eval-games 10"]
    command = ["compare", "--board", 4, "--seeds", 2, "--games", 1500, "--out", "out", *arms]
    process = launch([*FLIPQ, *command])
    wait_until(Path("out/net/seed-0/config.json").exists, process)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    finished = Path("out/table/seed-0/checkpoint.safetensors").read_bytes()

    assert flipq(*command).status == 0
    assert Path("out/table/seed-0/checkpoint.safetensors").read_bytes() == finished
    rows = list(csv.DictReader(Path("out/results.csv").read_text().splitlines()))
    assert [(row["arm"], row["seed"], row["games"]) for row in rows] == [
        (a, s, "1500") for a in ("table", "net") for s in "01"
    ]
    assert float(rows[0]["vs_net"]) == pytest.approx(1 - float(rows[2]["vs_table"]))
    assert float(rows[2]["accuracy"]) > float(rows[0]["accuracy"])
    assert Path("out/figure.png").read_bytes().startswith(b"\x89PNG")
    assert flipq(*command, "--games", 99).refused("another board, budget or arms")


def test_the_classic_experiments_print_ours_beside_theirs(flipq):
    lines = flipq("classic", "--seeds", 1, "--scale", 0.02).out.splitlines()
    assert "642 / 283 / 75" in lines[1]
    ours = lines[1].split("0.68", 1)[1].split()[:5:2]
    assert sum(map(int, ours)) == 20
