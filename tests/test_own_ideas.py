"""An agent's own options, training from a file, looking ahead, and what a run shows of itself."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from support import (
    PERFECT_4,
    QUIET,
    ROOT,
    agent_with,
    checkpoint,
    logged,
    played,
    positions_after,
    same_arrays,
)

from flipq.rl import (
    DQNAgent,
    FlipqError,
    TabularAgent,
    export,
    grade,
    load_player,
    make_game,
    match,
    read_games,
    train,
)
from flipq.rl.records.transcript import parse_game
from flipq.rl.storage.tensorfile import describe

TINY = ["--board", 4, "--games", 64, "--eval-every", 0, "--eval-opponent", "none"]
BONUS = """
from flipq.rl import TabularAgent

class Base(TabularAgent):
    options = {"bonus": 0.25, "times": 1, "on": True, "name": "x", "limit": None, "sizes": [1]}

class Bonus(Base):
    options = {"times": 2}

    def targets(self, batch):
        return batch.rewards * 0 + self.options["bonus"] * self.options["times"]
"""


class Recording(TabularAgent):
    def remember(self, played, following):
        self.rounds.append(played)
        return played


def rounds_of(folder, **settings):
    """What each round of a 4x4 table's run played."""
    Recording.rounds = []
    train(folder, agent=Recording, **QUIET | {"board": 4} | settings)
    return Recording.rounds


@pytest.fixture
def games(tmp_path):
    """Twenty different whole games of 4x4."""
    lines = sorted({*match("random", "random", board=4, games=60).transcripts()})[:20]
    (tmp_path / "games.txt").write_text("\n".join(lines))
    return tmp_path / "games.txt", [parse_game(make_game(board=4), line) for line in lines]


def test_options_reach_the_agent_in_their_own_types_and_are_stored(flipq):
    Path("mine.py").write_text(BONUS)
    given = ["--option", "bonus=0.125", "--option", "on = off", "--option", "limit=3"]
    assert flipq("train", "--agent", "mine.py", *TINY, *given, "--out", "a").status == 0
    description, arrays = checkpoint("a")
    expected = {"bonus": 0.125, "times": 2, "on": False, "name": "x", "limit": 3}
    assert json.dumps(description.settings["options"]) == json.dumps(expected)
    assert set(arrays["q/values"].tolist()) == {0.25}

    assert flipq(*shlex.split(description.command)[1:], "--out", "b").status == 0
    assert checkpoint("b")[0].settings == description.settings
    resume = ["train", "--resume", "--out", "a", "--code", "mine.py", "--option"]
    assert flipq(*resume, "bonus=.1250").status == 0
    assert flipq(*resume, "bonus=1").refused("bonus=1.0", "does not fit")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--option bonsu=1", "Its options are bonus, times"),
        ("--option times=0.5", "a whole number"),
        ("--option bonus=nan", "a number"),
        ("--option on=maybe", "on or off"),
        ("--option bonus", "NAME=VALUE"),
        ("--option sizes=2", "cannot be set"),
        ("--option bonus=1 --option bonus=2", "twice"),
    ],
)
def test_bad_options_are_refused(flipq, words, cause):
    Path("mine.py").write_text(BONUS)
    assert flipq("train", "--agent", "mine.py", *TINY, *words.split()).refused(cause)


def test_an_agent_that_already_used_the_name_options_keeps_it():
    for own in (["a", "b"], property(lambda self: ["a", "b"])):
        assert agent_with(agent=type("Old", (TabularAgent,), {"options": own})).options == [
            "a",
            "b",
        ]


def test_games_start_from_the_files_openings_and_positions(tmp_path):
    game = make_game(board=4)
    lines = ["b1 a1 a2", "-XO--XO--XO----- O"]
    (tmp_path / "starts.txt").write_text("\n".join(lines))
    wanted = {tuple(parse_game(game, line).positions[-1][0]) for line in lines}
    (first,) = rounds_of(tmp_path / "run", games=640, starts=tmp_path / "starts.txt")[:1]
    assert {tuple(position) for position in first.positions[:32]} == wanted
    assert checkpoint(tmp_path / "run")[0].method == "self-play from the starts in starts.txt"


