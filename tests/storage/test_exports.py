"""Exports and checkpoints: what they say of themselves, and what is done with bad ones."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from helpers import ROOT, positions_throughout, rewritten, same_arrays

from flipq.rl import FlipqError, export, load_player, match
from flipq.rl.storage import tensorfile as storage
from flipq.rl.storage.migrations import FORMAT_VERSION
from flipq.rl.storage.tensorfile import dequantised, quantised


def metadata(path):
    with safetensors.safe_open(path, "numpy") as file:
        return file.metadata()


@pytest.mark.parametrize("agent", ["tabular", "dqn"])
def test_an_export_describes_itself_and_plays_as_its_run_does(agent, trained, tmp_path):
    file = trained[agent].with_suffix(".safetensors")
    said = metadata(file)
    assert [said[key] for key in ("format_version", "game", "board", "agent", "method")] == [
        str(FORMAT_VERSION),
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


def test_bytes_are_whole_steps_of_each_rows_own_size():
    matrix = np.zeros((2**14, 4), np.float32)
    matrix[0], matrix[1] = [127, -63.2, 0.4, 0.7], [-0.00127, 0.0005, 0, 0.00001]
    others = {"few": matrix[:2], "whole": np.ones((2**14, 4), np.int64)}
    stored = quantised({"large": matrix} | others)
    assert stored["large"][:3].tolist() == [[127, -63, 0, 1], [-126, 50, 0, 1], [0, 0, 0, 0]]
    restored = dequantised(stored)
    assert (abs(restored.pop("large") - matrix) <= abs(matrix).max(1, keepdims=True) / 250).all()
    assert same_arrays(restored, others)


def test_a_small_export_is_a_quarter_of_the_size_and_values_moves_alike(flipq, trained):
    assert flipq("export", trained["dqn"], "small.safetensors", "--small").status == 0
    full, small = trained["dqn"].with_suffix(".safetensors"), Path("small.safetensors")
    assert small.stat().st_size < 0.28 * full.stat().st_size
    positions = positions_throughout(load_player(full).game, 10)
    expected = load_player(full).values(positions)
    assert load_player(small).values(positions) == pytest.approx(expected, abs=0.02)


class RunsCode:
    def __reduce__(self):
        return Path("ran").touch, ()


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
    "newer": lambda good: with_metadata(good, format_version="99"),
    "bad version": lambda good: with_metadata(good, format_version="one"),
    "bad values": lambda good: with_metadata(good, values='{"board": []}'),
    "wrong shape": lambda good: rewritten(
        good, lambda a: a.update({first_q(a): a[first_q(a)][1:]})
    ),
    "scalar": lambda good: rewritten(good, lambda a: a.update({first_q(a): np.array(1.0)})),
    "missing array": lambda good: rewritten(good, lambda a: a.__delitem__(first_q(a))),
    "steps of nothing": lambda good: rewritten(good, lambda a: a.update({"steps/x": np.ones(1)})),
    "too few steps": lambda good: rewritten(
        good, lambda a: a.update({f"steps/{first_q(a)}": np.ones((1, 1))})
    ),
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


@pytest.mark.parametrize("version", ["v3", "today"])
def test_no_change_of_a_name_a_type_or_a_shape_goes_unnoticed(version, tmp_path):
    file = ROOT / "tests" / "stored" / "v3" / "pattern-small.safetensors"
    if version == "today":
        file = export(file.with_name("pattern"), tmp_path / "small.safetensors", small=True)
    changes = [
        (b"steps/q/table", b"stepz/q/table"),
        (b"steps/q/table", b"steps/q/tablf"),
        (b'"q/skip.weight"', b'"r/skip.weight"'),
        (b'"q/skip.weight":{"dtype":"F16"', b'"q/skip.weight":{"dtype":"I16"'),
        (b'"shape":[8,32]', b'"shape":[32,8]'),
        (b'"I8"', b'"U8"'),
        *[(b'"agent":', b'"agenz":')] * (version == "today"),
    ]
    for old, new in changes:
        assert old in file.read_bytes()
        (tmp_path / "bad.safetensors").write_bytes(file.read_bytes().replace(old, new, 1))
        with pytest.raises(FlipqError, match="damaged"):
            load_player(tmp_path / "bad.safetensors")


def test_metadata_cannot_make_the_loader_allocate(flipq, trained, monkeypatch):
    table = load_player(trained["tabular"]).q
    assert table.capacity == table.size
    huge = {"model": "conv", "width": 512}
    rewritten(trained["dqn"].with_suffix(".safetensors"), lambda arrays: huge)
    monkeypatch.setattr("flipq.rl.values.qnetwork.QNetwork", None)  # must not be reached
    assert flipq("match", "bad.safetensors", "random").refused("shapes")


@pytest.mark.parametrize(
    ("text", "cause"), [("", "damaged"), ("[]", "damaged"), ('{"format_version": 99}', "newer")]
)
def test_a_bad_config_gets_one_line(flipq, text, cause):
    Path("config.json").write_text(text)
    assert flipq("train", "--resume", "--out", ".").refused("config.json", cause)


def test_an_export_needs_a_folder(flipq, run):
    assert flipq("export", run, "missing/a.safetensors").refused("a folder that exists")


def test_a_small_export_leaves_out_only_the_tiny_rows_of_a_pattern_table():
    sizes = np.resize(np.float32([1, 0.02, 0.001, 0]), (4096, 1))
    matrix = sizes * np.linspace(-1, 1, 32, dtype=np.float32)
    stored = quantised({"q/table": matrix, "q/other": matrix})
    assert (len(stored["q/table"]), len(stored["q/other"])) == (2048, 4096)
    restored = dequantised(stored)["q/table"]
    np.testing.assert_allclose(restored, matrix * (sizes > 0.01), atol=0.004)
    assert restored.any(axis=1).tolist() == [True, True, False, False] * 1024

    one_row = {"q/table": stored["q/table"][:1], "steps/q/table": np.eye(4096, 1)}
    with pytest.raises(ValueError, match="too few rows"):
        dequantised(one_row)


def test_pretrained_players_are_small_self_taught_and_strong():
    files = list((ROOT / "models" / "pretrained").glob("*.safetensors"))
    assert len(files) == 3
    assert sum(file.stat().st_size for file in files) <= 30 * 10**6
    for file in files:
        description = storage.describe(file)
        assert description.method == "self-play"
        assert description.settings["init"] is None
        assert metadata(file)["command"].startswith("flipq train")
    assert match("pretrained", "perfect", board=4).score == 0.5
    assert match("pretrained", "positional:4", board=6, games=400).score > 0.85
    assert match("pretrained", "positional:4", board=8, games=200).score > 0.9
