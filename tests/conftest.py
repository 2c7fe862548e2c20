"""The fixtures that tests in several folders share."""

import gc
import io
import json
import os
import shutil
import signal
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

os.environ["OMP_NUM_THREADS"] = "1"  # tests run side by side
os.environ["OMP_WAIT_POLICY"] = "PASSIVE"  # so a test on two threads does not spin on a busy core
gc.set_threshold(100_000)  # as the command line does
# A job started in the background ignores Ctrl-C, and so would the processes that tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):  # and the same for a closed terminal, under `nohup`
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
pytest.register_assert_rewrite("helpers")
pytest_plugins = ["browsing"]

from helpers import QUIET, spawn  # noqa: E402

from flipq.models import MODELS  # noqa: E402
from flipq.rl import export, train  # noqa: E402
from flipq.rl.apps.cli.main import main  # noqa: E402
from flipq.rl.games import GAMES  # noqa: E402
from flipq.rl.learning import AGENTS  # noqa: E402
from flipq.rl.support import usercode  # noqa: E402

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=150
)
settings.load_profile("seeded")


def pytest_xdist_setupnodes():
    """Compile the kernels once, on two cores. Otherwise each worker would compile all of them."""
    script = Path(__file__).with_name("warm_up.py")
    for process in [spawn([sys.executable, script, half]) for half in ("learning", "search")]:
        process.communicate()  # a failure here will fail the tests too, with a better report


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def lines(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]

    def refused(self, *words):
        """One line that names the cause, and exit status 2."""
        assert self.status == 2, self
        assert len(self.err.splitlines()) == 1, self.err
        for word in words:
            assert str(word) in self.err
        return True


@pytest.fixture
def flipq(capsys, monkeypatch, tmp_path):
    """Run a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(stdin))
        capsys.readouterr()
        status = main(list(map(str, arguments)))
        return Ran(status, *capsys.readouterr())

    handler = signal.getsignal(signal.SIGTERM)
    yield run
    signal.signal(signal.SIGTERM, handler)


@pytest.fixture
def launch():
    """Start processes that cannot outlive the test."""
    started = []

    def start(command, **options):
        started.append(spawn(command, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A small 4x4 run of each agent, with its export beside it. Do not change them."""
    folder = tmp_path_factory.mktemp("trained")
    runs = {}
    for agent in ("tabular", "dqn"):
        runs[agent] = train(folder / agent, agent=agent, board=4, games=3000, **QUIET)
        export(runs[agent], runs[agent].with_suffix(".safetensors"))
    return runs


@pytest.fixture
def run(trained, tmp_path):
    """A copy of the trained table's run, which a test may change."""
    return shutil.copytree(trained["tabular"], tmp_path / "run")


@pytest.fixture
def forget(monkeypatch, tmp_path):
    """Calling this makes the process as ignorant of own code as a new one."""

    def forget():
        monkeypatch.setattr(usercode, "_modules", {})
        for registry in (GAMES, MODELS, AGENTS):
            for name in list(filter(usercode.is_object_name, registry)):
                del registry[name]
        (tmp_path / "ran").unlink(missing_ok=True)

    monkeypatch.setattr(sys, "path", list(sys.path))
    forget()
    return forget
