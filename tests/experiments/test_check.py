"""`flipq check`, and the messages that training gives for the same slips."""

import json
import runpy
import shutil
from pathlib import Path

import numpy as np
import plain
import pytest
import torch
from helpers import FLIPQ, QUIET, ROOT
from torch import nn

from flipq.rl import DQNAgent, FlipqError, Player, TabularAgent, ValuePlayer, check, train
from flipq.rl.experiments import checking
from flipq.rl.experiments.checking.cases import CASES
from flipq.rl.games import GAMES, Othello, Step, Symmetry, TicTacToe
from flipq.rl.records.transcript import parse_game
from flipq.rl.support.errors import TrainingError

EXAMPLES = ROOT / "examples"
ConnectFour = runpy.run_path(str(EXAMPLES / "connect4.py"))["ConnectFour"]
BASES = {
    "table": (TabularAgent, {}),
    "pattern": (DQNAgent, {}),
    "textbook": (DQNAgent, {"recipe": "textbook"}),
}
NOT_AT_THE_END = {"the sign", "a forced pass", "the legal-move mask", "the discount"}


def agent(base="table", *slips):
    """A student's one-step update, with these slips."""
    parent, defaults = BASES[base]

    def targets(self, batch):
        values = self.target if base == "textbook" and "no target" not in slips else self.q
        q = values.values(batch.positions if "positions" in slips else batch.next_positions)
        if "no mask" in slips and base == "textbook":
            q = values.network(values.planes(batch.next_positions)).detach().numpy()
        elif "no mask" in slips:
            q = np.where(np.isfinite(q), q, 0)
        signs = np.where(batch.signs, -1, 0) if "passes" in slips else batch.signs
        best = q.max(axis=1) * (-1 if "sign" in slips else 1)
        if "past the end" not in slips:
            best = np.where(batch.signs, best, 0)
        with np.errstate(invalid="ignore"):
            result = batch.rewards + (1 if "no discount" in slips else self.discount) * signs * best
        return result[:, None] if "column" in slips else result

    return type("Student", (parent,), {"targets": targets, "defaults": defaults})


def failed(verdict):
    return {failure.check for failure in verdict.failures}


def test_the_hand_built_cases_follow_the_plain_rules():
    for case in CASES:
        record = parse_game(Othello(4), case.moves)
        after = plain.play(plain.board_of(record.positions[-2][0], 4), record.moves[-1])
        replies, again = plain.moves(after), plain.moves([-cell for cell in after])
        assert case.sign == (-1 if replies else 1 if again else 0)
        assert len(case.next_values) == len(replies or again)
        margin = 0 if case.sign else record.margin() * record.turns[-2]
        assert case.reward == np.sign(margin) / 2 + margin / 32


@pytest.mark.parametrize("base", BASES)
def test_a_right_update_passes(base):
    for right in (agent(base), BASES[base][0]):
        verdict = check(right)
        assert verdict.passed, verdict
        assert {"the shape", "the update", "the end of the game", *NOT_AT_THE_END} <= {
            *verdict.checks
        }
        assert ("the target network" in verdict.checks) == (base != "table")


@pytest.mark.parametrize("base", BASES)
@pytest.mark.parametrize(
    ("slip", "checks", "words"),
    [
        ("sign", NOT_AT_THE_END, "wrong way"),
        ("positions", NOT_AT_THE_END, "in place of `batch.next_positions`"),
        ("passes", {"a forced pass"}, "passes are ignored"),
        ("no mask", {"the legal-move mask"}, "legal-move mask"),
        ("no discount", {"the discount"}, "no discount"),
        ("past the end", {"the end of the game"}, "past the end"),
        ("column", {"the shape"}, "flat array"),
    ],
)
def test_each_slip_is_caught_and_named(base, slip, checks, words):
    verdict = check(agent(base, slip))
    if checks is NOT_AT_THE_END and base != "table":
        checks = checks | {"the target network"}
    # A network's raw outputs for illegal moves beat the legal ones in every case.
    assert failed(verdict) == checks or (base, slip) == ("textbook", "no mask")
    assert checks <= failed(verdict)
    assert all(words in failure.slip for failure in verdict.failures), verdict


def test_a_failure_shows_the_board_the_move_and_both_values():
    (failure,) = check(agent("table", "passes")).failures
    assert (failure.move, failure.expected) == ("d1", 0.7)
    assert failure.actual == pytest.approx(-0.7)
    for part in ("1  .  X  O  *", "O must pass", "Expected +0.700, got -0.700"):
        assert part in str(failure)


def test_two_slips_are_told_apart():
    slips = {f.check: f.slip for f in check(agent("table", "passes", "no discount")).failures}
    assert "passes" in slips.pop("a forced pass")
    assert "no discount" in slips.pop("the discount")
    assert not slips


