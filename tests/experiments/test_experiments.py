"""`plot`, `compare` and `classic`, and the statistics under them."""

import csv
import json
import math
import re
import shutil
import signal
import zlib
from pathlib import Path

import numpy as np
import psutil
import pytest
from helpers import FLIPQ, ROOT, games_saved, posix_only, svg_words, wait_until

from flipq.rl import FlipqError, TabularAgent, compare, load_player, match, plot
from flipq.rl.evaluation.statistics import critical_t, difference, estimate, significant
from flipq.rl.evaluation.tournament import Standing, TournamentResult
from flipq.rl.experiments import compare as comparing
from flipq.rl.experiments import figure
from flipq.rl.experiments.curves import RunLog, find_runs, group_seeds, mean_curve
from flipq.rl.experiments.plan import Comparison, folder_name
from flipq.rl.experiments.results import RunResult, Score, markdown
from flipq.rl.learning.flags import checked
from flipq.rl.runs.metrics import Row
from flipq.rl.storage.run_folder import Config

STORED = ROOT / "tests" / "stored" / "v1"
TINY = [
    "--board",
    4,
    "--games",
    200,
    "--eval-points",
    1,
    "--eval-games",
    2,
    "--match-games",
    8,
    "--jobs",
    1,
]
TABLES = [*TINY, "--agent", "tabular", "--eval-opponent", "naive", "--out", "out"]


def run(points, seed=0, folder="runs/a", **settings):
    config = Config(settings=checked({"games": 9, "minutes": None, "seed": seed} | settings))
    rows = [Row(games, games / 10, "score/naive", value) for games, value in points]
    return RunLog(Path(f"/{folder}-seed{seed}"), config, rows)


def results():
    return list(csv.DictReader(Path("out/results.csv").read_text("utf-8").splitlines()))


@pytest.mark.parametrize(("freedom", "t"), [(1, 12.706), (2, 4.303), (4, 2.776), (99, 1.984)])
def test_critical_values_are_those_of_the_printed_tables(freedom, t):
    assert critical_t(freedom) == pytest.approx(t, abs=5e-4)


def test_a_difference_worked_by_hand():
    # The squared errors are 1/3 and 4/3, so the freedom is (5/3)² / (1/18 + 16/18).
    gap = difference(estimate([4, 5, 6]), estimate([0, 2, 4]))
    assert gap == pytest.approx((3, math.sqrt(5 / 3), 50 / 17))


def test_holms_method_stops_at_the_first_miss():
    # The limits are 0.0125, 0.0167, 0.025 and 0.05.
    assert significant([0.04, 0.012, 0.03, 0.016]) == [False, True, False, True]


def test_three_seeds_cover_the_truth_19_times_in_20():
    samples = np.random.default_rng(0).normal(size=(1500, 3)).tolist()
    covered = [abs(each.mean) <= each.half_width for each in map(estimate, samples)]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.015)


def verdicts(scores):
    """What the table says of arms with these scores, one a seed, from matches good to ±0.04."""
    count = len(scores["base"])
    plan = Comparison(Path(), {arm: {} for arm in scores}, {"games": 9}, range(count))
    measured = {
        (arm, seed): RunResult(
            games=9,
            seconds=1.0,
            against_players={"naive": Score(score, score - 0.04, score + 0.04)},
            against_arms={"base": Score(0.5, 0.46, 0.54)},
        )
        for arm in scores
        for seed, score in enumerate(scores[arm])
    }
    text = markdown(plan, {arm: [run([])] for arm in scores}, measured)
    return dict(re.findall(r"^\| (\w+) .*\| ([\w ']+?) +\|$", text.split("\n\n")[2], re.M)[1:])


def test_the_table_tells_real_differences_from_luck():
    scores = {
        "base": [0.50, 0.50, 0.50],
        "up": [0.80, 0.82, 0.78],
        "down": [0.20, 0.22, 0.18],
        "erratic": [0.95, 0.45, 0.85],
        "lucky": [0.51, 0.51, 0.51],  # these agree more closely than their matches can tell
    }
    noise = "within noise"
    assert verdicts(scores) == {"up": "better", "down": "worse", "erratic": noise, "lucky": noise}
    assert verdicts({"base": [0.1], "up": [0.9]}) == {"up": "needs more seeds"}
    narrowly = {"base": [0.50, 0.50, 0.50], "up": [0.55, 0.55, 0.55]}  # p is 0.04, of two tests
    assert verdicts(narrowly) == {"up": "within noise after Holm's correction"}


