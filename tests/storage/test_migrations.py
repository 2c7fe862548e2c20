"""Files that an earlier or a later flipq wrote."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from helpers import ROOT, checkpoint, positions_throughout, rewritten, same_arrays

from flipq.rl import load_player, train
from flipq.rl.apps.cli.options import parse_settings
from flipq.rl.runs.configure import configure
from flipq.rl.storage import tensorfile as storage
from flipq.rl.storage.migrations import FORMAT_VERSION
from flipq.rl.storage.run_folder import RunFolder

STORED = sorted((ROOT / "tests" / "stored").glob("v*/*/config.json"))


def test_a_stored_small_export_keeps_its_values():
    folder = ROOT / "tests" / "stored" / "v3"
    expected = json.loads((folder / "pattern.json").read_text())
    player = load_player(folder / "pattern-small.safetensors")
    values = player.values(np.array(expected["positions"], np.uint64))
    assert values.max(axis=1) == pytest.approx(expected["values"], abs=0.01)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model": "transformer"}, "unknown model 'transformer'"),
        ({"model": "os:system"}, "unknown model 'os:system'"),
        ({"game": "chess"}, "unknown game 'chess'"),
    ],
    ids=str,
)
def test_what_this_flipq_does_not_know_is_named_and_is_no_damage(flipq, trained, change, cause):
    rewritten(trained["dqn"].with_suffix(".safetensors"), lambda arrays: change)
    ran = flipq("match", "bad.safetensors", "random")
    assert ran.refused(cause)
    assert "damaged" not in ran.err


def test_playing_needs_none_of_the_settings_that_trained_it(trained, tmp_path):
    description, arrays = storage.load(trained["dqn"].with_suffix(".safetensors"))
    later = replace(description, settings={"a_later_flag": 1, "lr": "cosine"})
    (tmp_path / "later.safetensors").write_bytes(storage.encoded(later, arrays))
    players = load_player(tmp_path / "later.safetensors"), load_player(trained["dqn"])
    positions = positions_throughout(players[0].game, 5)
    assert (players[0].values(positions) == players[1].values(positions)).all()


def test_a_run_from_before_a_setting_resumes_and_one_from_after_it_says_so(flipq, trained):
    config = shutil.copytree(trained["tabular"], "run") / Path("config.json")
    fields = json.loads(config.read_text())
    del fields["settings"]["n_step"]
    config.write_text(json.dumps(fields))
    assert flipq("train", "--resume", "--out", "run", "--games", 3001).status == 0
    fields["settings"]["later_flag"] = 1
    config.write_text(json.dumps(fields))
    assert flipq("train", "--resume", "--out", "run").refused("--later-flag", "newer")


@pytest.mark.parametrize("config", STORED, ids=lambda path: "/".join(path.parts[-3:-1]))
def test_a_stored_command_is_in_todays_flags_and_gives_the_stored_settings(config):
    stored = json.loads(config.read_text())["settings"]
    command = storage.describe(config.parent.with_suffix(".safetensors")).command
    settings = configure(parse_settings(command.removeprefix("flipq train "))).settings
    assert settings == RunFolder(config.parent).read_settings()
    assert settings.lr == stored["lr"]
    # What an old run lacks is off, though today's recipe has it on.
    assert settings.traps == stored.get("traps", False)
    assert settings.optimiser == stored.get("optimiser", "adam")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_network_keeps_its_lines_when_the_code_gets_others(version, monkeypatch, tmp_path):
    run = ROOT / "tests" / "stored" / f"v{version}" / "pattern"
    monkeypatch.setattr("flipq.models.pattern.shapes", Mock(side_effect=AssertionError))
    expected = json.loads(run.with_suffix(".json").read_text())
    values = load_player(run).values(np.array(expected["positions"], np.uint64))
    assert values.argmax(axis=1).tolist() == expected["moves"]
    train(
        shutil.copytree(run, tmp_path / "run"),
        resume=True,
        games=checkpoint(run)[0].progress.games + 1,
    )


def test_files_of_every_format_version_are_kept():
    kept = {path.parts[-3:-1] for path in STORED}
    for version in range(1, FORMAT_VERSION + 1):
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