def test_a_target_that_is_hidden_inside_learn_is_checked_too():
    class Inline(TabularAgent):
        def learn(self, batch):
            self.targets = agent("table", "passes").targets.__get__(self)
            try:
                return super().learn(batch)
            finally:
                del self.targets

    (failure,) = check(Inline).failures
    assert (failure.check, failure.move) == ("the update", "d1")


def following(rule, base="textbook"):
    """A student's update by this rule, worked out one row at a time."""

    def targets(self, batch):
        live = self.q.values(batch.next_positions)
        frozen = (self.target or self.q).values(batch.next_positions)
        result = batch.rewards.copy()
        for row in np.flatnonzero(batch.signs):
            q, t = live[row], frozen[row]
            mean = self.epsilon * t[t > -np.inf].mean() + (1 - self.epsilon) * t[q.argmax()]
            value = {
                "q-learning": t.max(),
                "double": t[q.argmax()],
                "sarsa": t[batch.next_moves[row]],
                "expected-sarsa": mean,
                "swapped": q[t.argmax()],
                "unheard of": t.max() / 3,
            }[rule]
            result[row] += self.discount * batch.signs[row] * value
        return result

    return type("Student", (BASES[base][0],), {"targets": targets, "defaults": BASES[base][1]})


RULES = ["q-learning", "double", "sarsa", "expected-sarsa"]


@pytest.mark.parametrize("rule", RULES)
def test_each_rule_passes_as_itself_and_is_named_as_another(rule):
    assert check(following(rule)).passed == (rule in ("q-learning", "double"))
    for base in ("table", "pattern"):
        assert check(following(rule, base), target=rule).passed
    for target in RULES:
        verdict = check(following(rule), target=target)
        assert verdict.passed == (rule == target)
        if rule != target and {rule, target} != {"q-learning", "double"}:
            assert all(f"--target {rule}." in failure.slip for failure in verdict.failures)


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        (agent("textbook", "no target"), "ignores the target network"),
        (following("swapped"), "swapped"),
        (following("swapped", "pattern"), "swapped"),
    ],
)
def test_the_two_networks_are_told_apart(kind, words):
    (failure,) = check(kind).failures
    assert failure.check == "the target network"
    assert words in failure.slip


def test_a_slip_is_named_only_if_it_gives_the_agents_numbers():
    slips = [failure.slip for failure in check(following("unheard of", "table")).failures]
    assert len(slips) == 4
    assert all(slip.startswith("none of the usual ones") for slip in slips)


@pytest.mark.parametrize("base", BASES)
def test_alpha_is_applied_once(base):
    class InTheStep(BASES[base][0]):
        defaults = BASES[base][1]

        def learn(self, batch):
            self.lr *= self.lr
            return super().learn(batch)

    class InTheTarget(BASES[base][0]):
        defaults = BASES[base][1]

        def targets(self, batch):
            old = self.q.values(batch.positions)[np.arange(len(batch.moves)), batch.moves]
            return old + self.lr * (super().targets(batch) - old)

    assert "applied twice" in check(InTheStep).failures[0].slip
    verdict = check(InTheTarget)
    assert "the sign" in failed(verdict)
    assert base == "pattern" or "α again" in verdict.failures[0].slip


def test_an_option_reaches_the_agent():
    class Shifted(TabularAgent):
        options = {"shift": 0.5}  # noqa: RUF012

        def targets(self, batch):
            return super().targets(batch) + self.options["shift"]

    assert not check(Shifted).passed
    assert check(Shifted, options={"shift": 0}).passed
    assert "no option 'shif'" in check(Shifted, options={"shif": 0}).failures[0].slip


@pytest.mark.parametrize("name", ["target", "Targets", "tagrets", "lern", "position_values"])
def test_a_misspelt_method_is_named_by_check_and_by_train(name, tmp_path):
    kind = type("Student", (DQNAgent,), {name: lambda self, batch: self.target})
    assert f"{name}() is never called. Did you mean" in check(kind).failures[0].slip
    with pytest.raises(FlipqError, match="Did you mean"):
        train(tmp_path, agent=kind, board=4, games=32, **QUIET)


def test_a_games_misspelt_method_is_named_too(tmp_path):
    kind = type("Misere", (Othello,), {"final_margin": lambda self, positions: 0})
    assert failed(check(kind)) == {"the names"}
    with pytest.raises(FlipqError, match=r"Did you mean final_margins\(\)"):
        train(tmp_path, game=kind, board=4, games=32, **QUIET)


def test_a_class_that_overrides_nothing_fails_and_a_helper_is_no_misspelling():
    class Helped(TabularAgent):
        def _targets(self, batch):
            return self.one_step_targets(batch)

        def learn(self, batch):
            self._targets(batch)
            return super().learn(batch)

    assert failed(check(type("Idle", (TabularAgent,), {}))) == {"an override"}
    assert check(Helped).passed