def test_a_curve_is_the_mean_of_its_seeds_as_far_as_all_of_them_go(caplog):
    runs = [run([(0, 0.0), (50, 0.5), (100, 0.6)]), run([(0, 0.2), (200, 1.0)], seed=1)]
    curve = mean_curve("a", runs, "score/naive", "games")
    assert curve.x.tolist() == [0, 50, 100]
    assert curve.mean == pytest.approx([0.1, 0.45, 0.6])
    assert curve.high - curve.mean == pytest.approx([1.2706, 0.6353, 0], abs=1e-4)
    assert "shortest run" in caplog.text
    assert mean_curve("a", runs, "score/naive", "seconds").x.tolist() == [0, 5, 10]


def test_runs_share_a_curve_only_if_they_differ_in_nothing_but_the_seed():
    def sizes(*runs):
        return {label: len(group) for label, group in group_seeds(runs).items()}

    assert sizes(run([], 0), run([], 1), run([], 0, "runs/b", lr=0.5)) == {"a": 2, "b-seed0": 1}
    assert sizes(run([], 0), run([], 1), run([], 0, "runs/b", board=4)) == {"a": 2, "b-seed0": 1}
    assert sizes(*(run([], seed, lr=seed // 2) for seed in range(4))) == {"lr=0.0": 2, "lr=1.0": 2}
    assert list(sizes(run([], 0, "old/a"), run([], 0, "new/a")).values()) == [1, 1]


def test_the_figure_draws_the_interval_and_owns_up_to_a_fixed_opponent():
    runs = [run([(0, 0.4 + seed / 100), (9, 0.6)], seed, opponent=["greedy"]) for seed in range(3)]
    drawn = figure.draw({"_a": runs}).figure
    (band,) = drawn.axes[0].collections
    assert band.get_paths()[0].vertices[:, 1].min() == pytest.approx(0.41 - 0.02484, abs=1e-5)
    assert drawn.legends[0].get_texts()[0].get_text() == "_a (play against greedy)"


def test_ratings_are_drawn_against_time(tmp_path):
    standings = [Standing("greedy", 40.0, (10.0, 70.0), [])]
    for seconds, elo in [(1.0, -90.0), (2.0, 50.0)]:
        ci95 = elo - 30, elo + 30
        standings.append(Standing("", elo, ci95, [], run="run", training_seconds=seconds))
    drawn = figure.draw_ratings(TournamentResult(standings, [match("naive", "naive", games=2)]))
    assert drawn.figure.axes[0].lines[0].get_xydata().tolist() == [[1, -90], [2, 50]]
    drawn.save(tmp_path / "elo.svg")
    assert {"run", "greedy", "Seconds of training"} <= set(svg_words(tmp_path / "elo.svg"))


@pytest.mark.parametrize(
    ("ending", "start"), [("png", b"\x89PNG"), ("PDF", b"%PDF"), ("svg", b"<?xml")]
)
def test_plot_draws_the_runs_of_the_first_release(flipq, ending, start):
    ran = flipq("plot", STORED, "--metric", "train/loss", "--x", "seconds", "--out", f"a.{ending}")
    assert re.findall(r"^(\w+): seed", ran.out, re.M) == ["conv", "pattern", "tabular", "textbook"]
    assert Path(f"a.{ending}").read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([STORED, "--out", "a.jpg"], ".png, .pdf, .svg"),
        ([STORED, "--out", "a.png", "--metric", "loss"], "train/loss"),
        ([STORED, "--out", "a.png", "--label", "one"], "--label"),
        ([STORED / "conv", "--out", "nowhere/a.png"], "a folder that exists"),
        (["nowhere", "--out", "a.png"], "no run in nowhere"),
    ],
)
def test_plot_refuses(flipq, arguments, cause):
    assert flipq("plot", *arguments).refused(cause)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--arm a=--frobnicate", "Arm a"),
        ("--arm a=--lr=7", "Arm a"),
        ("--arm a=--eval-opponent=nobody", "nobody"),
        ("--arm a=--model=missing.py:Net", "missing.py"),
        ("--arm a=--games=5", "share"),
        ("--arm a= --arm A=", "a name of its own"),
        ("--arm a", "NAME='FLAGS'"),
        ("--arm a\x1bb=", "arm name"),
        ("--arm a= --baseline b", "--baseline 'b' is not one of a"),
        ("--seeds 0", "--seeds"),
        ("--seconds 0", "--seconds"),
        ("--games 5 --seconds 5", "only one"),
        ("--grid lr", "lr=0.001,0.003"),
        ("--grid lr=0.1,0.10", "twice"),
        ("--grid lr=0.1,fast", "fast"),
        ("--grid speed=1,2", "--speed"),
        ("--grid symmetry=1,2", "on and off"),
        ("--grid lr=0.1,0.2 --arm a=--lr=0.3", "so does"),
        ("--grid width=1,2,3,4,5,6 --grid depth=1,2,3,4,5,6", "number of arms"),
    ],
)
def test_compare_refuses_before_it_writes(flipq, arguments, cause):
    assert flipq("compare", *arguments.split(" ")).refused(cause)
    assert not list(Path().iterdir())


