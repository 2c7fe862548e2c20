"""Other people's files start no program, and an export gives away none of the user's folders."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from helpers import LAST, ROOT, TINY_RUN

from flipq.rl import FlipqError, load_player
from flipq.rl.storage.tensorfile import describe
from flipq.rl.support.usercode import FOLDERS

pytestmark = pytest.mark.usefixtures("forget")
NETWORK = """
from torch import nn

class Net(nn.Sequential):
    def __init__(self, size, outputs):
        super().__init__(nn.Flatten(), nn.Linear(4 * size * size, outputs), nn.{}())
"""


def engine(folder):
    return "gtp:" + shlex.join(
        [sys.executable, str(ROOT / "tests/fake_engine.py"), "gtp", "resigns", str(folder)]
    )


@pytest.mark.parametrize("flag", ["--opponent", "--eval-opponent"])
def test_resuming_starts_an_engine_only_if_it_is_named_again(flipq, flag, tmp_path):
    flags = ["--agent", "tabular", "--board", 4, "--games", 2, "--eval-games", 2, "--eval-every", 0]
    assert flipq("train", *flags, flag, engine(tmp_path), "--out", "run").status == 0
    Path("pids").unlink()
    resume = ["train", "--resume", "--out", "run", "--games", 4]
    assert flipq(*resume).refused("never starts a program", flag, "fake_engine.py")
    assert not Path("pids").exists()
    assert flipq(*resume, flag, engine(tmp_path)).status == 0
    assert Path("pids").exists()


def test_a_comparison_starts_no_engine_that_only_its_runs_name(flipq, tmp_path):
    command = "compare --board 4 --games 9 --seeds 1 --jobs 1 --arm a=--agent=tabular --out out"
    command = [*command.split(), "--eval-opponent", "naive", "--match-games", 2]
    assert flipq(*command).status == 0
    config = json.loads((file := Path("out/a/seed-0/config.json")).read_text())
    config["settings"]["eval_opponent"] = [engine(tmp_path)]
    file.write_text(json.dumps(config))
    assert flipq(*command).status == 0
    assert not Path("pids").exists()


def test_an_export_and_a_snapshot_name_files_but_not_their_folders(flipq, tmp_path):
    (home := tmp_path / "Ann Lee").mkdir()
    (home / "net.py").write_text(NETWORK.format("Tanh"))
    (home / "last.py").write_text(LAST)
    (home / "my starts.txt").write_text("b1 a1")
    assert (
        flipq("train", "--model", home / "net.py", *TINY_RUN, "--out", home / "first").status == 0
    )
    flags = ["--init", home / "first", "--starts", home / "my starts.txt", "--keep-every", 32]
    flags += ["--opponent", home / "last.py", "--opponent", f"search:1:{home / 'first'}"]
    assert flipq("train", *flags, *TINY_RUN, "--out", "run").status == 0
    assert flipq("export", "run", "a.safetensors").status == 0
    for file in [Path("a.safetensors"), next(Path("run/snapshots").iterdir())]:
        assert not any(word.encode() in file.read_bytes() for word in ("Ann", tmp_path.name))
        for words in ["--init first", "'my starts.txt'", "--model net.py", "search:1:first"]:
            assert words in describe(file).command
        assert flipq("match", file, "naive").status == 0


def test_exports_from_files_of_one_name_each_load_with_their_own(flipq, forget):
    for folder, layer in [("a", "Tanh"), ("b", "Softsign")]:
        Path(folder).mkdir()
        Path(folder, "net.py").write_text(NETWORK.format(layer))
        flipq("train", "--model", f"{folder}/net.py", *TINY_RUN, "--out", f"{folder}/run")
        flipq("export", f"{folder}/run", f"{folder}.safetensors")
    players = [load_player(f"{folder}.safetensors") for folder in "ab"]
    assert [str(player.q.network[-1]) for player in players] == ["Tanh()", "Softsign()"]
    forget()
    Path("a").rename("moved")
    with pytest.raises(FlipqError, match="both"):
        load_player("a.safetensors", code=["moved/net.py", "b/net.py"])


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("/home/Ann Lee/my starts.txt", "my starts.txt"),
        (r"C:\Users\Ann\mine.py:Net", "mine.py:Net"),
        (r"\\server\share\run", "run"),
        (
            "gtp:/usr/bin/python '/home/Ann Lee/e.py' --book=/a/b.dat",
            "gtp:python 'e.py' --book=b.dat",
        ),
        ("play against ~/runs/a, search:2:/home/ann/b", "play against a, search:2:b"),
        *((same, same) for same in ["1/2", "a / b", "train/loss", r"\d+", "https://a.org/b"]),
    ],
)
def test_only_the_folders_of_absolute_paths_are_dropped(text, kept):
    assert FOLDERS.sub("", text) == kept
