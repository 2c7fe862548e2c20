"""What the installer decides, also for machines that the tests do not run on."""

import re
import runpy
import tomllib

import pytest
from helpers import ROOT
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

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


def test_numba_is_capped_at_the_release_that_is_tested():
    minor = int(re.search(r"^numba==0\.(\d+)", (ROOT / "constraints.txt").read_text(), re.M)[1])
    assert re.search(rf'"numba>=[\d.]+,<0\.{minor + 1}"', (ROOT / "pyproject.toml").read_text())
