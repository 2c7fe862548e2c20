"""The manual's examples run, at small budgets, and its tables and links are true."""

import re
import runpy
import shlex
import shutil
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
from helpers import ROOT

from flipq.models import MODELS
from flipq.rl import load_player, match
from flipq.rl.apps.cli.main import flipq as commands
from flipq.rl.games import GAMES, Othello, TicTacToe
from flipq.rl.learning.settings import Settings, flag
from flipq.rl.roster import PLAYERS
from flipq.rl.runs.metrics import read_rows
from flipq.rl.storage.run_folder import RunFolder

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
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
    pages = [page for page in PAGES if blocks(page, language)]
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


def settings_of_runs():
    """Those of every run that an example left in the working folder."""
    return [RunFolder(file.parent).read_settings() for file in Path().rglob("config.json")]


def check_python(example, printed):
    result, start = example.result, example.game.start(1)
    assert result.games == 400
    assert printed[0] == f"{result.score} {result.ci95} {result.as_white.wins}"
    assert np.allclose(example.player.values(start), load_player(example.run).values(start))
    logged = {row.metric for file in Path().rglob("metrics.csv") for row in read_rows(file)}
    assert "own/largest_weight" in logged
    assert printed[3].startswith("(1000, 36) (1000, 4, 6, 6) ")
    assert printed[4].startswith("Ann ")
    assert printed[5] == "8x8 othello e6 f4 e3 f6 g5 d6 e7 f5 c5 64"
    assert example.env.agents == []  # PettingZoo's game was played to its end
    assert example.reward in (-1, 0, 1)


def check_extending(example, printed):
    runs = settings_of_runs()
    assert [run.lr for run in runs if "Absolute" in run.agent] == [0.002]
    rows = [row for file in Path().rglob("metrics.csv") for row in read_rows(file)]
    assert any(row.value for row in rows if row.metric == "own/target_lag")
    assert [run.agent for run in runs if run.game == "misere"] == ["tabular"]
    row = np.array([[0b111, 0b11 << 8]], np.uint64)  # the mover has a1 b1 c1, and more discs
    assert -example.Misere(3).final_margins(row) == TicTacToe(3).final_margins(row) > 0
    assert -example.FewestDiscs(6).final_margins(row) == Othello(6).final_margins(row) > 0
    assert load_player(example.file, network=example.Shallow).q.network[1].out_features == 64
    by_object = match(example.LeastChoice(), "naive", games=100)
    assert example.result.transcripts() == by_object.transcripts()


def check_experiments(example, printed):
    assert (len(example.result.rows), len(example.result.failed)) == (2, 0)
    arms = [run for run in settings_of_runs() if run.lr == 0.002]
    assert sorted(run.td_lambda > 0 for run in arms) == [False, True]
    assert example.result.markdown == Path("targets/results.md").read_text("utf-8")
    assert Path("position.png").read_bytes().startswith(b"\x89PNG")
    assert Path("curves.pdf").read_bytes().startswith(b"%PDF")


def check_matches(example, printed):
    low, high = example.result.ci95
    assert example.result.games == 100
    assert 0.8 < low < example.result.score <= high
    accuracy, share = map(float, printed[2:])
    assert 0.8 < accuracy <= 1
    assert 0.5 < share <= 1


CHECKS = {
    "python.md": check_python,
    "extending.md": check_extending,
    "experiments.md": check_experiments,
    "matches.md": check_matches,
}


@pytest.mark.slow
@with_blocks("python")
def test_python_examples_give_what_they_say(page, flipq, capsys):
    source = re.sub(
        r"games=\d+_000", "games=200, eval_every=0, eval_games=2", "\n".join(blocks(page, "python"))
    )
    Path("example.py").write_text(source, "utf-8")
    with patch.dict(GAMES), patch.dict(MODELS), patch.dict(PLAYERS):
        example = SimpleNamespace(**runpy.run_path("example.py", run_name="__main__"))
        CHECKS[page.name](example, capsys.readouterr().out.splitlines())


@pytest.mark.parametrize(
    ("script", "page"), [("trace.py", "table-against-network.md"), ("recipes.py", "learning.md")]
)
def test_a_generated_table_is_what_the_code_gives_today(script, page, capsys):
    runpy.run_path(str(ROOT / "docs" / script))
    table = capsys.readouterr().out
    assert table.count("\n") > 8
    assert f"\n\n{table}\n" in (ROOT / "docs" / page).read_text("utf-8")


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