def test_any_arm_name_stays_text_and_stays_in_the_folder(flipq):
    names = ["_base", "lr=0.1", "../up", "=$1|*$", "results.csv", "naive"]
    ran = flipq("compare", *TABLES, "--seeds", 1, *(f"--arm={name}=" for name in names))
    assert ran.status == 0, ran.err
    assert [path.name for path in Path().iterdir()] == ["out"]
    assert [row["arm"] for row in results()] == [*names[:3], "'=$1|*$", *names[4:]]
    assert {"vs_naive", "vs_naive (player)"} <= results()[0].keys()
    assert r"| =\$1\|\*\$ " in Path("out/results.md").read_text("utf-8")
    assert flipq("plot", "out", "--out", "a.svg").status == 0
    assert {*names, "Score against naive"} <= set(svg_words("a.svg"))


def test_names_that_were_folders_still_are_and_others_do_not_collide():
    assert [folder_name(name) for name in ("a-b+c_1", "lr0.1")] == ["a-b+c_1", "lr0.1"]
    assert len({folder_name(name) for name in ("a/b", "a:b", "a_b")}) == 3


@pytest.mark.slow
def test_a_grid_trains_every_combination(flipq):
    ran = flipq("compare", *TABLES, "--seeds", 1, "--grid", "lr=0.1, 0.5", "--grid=symmetry=on,off")
    assert ran.status == 0, ran.err
    trained = {
        label: (runs[0].learner["lr"], runs[0].learner["symmetry"])
        for label, runs in group_seeds(find_runs([Path("out")])).items()
    }
    assert trained == {
        "lr=0.1,symmetry=on": (0.1, True),
        "lr=0.1,symmetry=off": (0.1, False),
        "lr=0.5,symmetry=on": (0.5, True),
        "lr=0.5,symmetry=off": (0.5, False),
    }


@pytest.mark.slow
def test_a_folder_holds_one_comparison_which_can_grow(flipq):
    assert flipq("compare", *TABLES, "--seeds", 1, "--arm", "a=").status == 0
    assert flipq("compare", *TABLES, "--seeds", 1, "--arm", "a=--lr 0.2").refused("arm a had")
    assert flipq("compare", *TABLES, "--arm", "a=", "--board", 6).status == 2
    assert flipq("compare", *TABLES, "--seeds", 2, "--arm", "a=", "--arm", "b=").status == 0
    assert len(results()) == 4
    shutil.rmtree("out/a")
    assert flipq("compare", *TABLES, "--seeds", 1, "--arm", "a=--lr 0.2").status == 0
    assert json.loads(Path("out/comparison.json").read_text())["arms"].keys() == {"a", "b"}


