"""Exports and checkpoints: what they say of themselves, and what is done with bad ones."""

import json
import pickle
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from support import ROOT, checkpoint, positions_throughout, same_arrays

from flipq.rl import export, load_player, match, train
from flipq.rl.cli.main import build_parser
from flipq.rl.cli.options import given_settings
from flipq.rl.recipes import command_line, resolve
from flipq.rl.storage import tensorfile as storage

STORED = sorted((ROOT / "tests" / "stored").glob("v*/*/config.json"))


def metadata(path):
    with safetensors.safe_open(path, "numpy") as file:
        return file.metadata()


@pytest.mark.parametrize("agent", ["tabular", "dqn"])
def test_an_export_describes_itself_and_plays_as_its_run_does(agent, trained, tmp_path):
    file = trained[agent].with_suffix(".safetensors")
    said = metadata(file)
    assert [said[key] for key in ("format_version", "game", "board", "agent", "method")] == [
        "1",
        "othello",
        "4",
        agent,
        "self-play",
    ]
    run = load_player(trained[agent])
    positions = positions_throughout(run.game, 10)
    assert (load_player(file).values(positions) == run.values(positions)).all()
    half = load_player(export(trained[agent], tmp_path / "é half.safetensors", half=True))
    assert half.values(positions) == pytest.approx(run.values(positions), abs=0.01)


@pytest.mark.parametrize(
    "flags",
    [
        {},
        {"recipe": "classic", "opponent": "gtp:a b"},
        {"model": "mlp", "afterstates": False, "games": 5},
        {"game": "tictactoe", "eval_opponent": ["naive"]},
        {"recipe": "textbook", "model": "pattern"},
    ],
    ids=str,
)
def test_the_recorded_command_gives_the_same_settings(flags):
    words = shlex.split(command_line(resolve(flags)))[1:]
    assert resolve(given_settings(build_parser().parse_args(words))) == resolve(flags)


class RunsCode:
    def __reduce__(self):
        return Path("ran").touch, ()


def rewritten(source, change):
    """The file with other settings or arrays, and a checksum that fits them."""
    description, arrays = storage.load(source)
    settings = description.settings.model_copy(update=change(arrays) or {})
    storage.save(Path("bad.safetensors"), replace(description, settings=settings), arrays)
    return Path("bad.safetensors").read_bytes()


def with_metadata(source, **changes):
    return safetensors.numpy.save(safetensors.numpy.load_file(source), metadata(source) | changes)


def first_q(arrays):
    return max((name for name in arrays if name.startswith("q/")), key=str)


BAD_FILES = {
    "empty": lambda good: b"",
    "truncated": lambda good: good.read_bytes()[:-100],
    "text": lambda good: b"hello, this is no model\n",
    "foreign": lambda good: safetensors.numpy.save({"weight": np.zeros(3)}),
    "pickle": lambda good: pickle.dumps(RunsCode()),
    "huge header": lambda good: (2**60).to_bytes(8, "little") + good.read_bytes()[8:],
    "newer": lambda good: with_metadata(good, format_version="2"),
    "bad version": lambda good: with_metadata(good, format_version="one"),
    "bad settings": lambda good: with_metadata(good, settings='{"board": []}'),
    "wrong shape": lambda good: rewritten(
        good, lambda a: a.update({first_q(a): a[first_q(a)][1:]})
    ),
    "scalar": lambda good: rewritten(good, lambda a: a.update({first_q(a): np.array(1.0)})),
    "missing array": lambda good: rewritten(good, lambda a: a.__delitem__(first_q(a))),
    "not finite": lambda good: rewritten(
        good, lambda a: a.update({first_q(a): a[first_q(a)] * np.nan})
    ),
}


