"""The manual's examples run, at small budgets, and so do those of the last release's manual."""

import re
import runpy
import shlex
import shutil
from pathlib import Path
from unittest.mock import patch

import pytest
from helpers import ROOT

from flipq.models import MODELS
from flipq.rl.apps.cli.main import flipq as commands
from flipq.rl.games import GAMES
from flipq.rl.learning.settings import Settings, flag
from flipq.rl.roster import PLAYERS
from flipq.rl.runs.metrics import read_rows

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [*PAGES, *sorted((ROOT / "tests" / "released").glob("*.md"))]
# These need a person, other hardware, other people's files or minutes. Other tests cover them.
PARSED_ONLY = re.compile(r"serve|cuda|--devices|rhino|ntest|students/|flipq play|level:10")
SMALL = {
    "train": "--games 64 --eval-every 0 --eval-games 2",
    "match": "--games 2",
    "tournament": "--games 2",
    "grade": "--positions 24 --empties 8",  # enough for a strong player to make a mistake
    "compare": "--games 20 --seeds 1 --match-games 2 --eval-games 2 --eval-points 1 --jobs 1",
    "classic": "--seeds 1 --scale 0.002",
}
FILES = {
    "games.txt": "e6 f4 e3 f6 g5 d6 e7 f5 c5\n1. F5 D6 2. C3 D3\n",
    "positions.obf": "-----OX--XO----- X\n",
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def with_blocks(language):
    pages = [page for page in EXAMPLES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def failures(script, flipq):
    """The lines that flipq does not parse, or that fail when they are run."""
    for line in script.replace("\\\n", " ").splitlines():
        piped, _, command = line.replace("python train.py", "flipq train").rpartition(" | ")
        program, *words = shlex.split(command, comments=True)
        if program != "flipq":
            assert program == "tensorboard" or (ROOT / words[0]).is_file(), line
            continue
        commands.get_command(None, words[0]).make_context(words[0], words[1:])
        if not PARSED_ONLY.search(line):
            small = re.sub(r"--(minutes|seconds) \S+", "", shlex.join(words))
            small = re.sub(r"--keep-every \d+", "--keep-every 32", small)
            echoed = " ".join(shlex.split(piped)[1:])
            ran = flipq(*shlex.split(small), *SMALL.get(words[0], "").split(), stdin=echoed)
            if ran.status:
                yield line, ran.err


@pytest.mark.slow
@with_blocks("sh")
def test_commands_run(page, flipq):
    shutil.copytree(ROOT / "examples", "examples")
    for name, text in FILES.items():
        Path(name).write_text(text)
    assert list(failures("".join(blocks(page, "sh")), flipq)) == []


def test_a_wrong_command_in_the_manual_would_be_noticed(flipq):
    assert len(list(failures("flipq match random nobody\nflipq perft --depth 2", flipq))) == 1
    with pytest.raises(Exception, match="--hots"):
        list(failures("flipq serve --hots 0", flipq))


@pytest.mark.slow
@with_blocks("python")
def test_python_examples_run(page, flipq):
    source = re.sub(
        r"games=\d+_000", "games=200, eval_every=0, eval_games=2", "\n".join(blocks(page, "python"))
    )
    Path("example.py").write_text(source, "utf-8")
    with patch.dict(GAMES), patch.dict(MODELS), patch.dict(PLAYERS):
        runpy.run_path("example.py", run_name="__main__")  # an example that raises fails the test


def test_the_traced_game_is_what_a_run_really_does(capsys):
    runpy.run_path(str(ROOT / "docs" / "trace.py"))
    table = capsys.readouterr().out
    assert table.count("\n") > 8
    assert table in (ROOT / "docs" / "table-against-network.md").read_text("utf-8")


def test_every_command_metric_and_setting_is_in_the_manual(trained):
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    rows = read_rows(trained["tabular"] / "metrics.csv")
    metrics = {row.metric.replace("random", "<opponent>") for row in rows}
    names = [*commands.commands, *metrics, *map(flag, Settings.model_fields)]
    assert len(metrics) > 10
    assert [name for name in names if not re.search(rf"`{name}(?![\w-])", manual)] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-").lower() for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