@pytest.mark.slow
def test_an_arms_recipe_is_named(flipq):
    arms = ["--arm", "default=", "--arm", "taught=--recipe textbook", "--eval-opponent", "naive"]
    flags = ["--board", 4, "--games", 20, "--seeds", 1, "--match-games", 2, "--jobs", 1]
    ran = flipq("compare", *flags, *arms, "--eval-games", 2, "--eval-points", 1, "--out", "out")
    assert re.search(r"\| taught +\| self-play \| textbook \|", ran.out)
    assert re.search(r"taught also differs from default in: .*--no-afterstates", ran.out)


@pytest.mark.slow
def test_runs_of_code_that_has_since_changed_are_refused(flipq):
    source = "from flipq.rl import TabularAgent\nclass Mine(TabularAgent): pass\n"
    Path("mine.py").write_text(source)
    command = ["compare", *TABLES, "--seeds", 1, "--arm", "a=--agent mine.py"]
    assert flipq(*command).status == flipq(*command).status == 0
    Path("mine.py").write_text(source.replace("pass", "idea = 2"))
    assert flipq(*command).refused("has changed since arm a")


@pytest.mark.slow
def test_a_changed_helper_makes_stale_only_the_arms_that_import_it(flipq):
    agent = "from flipq.rl import TabularAgent\nclass Mine(TabularAgent): pass\n"
    Path("constants.py").write_text("RATE = 1\n")
    Path("shared_part.py").write_text("from constants import RATE\n")
    Path("a.py").write_text(agent)
    Path("b.py").write_text(f"import shared_part\n{agent}")
    arms = ["--arm", "a=--agent a.py", "--arm", "b=--agent b.py"]
    command = ["compare", *TABLES, "--seeds", 1, *arms]
    assert flipq(*command).status == flipq(*command).status == 0
    Path("constants.py").write_text("RATE = 2\n")
    assert flipq(*command).refused("has changed since arm b")
    shutil.rmtree("out/b")
    assert flipq(*command).status == 0


@pytest.mark.slow
def test_a_comparison_of_format_1_goes_on_and_still_notices_changed_code(flipq):
    source = "import one_part\nfrom flipq.rl import TabularAgent\nclass Mine(TabularAgent): pass\n"
    Path("one_part.py").write_text("RATE = 1\n")
    Path("mine.py").write_text(source)
    command = ["compare", *TABLES, "--seeds", 1, "--arm", "a=--agent mine.py"]
    assert flipq(*command).status == 0
    record = Path("out/comparison.json")
    old = {"format_version": 1, "code": {"a": zlib.crc32(source.encode())}}
    record.write_text(json.dumps(json.loads(record.read_text()) | old))
    Path("mine.py").write_text(source.replace("pass", "idea = 2"))
    assert flipq(*command).refused("has changed since arm a")
    Path("mine.py").write_text(source)
    assert flipq(*command).status == 0


class Bonus(TabularAgent):
    options = {"bonus": 0.25}  # noqa: RUF012

    def targets(self, batch):
        return batch.rewards * 0 + self.options["bonus"] / (self.options["bonus"] < 1)


QUICK = {"board": 4, "games": 40, "seeds": 1, "eval_opponent": "none", "eval_every": 0}


def test_compare_from_python_with_a_grid_of_options_and_a_failing_arm(tmp_path, caplog):
    result = compare(out=tmp_path, grid={"bonus": [2, 0.5, 0.125]}, agent=Bonus, **QUICK)
    assert list(result.failed) == ["bonus=2"]
    assert "Arm bonus=2 failed on seed 0: It raised ZeroDivisionError" in caplog.text
    assert "**Left out.** Arm bonus=2" in result.markdown
    assert [row["arm"] for row in result.rows] == ["bonus=0.5", "bonus=0.125"]
    player = load_player(tmp_path / "bonus=0.125" / "seed-0")
    assert player.values(player.game.start(1)).max() == 0.125
    with pytest.raises(FlipqError, match="jobs=1"):
        compare(out=tmp_path, agent=Bonus, jobs=2, arms={"a": {}}, **QUICK)