def test_the_exercise_fails_until_it_is_solved(tmp_path):
    text = (EXAMPLES / "exercise.py").read_text("utf-8")
    for name in ("MyTable", "MyDQN"):
        (failure,) = check(f"{EXAMPLES / 'exercise.py'}:{name}").failures
        assert "write the target here (exercise.py, line" in failure.slip
    answer = "return batch.rewards + self.discount * batch.signs * np.where(batch.signs, {}, 0)"
    for best in ("next_q.max(1)", "np.where(legal, outputs, -np.inf).max(1)"):
        text = text.replace(
            'raise NotImplementedError("write the target here")', answer.format(best), 1
        )
    (file := tmp_path / "solved.py").write_text(f"{text}\nimport numpy as np\n", "utf-8")
    for name in ("MyTable", "MyDQN"):
        assert check(f"{file}:{name}").passed
        train(tmp_path / name, agent=f"{file}:{name}", board=4, games=100, **QUIET)


@pytest.mark.parametrize("game", [*GAMES.values(), ConnectFour], ids=lambda game: game.name)
def test_right_games_pass(game):
    assert check(game).passed, check(game)


class ForgetsTheEnd(ConnectFour):
    def step(self, positions, moves):
        after = super().step(positions, moves).positions
        return Step(after, np.full(len(moves), -1), np.zeros(len(moves)))


class WrongView(ConnectFour):
    def step(self, positions, moves):
        after, signs, margins = super().step(positions, moves)
        return Step(after, signs, -margins)


class Upturned(ConnectFour):
    symmetries = (Symmetry.UP_DOWN,)


class OnDiscs(TicTacToe):
    def legal_bits(self, positions):
        return super().legal_bits(positions) | positions[:, 1]


class Signed(ConnectFour):
    def start(self, count):
        return np.zeros((count, 2), int)


class CornerDecides(Othello):
    def final_margins(self, positions):
        return (positions[:, 0] & 1).astype(int) - (positions[:, 1] & 1).astype(int)


@pytest.mark.parametrize(
    ("game", "what"),
    [
        (ForgetsTheEnd, "legal_bits and step agree"),
        (WrongView, "step and final_margins agree"),
        (Upturned, "the symmetries"),
        (OnDiscs, "a move fills its square"),
        (Signed, "the shapes"),
        (CornerDecides, "the symmetries"),
    ],
)
def test_a_games_methods_must_agree(game, what):
    assert failed(check(game)) == {what}


def network(forward=lambda self, planes: self.layer(planes.flatten(1)).tanh(), hidden=False):
    def build(self, size, outputs):
        nn.Module.__init__(self)
        self.layer = nn.Linear(4 * size * size, outputs)
        self.listed = [nn.Linear(outputs, outputs) if hidden else nn.Identity()]

    return type("Net", (nn.Module,), {"__init__": build, "forward": forward})


@pytest.mark.parametrize(
    ("kind", "what"),
    [
        (network(), set()),
        (network(lambda self, x: self.layer(x.flatten(1)).repeat(1, 2)), {"the shape"}),
        (network(lambda self, x: self.layer(x.flatten(1)) + 5), {"the range"}),
        (network(lambda self, x: self.layer(x.flatten(1)) * torch.nan), {"the range"}),
        (network(lambda self, x: self.layer(x.flatten(1)).softmax(0)), {"a batch is its rows"}),
        (network(lambda self, x: self.layer(x.flatten(1)).tanh().detach()), {"the gradient"}),
        (
            network(lambda self, x: self.listed[0](self.layer(x.flatten(1))).tanh(), hidden=True),
            {"saving and loading"},
        ),
    ],
)
def test_a_networks_contract(kind, what):
    assert failed(check(kind, board=4)) == what


def player(choose, **traits):
    return type("Mine", (Player,), {"choose": lambda self, turn: choose(turn), **traits})


def at_random(turn, rng=None):
    return turn.game.random_moves(turn.positions, rng or turn.rng)


class Unmasked(ValuePlayer):
    def values(self, positions):
        return self.game.legal(positions).astype(np.float32)


@pytest.mark.parametrize(
    ("kind", "what"),
    [
        (player(at_random), set()),
        (player(lambda turn: turn.legal.argmin(axis=1)), {"legal moves"}),
        (player(lambda turn: turn.legal[0].argmax()), {"legal moves"}),
        (player(lambda turn: 1 / 0), {"legal moves"}),
        (player(at_random, deterministic=True), {"the same moves again"}),
        (player(lambda turn: at_random(turn, np.random.default_rng())), {"the same moves again"}),
        (Unmasked, {"the values"}),
    ],
)
def test_a_players_contract(kind, what):
    assert failed(check(kind, board=6)) == what


