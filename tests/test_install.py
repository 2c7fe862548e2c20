"""Decisions that depend on the machine, also for machines that the tests do not run on."""

import os
import runpy
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from support import ROOT, training_with

from flipq.rl.runs import pacing

INSTALL = runpy.run_path(str(ROOT / "install.py"))
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


@pytest.mark.parametrize("minor", range(9, 18))
def test_each_python_is_refused_or_has_one_pin_for_every_dependency(minor):
    refusal = INSTALL["refusal"]((3, minor), "Linux x86_64")
    assert (refusal is None) == (f"3.{minor}" in SpecifierSet(PROJECT["requires-python"]))
    assert refusal is None or f"this is 3.{minor}" in refusal
    pins = map(Requirement, (ROOT / "constraints.txt").read_text("utf-8").splitlines()[1:])
    pins = [p for p in pins if not p.marker or p.marker.evaluate({"python_version": f"3.{minor}"})]
    for needed in map(Requirement, PROJECT["dependencies"]):
        (pin,) = (pin for pin in pins if pin.name == needed.name)
        assert str(pin.specifier).removeprefix("==") in needed.specifier


def test_an_intel_mac_is_refused_and_linux_gets_the_cpu_build_unless_it_asks():
    assert "Darwin x86_64" in INSTALL["refusal"]((3, 12), "Darwin x86_64")
    plain = ["-e", ".[web]"]
    first, second = INSTALL["steps"]("Linux x86_64", "web", gpu=False)
    assert (first[-1], "/cpu/" in first[-2], second) == ("torch", True, plain)
    assert INSTALL["steps"]("Linux x86_64", "web", gpu=True) == [plain]
    assert INSTALL["steps"]("Darwin arm64", "web", gpu=False) == [plain]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads GNU OpenMP's report")
@pytest.mark.parametrize(("policy", "brief"), [({}, True), ({"OMP_WAIT_POLICY": "ACTIVE"}, False)])
def test_waiting_threads_spin_briefly_unless_the_user_has_chosen(policy, brief):
    inherited = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    environment = inherited | policy | {"OMP_DISPLAY_ENV": "VERBOSE"}
    program = [sys.executable, "-c", "import flipq.rl, torch, os; os._exit(0)"]
    report = subprocess.run(program, env=environment, capture_output=True, text=True).stderr
    spins = int(report.split("GOMP_SPINCOUNT = '")[1].split("'")[0])
    assert (spins < 30_000) == brief


def test_a_timed_run_leaves_busy_cores_alone_and_takes_them_back(monkeypatch):
    # After each second: 1.3 cores were to be had, then 3.9, then 8.
    readings = map(pacing.Reading, [0, 1, 2, 3], [0, 1.3, 5.2, 13.2])
    chosen = []
    monkeypatch.setattr(pacing, "read", lambda: next(readings))
    monkeypatch.setattr("torch.get_num_threads", lambda: 4)
    monkeypatch.setattr("torch.set_num_threads", chosen.append)
    adjust = pacing.AdjustThreads()
    for _ in range(3):
        adjust(None, None)
    assert chosen == [1, 4, 4]


@pytest.mark.parametrize(
    ("flags", "paced"),
    [({"minutes": 1}, True), ({"games": 9}, False), ({"minutes": 1, "threads": 2}, False)],
)
def test_only_a_run_that_need_not_repeat_changes_its_threads(flags, paced):
    assert pacing.AdjustThreads.suits(training_with(model="mlp", **flags)) == paced
