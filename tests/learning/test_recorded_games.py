"""Training from a file's openings, positions or whole games."""

from pathlib import Path

import numpy as np
import pytest
from helpers import OPEN_CENTRE, PERFECT_4, QUIET, TINY_RUN, checkpoint, same_arrays
from plain import position_of

from flipq.rl import DQNAgent, TabularAgent, export, load_player, make_game, match, train
from flipq.rl.records.transcript import parse_game
from flipq.rl.storage.tensorfile import describe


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
        ran = flipq(
            "train", "--agent", "tabular", *TINY_RUN, "--from-games", name, "--out", name[2:]
        )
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
        "train", "--agent", "tabular", *TINY_RUN, *flags.split(), "file.txt", "--out", "a"
    ).refused(cause)
    assert not Path("a").exists()


def test_games_that_are_left_out_are_named(flipq, caplog):
    Path("file.txt").write_text(f"{PERFECT_4}\nb1 a1\nb1 d4 c1\n")
    ran = flipq(
        "train", "--agent", "tabular", *TINY_RUN, "--from-games", "file.txt", "--epsilon", 0.5
    )
    assert ran.status == 2
    assert "is finished" in ran.out
    for words in ("game 3, line 3", "1 of the 3 games", "no use for --epsilon"):
        assert words in caplog.text


def test_training_can_start_from_an_empty_centre(tmp_path):
    (tmp_path / "odd.obf").write_text(OPEN_CENTRE)
    settings = {"agent": Recording, "eval_opponent": "none", "eval_every": 0}
    Recording.rounds = []
    train(tmp_path / "run", starts=tmp_path / "odd.obf", games=4, **settings)
    train(tmp_path / "run", resume=True, games=8)
    assert checkpoint(tmp_path / "run")[0].progress.games == 8
    start = position_of(tuple({"X": 1, "O": -1, "-": 0}[square] for square in OPEN_CENTRE[:64]))
    seen = np.vstack([played.positions for played in Recording.rounds])
    assert (seen == start).all(axis=1).sum() == 8  # every game, before and after resuming


def test_starts_come_from_standard_input_and_then_from_the_checkpoint(flipq, caplog):
    flags = ["--agent", "tabular", "--out", "run", "--starts", "-"]
    assert flipq("train", *TINY_RUN, *flags, stdin="b1 a1\nb1 c1\n").status == 0
    assert "start from: 2, from standard input" in caplog.text
    assert flipq("train", "--resume", "--games", 99, *flags).status == 0
    assert "start from: 2, from the checkpoint" in caplog.text


def test_resuming_refuses_a_named_file_that_has_changed(flipq):
    Path("starts.txt").write_text("b1 a1")
    flags = ["--agent", "tabular", "--out", "run", "--starts", "starts.txt"]
    assert flipq("train", *TINY_RUN, *flags).status == 0
    assert flipq("train", "--resume", "--games", 70, *flags).status == 0
    Path("starts.txt").write_text("b1 c1")
    assert flipq("train", "--resume", "--games", 80, *flags).refused("starts.txt has changed")
    assert flipq("train", "--resume", "--games", 80, *flags[:-2]).status == 0
