"""The manual's examples run, at small budgets."""

import re
import runpy
import shlex
from pathlib import Path
from unittest.mock import patch

import pytest
from support import ROOT

from flipq.models import MODELS
from flipq.rl.cli.main import build_parser
from flipq.rl.games import GAMES
from flipq.rl.roster.lookup import PLAYERS
from flipq.rl.runs.metrics import read_rows
from flipq.rl.settings import Settings, flag

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These wait for a browser or need other hardware, and other tests cover them; they are only parsed.
PARSED_ONLY = re.compile("serve|cuda|--devices|rhino")
TRAINING = ["--games", "64", "--eval-every", "0", "--eval-games", "2"]
SMALL = {
    "train": TRAINING,
    "match": ["--games", "2"],
    "tournament": ["--games", "2"],
    "grade": ["--positions", "10"],
    "compare": ["--games", "32", "--seeds", "1", "--match-games", "2"],
    "classic": ["--seeds", "1", "--scale", "0.002"],
}


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.name
)
def test_commands_run(page, flipq):
    formats = blocks(ROOT / "docs" / "formats.md", "text")
    for name, text in zip(["games.txt", "positions.obf"], formats, strict=True):
        Path(name).write_text(text)
    for line in "".join(blocks(page, "sh")).splitlines():
        line = line.replace("python train.py", "flipq train")
        if line.startswith("flipq "):
            build_parser().parse_args(shlex.split(line, comments=True)[1:])
            words = shlex.split(re.sub(r"--(minutes|seconds) \S+", "", line), comments=True)[1:]
            if not PARSED_ONLY.search(line):
                ran = flipq(*words, *SMALL.get(words[0], []))
                assert ran.status == 0, (line, ran.err)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples_run(page, flipq):
    source = re.sub(r"games=\d+_000", "games=200", "\n".join(blocks(page, "python")))
    Path("example.py").write_text(source, "utf-8")
    with patch.dict(GAMES), patch.dict(MODELS), patch.dict(PLAYERS):
        assert runpy.run_path("example.py", run_name="__main__")["result"].games > 0


def test_the_traced_game_is_what_a_run_really_does(capsys):
    runpy.run_path(str(ROOT / "docs" / "trace.py"))
    assert capsys.readouterr().out in (ROOT / "docs" / "table-against-network.md").read_text(
        "utf-8"
    )


def test_every_metric_and_setting_is_in_the_manual(trained):
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    logged = {
        row.metric.replace("random", "<opponent>")
        for row in read_rows(trained["tabular"] / "metrics.csv")
    }
    assert [
        name for name in [*logged, *map(flag, Settings.model_fields)] if f"`{name}" not in manual
    ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
