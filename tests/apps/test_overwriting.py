"""One rule for every command and function: a file that exists is replaced only if asked."""

import os
import shutil
from pathlib import Path

import pytest
from helpers import posix_only, svg_words

from flipq.rl import FlipqError, export, grade, plot, read_games, show

COMMANDS = {
    "match random naive --board 4 --games 2 --save": "club.pgn",
    "tournament random naive --board 4 --games 2 --save": "club.txt",
    "grade naive --board 4 --save": "config.json",
    "grade naive --board 4 --figure": "photo.svg",
    "export run": "other.safetensors",
    "plot run --out": "paper.pdf",
}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_file_that_exists_is_refused_before_the_work_unless_overwrite_is_given(
    flipq, run, command
):
    (file := Path(COMMANDS[command])).write_text("mine")
    file.chmod(0o640)
    mode = file.stat().st_mode
    ran = flipq(*command.split(), file)
    assert ran.refused(file, "--overwrite")
    assert (ran.out, file.read_text()) == ("", "mine")
    assert flipq(*command.split(), file, "--overwrite").status == 0
    assert (file.read_bytes() != b"mine", file.stat().st_mode) == (True, mode)


@pytest.mark.parametrize(
    ("write", "name"),
    [
        (lambda run, file, **asked: export(run, file, **asked), "a.safetensors"),
        (lambda run, file, **asked: grade(run, save=file, **asked), "a.obf"),
        (lambda run, file, **asked: plot(run).save(file, **asked), "a.svg"),
        (lambda run, file, **asked: show("f5").save(file, **asked), "a.png"),
    ],
)
def test_functions_follow_the_same_rule(write, name, run, tmp_path):
    (file := tmp_path / name).write_text("mine")
    with pytest.raises(FlipqError, match="overwrite=True"):
        write(run, file)
    assert file.read_text() == "mine"
    write(run, file, overwrite=True)
    assert file.read_bytes() != b"mine"


@pytest.mark.parametrize(
    "command",
    [
        "export b.safetensors b.safetensors --small",
        "export b.safetensors link.safetensors",
        "export run run/checkpoint.safetensors",
        "grade run --save run/config.json",
        "grade run --save x.png --figure ./x.png",
        "match search:2:run random --save run/metrics.csv",
        "tournament run random --save run/config.json",
    ],
)
def test_an_input_or_another_output_is_never_replaced(flipq, run, command):
    Path("link.safetensors").hardlink_to(export(run, "b.safetensors"))
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    assert flipq(*command.split(), "--overwrite").refused("also an input")
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


@pytest.mark.parametrize("name", ["a.png", "a.pdf", "a.svg"])
def test_flipqs_own_figure_is_replaced_until_it_is_edited(name, tmp_path):
    file = tmp_path / name
    show("f5").save(file)
    first = file.read_bytes()
    show("f5 d6").save(file)
    assert file.read_bytes() != first
    file.write_bytes(first[:50] + b" " + first[50:])
    with pytest.raises(FlipqError, match="exists"):
        show("f5").save(file)


def test_compare_leaves_results_that_are_not_its_own(flipq):
    Path("results.csv").write_text("mine")
    assert flipq("compare", "--board", 4, "--games", 9, "--out", ".").refused("results.csv exists")
    assert Path("results.csv").read_text() == "mine"


def test_play_adds_a_game_only_where_it_can_be_read_again(flipq):
    play = ["play", "naive", "--save"]
    for _ in range(2):
        assert flipq(*play, "a.pgn", stdin="f5\nq\n").status == 0
    assert len(read_games("a.pgn")) == 2
    shutil.copy("a.pgn", "pgn.txt")
    Path("wide.txt").write_text("f5 d6\n", "utf-16")
    Path("config.json").write_text('{"mine": 1}')
    for name in ("pgn.txt", "wide.txt", "config.json"):
        before = Path(name).read_bytes()
        assert flipq(*play, name, stdin="f5\nq\n").refused(name)
        assert Path(name).read_bytes() == before


@posix_only
def test_a_replaced_file_keeps_its_owner_and_gets_a_new_time(flipq):
    (file := Path("a.txt")).write_text("mine")
    owner = 1234 if os.getuid() == 0 else os.getuid()
    os.chown(file, owner, -1)
    os.utime(file, (0, 0))
    assert (
        flipq("match", "naive", "random", "--games", 2, "--save", file, "--overwrite").status == 0
    )
    assert (file.stat().st_uid, file.stat().st_mtime > 0) == (owner, True)


def test_a_name_with_dollars_is_drawn_as_it_is(flipq, run):
    run.rename("cost$_$")
    assert flipq("grade", "cost$_$", "--figure", "x.svg").status == 0
    show("b1", "cost$_$").save("y.svg")
    assert all("cost$_$" in " ".join(svg_words(name)) for name in ("x.svg", "y.svg"))
