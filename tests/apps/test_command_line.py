"""What all commands share: help, flags, one-line refusals and clean output."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import FLIPQ, WIPE_OUT, posix_only

from flipq.rl.apps.cli.options import parse_settings
from flipq.rl.learning.settings import Settings, flag

POSITIONS = """\
-----OX--XO----- X
XO-------------- O
XX-------------- O
"""


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "command"),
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
        ("train --model nowhere.py:Net", "nowhere.py"),
        ("train --n-step 3 --td-lambda 0.5", "--n-step"),
        ("train --dueling --afterstates", "--no-afterstates"),
        ("train --priority 0.5 --replay-size 0", "--replay-size"),
        ("train --agent sweep --recipe classic", "--agent tabular"),
        ("train --eval-opponent self", "self"),
        ("match random random --code nowhere.py", "nowhere.py"),
        ("train --model conv --width 1024 --depth 20", "limit"),
        ("train --table-mb 99999", "8192"),
        ("train --opponent nobody", "nobody"),
        ("train --eval-opponent perfect", "26 empty"),
        ("train --init nowhere", "nowhere"),
        ("train --init pretrained --width 32", "--width"),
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
        ("match random search:99:pretrained", "1 to 14"),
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
        ("serve random naive greedy", "players"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing_behind(flipq, command, cause):
    assert flipq(*command.split()).refused(cause)
    assert not [path for path in Path().rglob("*") if path.is_file()]


def test_help_imports_nothing_heavy():
    script = "import sys, flipq.rl.apps.cli.main as m; m.main(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"torch", "numba", "numpy", "lightning_fabric", "matplotlib"} & set(loaded)


def test_a_flag_that_is_given_twice_is_pointed_out_and_the_last_wins(flipq, caplog):
    twice = flipq(
        "train", "--show-config", "--json", "--lr", 0.1, "--lr=0.2", "--symmetry", "--no-symmetry"
    )
    assert [twice.lines[0]["settings"][name] for name in ("lr", "symmetry")] == [0.2, False]
    assert flipq("perft", "--depth", 1, "--depth", 2).out.split()[-1] == "12"
    assert [message.split()[0] for message in caplog.messages] == ["--lr", "--symmetry", "--depth"]


def test_a_missing_extra_says_what_to_install(flipq, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert flipq("serve").refused(".[web]")


def test_perft_ends_with_the_count(flipq):
    assert flipq("perft", "--board", 6, "--depth", 5).out.split()[-1] == "1364"


def test_a_position_past_the_limit_or_on_the_wrong_board_is_named(flipq, trained):
    Path("p.obf").write_text(POSITIONS + "-" * 27 + "OX------XO" + "-" * 27 + " X\n")
    solved = flipq("solve", "p.obf")
    assert solved.refused("line 4", "26")
    assert len(solved.out.splitlines()) == 4
    assert flipq("analyze", trained["tabular"], "p.obf").refused("line 4", "8x8", "4x4")


@pytest.mark.slow
@posix_only
def test_output_piped_into_head_stays_clean(launch, tmp_path):
    (tmp_path / "p.obf").write_text(POSITIONS * 3000)
    process = launch([*FLIPQ, "analyze", "naive", tmp_path / "p.obf"])
    assert process.stdout.readline().startswith("line 1")
    process.stdout.close()
    assert process.stderr.read() == ""


@pytest.mark.slow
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


def test_train_help_lists_a_dozen_flags_and_help_all_every_one(flipq):
    def listed(option):
        ran = flipq("train", option)
        assert ran.status == 0
        return set(re.findall(r"^  (--[\w-]+)", ran.out, re.MULTILINE))

    usual, every = listed("--help"), listed("--help-all")
    assert {"--minutes", "--out", "--agent", "--help-all"} <= usual <= every
    assert len(usual - {"--help-all"}) == 12
    assert every >= {*map(flag, Settings.model_fields), "--code", "--json"}


@pytest.mark.parametrize(
    ("flags", "model"),
    [
        (r"--model C:\Users\ann\net.py:Net", r"C:\Users\ann\net.py:Net"),
        (r'--model "C:\Ann Lee\net.py"', r"C:\Ann Lee\net.py"),
        (r"--model='.\my nets\net.py'", r".\my nets\net.py"),
        *[(r"--model my\ net.py", "my net.py")] * (os.name != "nt"),
    ],
)
def test_an_arms_flags_keep_the_backslashes_of_a_path(flags, model):
    assert parse_settings(flags) == {"model": model}


def test_a_pattern_that_no_shell_has_expanded_is_expanded(flipq, run, monkeypatch):
    assert flipq("plot", "r*", "--out", "a.svg").status == 0
    for name in ("b.py", "a.py"):
        Path(name).touch()
    asked = []
    monkeypatch.setattr(
        "flipq.rl.experiments.checking.check_files", lambda files, **_: asked.extend(files) or []
    )
    flipq("check", "*.py")
    assert asked == ["a.py", "b.py"]


@pytest.mark.parametrize(("system", "layer"), [("darwin", "workqueue"), ("linux", "None")])
def test_a_mac_gets_numbas_own_threads(system, layer):
    script = f"import lazy_loader, os, sys; sys.platform = {system!r}; import flipq.rl; "
    script += "print(os.environ.get('NUMBA_THREADING_LAYER'))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == layer
