"""The kernel cache, and Numba's settings and threading layers."""

import importlib
import os
import signal
import sys

import pytest
from helpers import FLIPQ, ROOT

from flipq.rl.support import compiled
from flipq.rl.support import compiled as kernel_cache
from flipq.rl.support.compiled import _processor, cache_folder


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Import a package of one kernel afresh. Returns its result, and whether it was cached."""
    package = tmp_path / "edited"
    package.mkdir()
    (package / "kernels.py").write_text(
        "from flipq.rl.support.compiled import kernel\nfrom .middle import SCALE\n"
        "@kernel('int64(int64)')\ndef scaled(x):\n    return SCALE * x\n"
    )
    (package / "middle.py").write_text("from .constants import SCALE\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(kernel_cache, "_root", lambda: tmp_path / "cache")

    def afresh(scale=2):
        (package / "constants.py").write_text(f"SCALE = {scale}\n")
        for name in [name for name in sys.modules if name.startswith("edited")]:
            del sys.modules[name]
        cache_folder.cache_clear()
        scaled = importlib.import_module("edited.kernels").scaled
        return scaled(1), bool(scaled.stats.cache_hits)

    return afresh


def test_a_cached_kernel_follows_a_constant_in_another_file(load):
    assert [load(2), load(2), load(30)] == [(2, False), (2, True), (30, False)]


@pytest.mark.parametrize(("ending", "kept"), [("nbi", 0), ("nbi", 40), ("nbc", 0), ("nbc", 999)])
def test_a_damaged_cache_is_compiled_again(load, ending, kept, tmp_path, caplog):
    load()
    (file,) = tmp_path.rglob(f"*.{ending}")
    file.write_bytes(file.read_bytes()[:kept])
    compiled._say_damaged.cache_clear()
    assert [load(), load()] == [(2, False), (2, True)]
    assert "compiled again" in caplog.text


INTERRUPTED = """
import signal, sys
from numba.core import event
from flipq.rl.support.compiled import kernel
from flipq.rl.support.signals import leave

class Interrupter(event.Listener):
    def on_start(self, event): pass
    def on_end(self, event): signal.raise_signal(number)

@kernel()
def doubled(x):
    return 2 * x

number = int(sys.argv[1])
signal.signal(number, leave)
try:
    with event.install_listener("numba:llvm_lock", Interrupter()):  # after every call to LLVM
        doubled(1)
except (KeyboardInterrupt, SystemExit):
    ready, cached = bool(doubled.signatures), bool(doubled.stats.cache_hits)
    print(ready, cached, doubled(21), signal.getsignal(number) is leave)
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_waits_until_a_kernel_is_compiled_or_loaded(number, launch, tmp_path):
    (tmp_path / "script.py").write_text(INTERRUPTED)
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for cached in (False, True):
        process = launch([sys.executable, tmp_path / "script.py", int(number)], env=variables)
        assert (*process.communicate(), process.returncode) == (f"True {cached} 42 True\n", "", 0)


def test_two_kinds_of_processor_keep_their_kernels_apart(load, monkeypatch):
    load()
    with monkeypatch.context() as other:
        other.setattr(kernel_cache.llvm, "get_host_cpu_name", lambda: "another")
        other.setattr(kernel_cache, "_processor", _processor.__wrapped__)
        assert load() == (2, False)
    assert load() == (2, True)


def test_numba_disable_jit_is_named(launch):
    process = launch([*FLIPQ, "perft", "--depth", 1], env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    (line,) = process.communicate()[1].splitlines()
    assert (process.returncode, "NUMBA_DISABLE_JIT" in line) == (2, True)


THREADED = """
import concurrent.futures, httpx, numba, numpy, helpers, serving
from flipq.rl import load_player, match
from flipq.rl.apps.cli.main import main

player = load_player("pretrained")
positions = helpers.positions_throughout(player.game, 100)
with concurrent.futures.ThreadPoolExecutor(4) as pool, serving.Served("pretrained") as server:
    found = list(pool.map(player.values, [positions] * 12))
    assert all(numpy.array_equal(found[0], each) for each in found)
    asked = {"transcript": helpers.PERFECT_8}
    ask = lambda route: httpx.post(server.address + route, json=asked, trust_env=False, timeout=99)
    assert {answer.status_code for answer in pool.map(ask, ["api/positions"] * 8)} == {200}
open("games.txt", "w").write("\\n".join(match("random", "greedy", games=4).transcripts()))
assert main(["review", "--fast", "games.txt", "--json"]) == 0
print(numba.threading_layer())
"""


@pytest.mark.slow
def test_threads_work_on_the_layer_that_a_mac_gets(launch, tmp_path):
    variables = {"NUMBA_THREADING_LAYER": "workqueue", "OMP_NUM_THREADS": "2"}
    variables["PYTHONPATH"] = str(ROOT / "tests")
    process = launch([sys.executable, "-c", THREADED], env=os.environ | variables, cwd=tmp_path)
    out, err = process.communicate()
    assert out.endswith("workqueue\n"), err
