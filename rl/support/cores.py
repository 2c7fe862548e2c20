"""How many cores this process may use."""

import os

import joblib


def allotted_cores() -> int:
    """The physical cores that affinity, cgroups, SLURM and OMP_NUM_THREADS allow."""
    stated = (os.environ.get(name, "") for name in ("SLURM_CPUS_PER_TASK", "OMP_NUM_THREADS"))
    limits = [int(number) for number in stated if number.isdecimal()]
    return max(1, min([joblib.cpu_count(only_physical_cores=True), *limits]))