@pytest.mark.slow
def test_a_class_is_marked_at_once_whatever_its_files_do(flipq, monkeypatch):
    monkeypatch.setattr(checking, "SECONDS_A_FILE", 12)
    right = "from flipq.rl import TabularAgent\nprint('hello')\nclass Mine(TabularAgent):\n"
    right += " def targets(self, batch): return super().targets(batch)"
    files = {
        "wanders.py": "import os\nos.chdir('/')\n",
        "meddles.py": "import flipq.rl\nflipq.rl.TabularAgent.learn = None\n",
        "ann.py": right,
        "typo.py": "def targets(:\n",
        "quits.py": "raise SystemExit(0)\n",
        "empty.py": "",
        "zoe.py": right.replace("super().targets(batch)", "batch.rewards"),
        "crash.py": "import os\nos._exit(3)\n",
        "loop.py": "while True: __import__('time').sleep(1)\n",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    shutil.copy(EXAMPLES / "network.py", ".")
    ran = flipq("check", "network.py", *files, "--json")
    results = {line["name"]: line for line in map(json.loads, ran.out.splitlines())}
    assert ran.status == 1
    passed = [name for name, result in results.items() if result["passed"]]
    assert (passed, len(results)) == (["network.py:RowsAndColumns", "ann.py:Mine"], 10)
    for name, words in [("typo.py", "line 1"), ("crash.py", "crashed"), ("loop.py", "endless")]:
        assert words in results[name]["failures"][0]["slip"]
    assert results["zoe.py:Mine"]["failures"][0]["expected"] == -0.6


@pytest.mark.slow
def test_what_a_checked_file_prints_goes_to_standard_error(launch, tmp_path):
    (file := tmp_path / "chatty.py").write_text("print('hello')\ninput()\n")
    out, err = launch([*FLIPQ, "check", file, "--json"]).communicate()
    assert "EOFError" in json.loads(out)["failures"][0]["slip"]
    assert err == "hello\n"


@pytest.mark.slow
def test_the_exit_status_is_0_if_all_hold(flipq):
    ran = flipq("check", EXAMPLES / "player.py", EXAMPLES / "connect4.py")
    assert (ran.status, ran.out.splitlines()[-1]) == (0, "2 of 2 pass.")


@pytest.mark.parametrize(
    "words",
    [
        "nobody.py",
        "dqn",
        *(
            f"{EXAMPLES}/agent.py {flags}"
            for flags in ["--board 9", "--target td", "--option bonus"]
        ),
    ],
)
def test_bad_input_is_refused(flipq, words):
    assert flipq("check", *words.split()).refused()


class Poisoning(TabularAgent):
    def learn(self, batch):
        self.q.entries.values[self.q.find_or_insert(batch.positions, batch.moves)] = np.nan
        return batch.rewards


def overriding(base, **methods):
    return type("Student", (base,), methods)


@pytest.mark.parametrize(
    ("kind", "error", "words"),
    [
        (
            agent("pattern", "column"),
            FlipqError,
            r"Student.targets\(\) .* not the shape \(\d+, 1\)",
        ),
        (agent("table", "column"), FlipqError, r"Student.targets\(\) must"),
        (agent("table", "past the end"), TrainingError, r"targets\(\) returned nan .* ends a game"),
        (
            overriding(TabularAgent, targets=lambda self, batch: batch.rewards - np.inf),
            TrainingError,
            r"^Student.targets\(\) returned -inf",
        ),
        (overriding(TabularAgent, targets=lambda *_: None), FlipqError, "not None"),
        (overriding(TabularAgent, learn=lambda *_: None), FlipqError, r"learn\(\) must"),
        (overriding(TabularAgent, remember=lambda *_: None), FlipqError, r"remember\(\) must"),
        (
            overriding(TabularAgent, explore=lambda self, positions, q, rng: q.argmin(axis=1)),
            FlipqError,
            r"explore\(\) chose an illegal move",
        ),
        (
            overriding(TabularAgent, position_value=lambda self, q, *_: q.max(1, keepdims=True)),
            FlipqError,
            r"position_value\(\) must",
        ),
        (
            overriding(
                DQNAgent, predict=lambda self, b: self.q.taken(b.positions, b.moves)[:, None]
            ),
            FlipqError,
            "Predictions and targets must have the same shape",
        ),
        (
            Poisoning,
            TrainingError,
            "^The table's values",
        ),
    ],
)
def test_training_names_the_cause(kind, error, words, tmp_path):
    with pytest.raises(error, match=words) as raised:
        train(tmp_path, agent=kind, board=4, games=32, **QUIET)
    assert type(raised.value) is error
    assert "--lr" not in str(raised.value)