@pytest.mark.parametrize(("line", "plies"), [("b1 a1", 2), ("-XO--XO--XO----- O", None)])
def test_an_opponent_is_told_the_moves_so_far_only_if_they_are_known(line, plies, tmp_path):
    seen, opponent = [], load_player("naive", board=4)
    choose = opponent.choose
    opponent.choose = lambda turn: seen.append(turn) or choose(turn)
    (tmp_path / "starts.txt").write_text(line)
    rounds_of(tmp_path / "run", games=4, starts=tmp_path / "starts.txt", opponent=opponent)
    history, positions = seen[-1].history, seen[-1].positions
    if plies is None:
        assert history is None
    else:
        assert history[0, :plies].tolist() == [1, 0]
        assert (history[0] >= 0).sum() == 12 - make_game(board=4).empties(positions)[0]


def test_recorded_games_are_each_replayed_once_in_a_pass_and_none_is_played(games, tmp_path):
    file, records = games
    rounds = rounds_of(tmp_path / "run", games=40, from_games=file)
    seen = [
        (*position, move)
        for each in rounds
        for position, move in zip(each.positions.tolist(), each.moves.tolist(), strict=True)
    ]
    recorded = [(*r.positions[i][0].tolist(), m) for r in records for i, m in enumerate(r.moves)]
    assert sorted(seen) == sorted(2 * recorded)
    exported = export(tmp_path / "run", tmp_path / "a.safetensors")
    assert describe(exported).method == "recorded games in games.txt"


def test_a_table_learns_a_recorded_games_result(tmp_path):
    (tmp_path / "one.txt").write_text(PERFECT_4)
    settings = {
        "initial_q": -1,
        "margin_weight": 0,
        "games": 60,
        "from_games": tmp_path / "one.txt",
    }
    player = load_player(train(tmp_path / "run", agent="tabular", board=4, **settings, **QUIET))
    record = parse_game(player.game, PERFECT_4)  # which White wins
    values = player.values(np.vstack(record.positions[:-1]))
    assert values[np.arange(len(record.moves)), record.moves].tolist() == [
        -t for t in record.turns[:-1]
    ]


@pytest.mark.parametrize("ending", ["pgn", "ggf"])
def test_any_format_gives_the_same_run(ending, flipq):
    for name in ("a.txt", f"a.{ending}"):
        flipq("match", "random", "random", "--board", 4, "--games", 10, "--save", name)
        ran = flipq("train", "--agent", "tabular", *TINY, "--from-games", name, "--out", name[2:])
        assert "64 games replayed from the recorded games in" in ran.out
    assert same_arrays(checkpoint("txt")[1], checkpoint(ending)[1])


@pytest.mark.parametrize("kind", ["starts", "from_games", "options"])
@pytest.mark.parametrize("base", [TabularAgent, DQNAgent])
def test_a_run_resumes_bit_for_bit_even_without_its_file(base, kind, games, tmp_path):
    class Mine(base):
        options = {"bonus": 0.0}  # noqa: RUF012

        def targets(self, batch):
            return super().targets(batch) + self.options["bonus"]

    file, records = games
    if kind == "starts":
        file.write_text("\n".join(record.before(4).transcript() for record in records))
    settings = {kind: {"bonus": 0.01} if kind == "options" else file} | QUIET
    settings |= {"agent": Mine, "board": 4, "games": 400}
    whole = train(tmp_path / "whole", **settings)
    train(tmp_path / "halves", callbacks=lambda run: run.games > 150 and run.stop(), **settings)
    assert checkpoint(tmp_path / "halves")[0].progress.games < 400
    file.unlink()
    resumed = train(tmp_path / "halves", resume=True)
    assert same_arrays(checkpoint(whole)[1], checkpoint(resumed)[1])