def test_a_failing_arm_gives_exit_status_1_and_the_others_their_results(flipq):
    Path("bad.py").write_text(
        "from flipq.rl import TabularAgent\nclass Bad(TabularAgent):\n"
        " def targets(self, batch): return batch.rewards[:, None]"
    )
    ran = flipq("compare", *TABLES, "--seeds", 1, "--arm", "bad=--agent bad.py", "--arm", "good=")
    assert (ran.status, [row["arm"] for row in results()]) == (1, ["good"])
    assert "Arm bad failed on seed 0: Bad.targets() must" in ran.out


def test_the_report_has_the_real_games_and_every_difference_in_columns_of_their_own(tmp_path):
    arms = {"lr": {}, "lr_low": {"recipe": "classic"}, "lr_high": {"lr": 0.1}}
    result = compare(arms, tmp_path, agent="tabular", **QUICK)
    assert "and have 24 games each" in result.markdown  # 4x4 has 12 openings of two plies
    (line,) = re.findall("^lr.*also differs.*", result.markdown, re.M)
    assert all(part in line for part in (r"lr\_low", "--gamma 0.9", "--parallel-games 1 "))
    low, high = result.rows[1:]
    assert low["vs_lr_low"] < low["vs_lr"] < low["vs_lr_high"]
    assert high["vs_lr_low (arm)"] == pytest.approx(1 - low["vs_lr_high (arm)"])
    assert (low["games_vs_lr"], low["vs_lr_low (arm)"]) == (24, None)


def test_the_arms_are_tested_against_the_baseline(tmp_path):
    arms, flags = {"a": {"lr": 0.9}, "b": {"lr": 0.1}}, QUICK | {"agent": "tabular"}
    usual = compare(arms, tmp_path, match_games=8, **flags)
    chosen = compare(arms, tmp_path, match_games=8, baseline="b", **flags)
    turned = compare({"b": arms["b"], "a": arms["a"]}, tmp_path, match_games=8, **flags)
    assert chosen.markdown == turned.markdown != usual.markdown


def test_each_board_gets_a_panel_and_each_curve_its_arms_name(flipq):
    for board in (4, 6):
        arms = {"fast": {"lr": 0.9}, "slow": {"lr": 0.1}}
        compare(arms, f"on{board}", agent="tabular", match_games=2, **QUICK | {"board": board})
    drawn = plot("on4", "on6", metrics=["grade/accuracy"]).figure
    assert [(axes.get_title(), len(axes.lines)) for axes in drawn.axes] == [
        ("4x4 othello", 2),
        ("6x6 othello", 2),
    ]
    assert [text.get_text() for text in drawn.legends[0].get_texts()] == ["fast", "slow"]
    (low, high), other = (axes.get_ylim() for axes in drawn.axes)
    assert (low, high) == other
    assert all(low < y < high for a in drawn.axes for line in a.lines for y in line.get_ydata())
    assert len({line.get_linestyle() for line in drawn.axes[0].lines}) == 2
    for labels in ("ab", "abcd"):
        ran = flipq("plot", "on4", "on6", "--out", "a.svg", *(f"--label={each}" for each in labels))
        assert "".join(re.findall(r"^(.): seed", ran.out, re.M)) == labels


def test_a_comparison_of_the_first_release_goes_on(flipq):
    old = json.loads((STORED / "tabular" / "config.json").read_text())["settings"]
    shutil.copytree(STORED / "tabular", f"out/table/seed-{old['seed']}")
    shared = {name: old[name] for name in ("game", "board", "games")}
    record = {"format_version": 1, "shared": shared, "arms": {"table": {"agent": "tabular"}}}
    Path("out/comparison.json").write_text(json.dumps(record))
    same = ["--board", old["board"], "--games", old["games"], "--first-seed", old["seed"]]
    ran = flipq("compare", *same, "--seeds", 1, "--arm", "table=--agent tabular", "--out", "out")
    assert ran.status == 0, ran.err
    assert list(results()[0])[:15] == [
        *("arm", "seed", "games", "seconds", "accuracy", "discs_lost", "worst_as_black"),
        *("worst_as_white", "unseen", "vs_minimax:3", "vs_minimax:3_low", "vs_minimax:3_high"),
        *("vs_table", "vs_table_low", "vs_table_high"),
    ]


