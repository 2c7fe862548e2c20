"""Install flipq, in place, into the virtual environment whose Python runs this.

pip alone does it too, but on Linux it fetches torch's CUDA build, of 3 GB, whatever the machine.
"""

import argparse
import platform
import subprocess
import sys
from pathlib import Path

OLDEST, NEWEST = (3, 11), (3, 15)
# Those that torch and Numba are both built for.
MACHINES = ["Linux x86_64", "Linux aarch64", "Darwin arm64", "Windows AMD64"]
CPU_BUILDS = "https://download.pytorch.org/whl/cpu/torch/"


def refusal(version, machine):
    """Why flipq cannot be installed here, if it cannot."""
    if not OLDEST <= version <= NEWEST:
        return "flipq needs Python {}.{} to {}.{}, and this is {}.{}.".format(
            *OLDEST, *NEWEST, *version
        )
    if machine not in MACHINES:
        return f"flipq needs torch, which is not built for {machine}. See docs/install.md."
    return None


def steps(machine, extras, gpu):
    """The arguments of each `pip install`. Only on Linux is the usual torch the CUDA build."""
    cpu_torch = ["--no-deps", "--retries", "1", "--find-links", CPU_BUILDS, "torch"]
    first = [cpu_torch] if machine.startswith("Linux") and not gpu else []
    return [*first, ["-e", f".[{extras}]"]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("extras", nargs="?", default="web", help="web, envs, onnx or dev (web)")
    parser.add_argument("--gpu", action="store_true", help="on Linux, take torch's CUDA build")
    options, machine = parser.parse_args(), platform.system() + " " + platform.machine()
    why = refusal(sys.version_info[:2], machine)
    if why:
        parser.exit(2, why + "\n")
    for step in steps(machine, options.extras, options.gpu):
        pip = [sys.executable, "-m", "pip", "install", "-c", "constraints.txt", *step]
        if subprocess.call(pip, cwd=Path(__file__).resolve().parent):
            parser.exit(1)


if __name__ == "__main__":
    main()