@pytest.mark.parametrize(
    ("flags", "text", "cause"),
    [
        ("--starts", PERFECT_4, "finished game"),
        ("--from-games", "b1 a1", "use --starts"),
        ("--from-games", "f5 d6", "not a legal move"),
        ("--opponent greedy --from-games", PERFECT_4, "plays no games"),
        ("--starts", None, "file.txt"),
    ],
)
def test_a_file_that_cannot_serve_is_refused(flipq, flags, text, cause):
    if text:
        Path("file.txt").write_text(text)
    assert flipq(
        "train", "--agent", "tabular", *TINY, *flags.split(), "file.txt", "--out", "a"
    ).refused(cause)
    assert not Path("a").exists()


def test_games_that_are_left_out_are_named(flipq, caplog):
    Path("file.txt").write_text(f"{PERFECT_4}\nb1 a1\nb1 d4 c1\n")
    ran = flipq("train", "--agent", "tabular", *TINY, "--from-games", "file.txt", "--epsilon", 0.5)
    assert ran.status == 2
    assert "is finished" in ran.out
    for words in ("game 3, line 3", "1 of the 3 games", "no use for --epsilon"):
        assert words in caplog.text


def test_the_public_reader(tmp_path, caplog):
    (file := tmp_path / "games.txt").write_text(f"Black: Ann\n{PERFECT_4}\n\nb1 d4 c1\n")
    with pytest.raises(FlipqError, match="game 2, line 4"):
        read_games(file)
    (entry,) = read_games(file, skip_bad=True)
    assert (entry.black, entry.record.game.size, entry.record.margin()) == ("Ann", 4, -10)
    assert "game 2" in caplog.text


@pytest.mark.parametrize("depth", [1, 2, 4])
def test_look_ahead_is_the_search_and_follows_the_live_weights(depth):
    from flipq.rl.players.search import Search

    q = agent_with(board=6, gamma=0.9).q
    positions = np.vstack([positions_after(q.game, plies, 6) for plies in (8, 27, 30)])
    for _ in range(2):
        with torch.no_grad():
            q.network.table.normal_(0, 0.05, generator=torch.Generator().manual_seed(_))
        searched = Search(q, depth, solve_from=0).values(positions)
        assert q.look_ahead(positions, depth) == pytest.approx(searched, abs=2e-3)


def test_the_look_ahead_example_trains(flipq):
    shutil.copy(ROOT / "examples" / "look_ahead.py", ".")
    for weight in (0, 1):
        flags = ["--option", f"weight={weight}", "--out", weight]
        assert flipq("train", "--agent", "look_ahead.py", *TINY, "--threads", 1, *flags).status == 0
    flipq("train", *TINY, "--threads", 1, "--out", "plain")
    assert same_arrays(checkpoint("0")[1], checkpoint("plain")[1])
    assert not same_arrays(checkpoint("1")[1], checkpoint("plain")[1])


@pytest.mark.parametrize("optimiser", ["adam", "rmsprop"])
def test_the_gradient_norm_is_plain_torchs(optimiser):
    agent = agent_with(optimiser=optimiser, afterstates=True)
    batch = played(agent, count=20).transitions
    slow = agent.q.rebuilt(agent.q.state())
    slow.compiled = None
    agent.loss(
        slow.taken(batch.positions, batch.moves), slow.tensor(batch.returns)
    ).mean().backward()
    agent.learn(batch)
    expected = torch.nn.utils.clip_grad_norm_(slow.network.parameters(), torch.inf)
    assert agent.update_measures()["train/gradient_norm"] == pytest.approx(float(expected), 1e-3)


def test_the_mean_q_is_of_the_moves_played():
    assert played(agent_with(agent="tabular", initial_q=0.25)).mean_q == 0.25


def test_a_callback_sees_each_fresh_evaluation_once_and_the_settings(tmp_path):
    seen = []

    def watch(run):
        seen.append((run.games, run.evaluated, run.settings.lr))

    settings = QUIET | {"eval_every": 100, "agent": "tabular", "lr": 0.3}
    run = train(tmp_path, board=6, games=400, callbacks=watch, **settings)
    accuracies = logged(run, "grade/accuracy")
    assert [games for games, fresh, _ in seen if fresh] == [100, 200, 300, 400]
    assert [row.games for row in accuracies] == [0, 100, 200, 300, 400]
    assert accuracies[-1].value == grade(run).accuracy
    assert len(seen) > 4
    assert seen[0][2] == 0.3