@pytest.mark.parametrize("agent", ["tabular", "dqn"])
@pytest.mark.parametrize("kind", BAD_FILES)
def test_a_bad_export_or_checkpoint_gets_one_line(flipq, trained, agent, kind):
    cause = "newer" if kind == "newer" else "damaged"
    Path("bad.safetensors").write_bytes(BAD_FILES[kind](trained[agent].with_suffix(".safetensors")))
    assert flipq("match", "bad.safetensors", "random").refused("bad.safetensors", cause)
    run = Path(shutil.copytree(trained[agent], "run", ignore=shutil.ignore_patterns("*previous*")))
    (run / "checkpoint.safetensors").write_bytes(BAD_FILES[kind](run / "checkpoint.safetensors"))
    assert flipq("train", "--resume", "--out", run).refused("checkpoint.safetensors", cause)
    assert not Path("ran").exists()


def test_metadata_cannot_make_the_loader_allocate(flipq, trained, monkeypatch):
    rewritten(trained["tabular"].with_suffix(".safetensors"), lambda arrays: {"table_mb": 8192})
    table = load_player("bad.safetensors")
    assert table.capacity == table.size
    rewritten(
        trained["dqn"].with_suffix(".safetensors"), lambda arrays: {"model": "conv", "width": 512}
    )
    monkeypatch.setattr("flipq.rl.learning.qnetwork.QNetwork", None)  # must not be reached
    assert flipq("match", "bad.safetensors", "random").refused("shapes")


@pytest.mark.parametrize(
    ("text", "cause"), [("", "damaged"), ("[]", "damaged"), ('{"format_version": 2}', "newer")]
)
def test_a_bad_config_gets_one_line(flipq, text, cause):
    Path("config.json").write_text(text)
    assert flipq("train", "--resume", "--out", ".").refused("config.json", cause)


def test_export_replaces_only_another_export(flipq, trained):
    run = Path(shutil.copytree(trained["tabular"], "run"))
    assert (
        flipq("export", run, "a.safetensors").status
        == flipq("export", run, "a.safetensors").status
        == 0
    )
    assert flipq("export", run, run / "checkpoint.safetensors").refused("not an export")
    assert flipq("export", run, "missing/a.safetensors").refused("Cannot write")


def test_files_of_every_format_version_are_kept():
    kept = {path.parts[-3:-1] for path in STORED}
    for version in range(1, storage.FORMAT_VERSION + 1):
        assert {
            (f"v{version}", name) for name in ("tabular", "pattern", "textbook", "conv")
        } <= kept


@pytest.mark.parametrize(
    "run", [path.parent for path in STORED], ids=lambda run: "/".join(run.parts[-2:])
)
def test_stored_runs_and_exports_still_choose_their_moves_and_resume(run, tmp_path):
    expected = json.loads(run.with_suffix(".json").read_text())
    for stored in (run, run.with_suffix(".safetensors")):
        player = load_player(stored)
        values = player.values(np.array(expected["positions"], np.uint64))
        assert values.argmax(axis=1).tolist() == expected["moves"]
        assert values.max(axis=1) == pytest.approx(expected["values"], abs=1e-4)
    copy, (description, state) = shutil.copytree(run, tmp_path / "run"), checkpoint(run)
    resumed, later = checkpoint(train(copy, resume=True, games=description.progress.games + 1))
    assert resumed.progress.games == description.progress.games + 1
    assert later.keys() == state.keys()
    assert not same_arrays(later, state)


def test_pretrained_players_are_small_self_taught_and_strong():
    files = list((ROOT / "checkpoints" / "pretrained").glob("*.safetensors"))
    assert len(files) == 3
    assert sum(file.stat().st_size for file in files) <= 20 * 10**6
    for file in files:
        description = storage.describe(file)
        assert description.settings.opponent is description.settings.init is None
        assert metadata(file)["command"].startswith("flipq train")
    assert match("pretrained", "perfect", board=4).score == 0.5
    assert match("pretrained", "positional:4", board=6, games=400).score > 0.85
    assert match("pretrained", "positional:4", board=8, games=200).score > 0.9