@pytest.mark.slow
@posix_only
def test_ctrl_c_stops_every_process_and_the_same_command_goes_on(flipq, launch):
    arms = ["--arm", "slow=--lr 0 --epsilon 0", "--arm", "quick=", "--agent", "tabular"]
    command = ["compare", "--board", 4, "--seeds", 2, "--games", 20_000, "--out", "out", *arms]
    command += ["--eval-opponent", "naive", "--eval-every", 0]
    process = launch([*FLIPQ, *command, "--jobs", 2])
    wait_until(Path("out/slow/seed-0/metrics.csv").exists, process)
    workers = psutil.Process(process.pid).children()
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    wait_until(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers))

    assert flipq(*command, "--jobs", 1).status == 0
    rows = results()
    assert [(row["arm"], row["seed"], row["games"]) for row in rows] == [
        (arm, seed, "20000") for arm in ("slow", "quick") for seed in "01"
    ]
    duel = flipq("match", "out/slow/seed-1", "out/quick/seed-1", "--seed", 1001, "--json").lines[0]
    assert float(rows[1]["vs_quick"]) == pytest.approx(duel["score"])
    assert float(rows[2]["accuracy"]) > float(rows[0]["accuracy"])
    assert Path("out/figure.pdf").read_bytes().startswith(b"%PDF")
    assert Path("out/figure.png").read_bytes().startswith(b"\x89PNG")


REGISTERS = """
from flipq.rl.games import GAMES, TicTacToe
class Mine(TicTacToe):
    name = "mine"
GAMES["mine"] = Mine
"""


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize(
    ("victim", "number", "status"),
    [
        ("all", "SIGINT", 130),
        ("parent", "SIGTERM", 143),
        ("parent", "SIGKILL", -9),
        ("worker", "SIGKILL", 1),
    ],
)
def test_however_a_comparison_ends_no_worker_is_left(flipq, launch, victim, number, status):
    Path("mine.py").write_text(REGISTERS)
    command = ["compare", "--code", "mine.py", "--game", "mine", "--arm", "a=--agent tabular"]
    command += ["--seeds", 3, "--jobs", 2, "--minutes", 5, "--eval-every", 0, "--out", "out"]
    process = launch([*FLIPQ, *command, "--eval-opponent", "none"], start_new_session=True)
    runs = [Path("out/a/seed-0"), Path("out/a/seed-1")]
    wait_until(lambda: min(map(games_saved, runs)) >= 0, process)
    parent = psutil.Process(process.pid)
    family = parent.children()
    worker = max(family, key=lambda each: each.memory_info().rss)
    for each in {"all": [parent, *family], "parent": [parent], "worker": [worker]}[victim]:
        each.send_signal(getattr(signal, number))
    err = process.communicate(timeout=100)[1]  # the workers hold its pipes open too
    assert (process.returncode, "Traceback" in err) == (status, False), err
    if victim == "worker":
        assert err.splitlines()[-1].startswith("flipq: A training process was killed")
    else:
        assert min(map(games_saved, runs)) > 0
        assert games_saved("out/a/seed-2") < 0


def test_a_worker_ignores_ctrl_c_even_if_it_did_not_inherit_that(monkeypatch):
    handlers = {}
    monkeypatch.setattr(signal, "signal", handlers.__setitem__)
    monkeypatch.setattr("threading.Thread.start", lambda thread: None)
    comparing._prepare_worker(None, None, [])
    monkeypatch.undo()
    assert handlers[signal.SIGINT] == signal.SIG_IGN


@pytest.mark.slow
def test_the_classic_experiments_print_ours_beside_theirs(flipq):
    lines = flipq("classic", "--seeds", 1, "--scale", 0.02).out.splitlines()
    assert "642 / 283 / 75" in lines[1]
    ours = lines[1].split("0.68", 1)[1].split()[:5:2]
    assert sum(map(int, ours)) == 20
