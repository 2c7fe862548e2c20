"""This process's rank and layout, from torchrun's or SLURM's variables. Needs no slow import."""

import os

import psutil

from ..settings import Flags

SPECIAL_STEPS = 0xFFFFFFF0  # step numbers from here on are SLURM's own, such as `salloc`'s shell


def number(name: str) -> int | None:
    text = os.environ.get(name, "")
    return int(text) if text.isdecimal() else None


def rank() -> int:
    """0 for the process that names, locks and writes the run."""
    for names in (["RANK"], ["LOCAL_RANK", "NODE_RANK"], ["SLURM_PROCID"]):
        if numbers := [found for found in map(number, names) if found is not None]:
            return max(numbers)
    return 0


def layout() -> Flags:
    """--devices and --nodes as torchrun has set them, if it started this process."""
    if not (devices := number("LOCAL_WORLD_SIZE")):
        return {}
    return {"devices": devices, "nodes": int(os.environ["WORLD_SIZE"]) // devices}


def srun_tasks() -> int:
    """How many copies of this command srun has started, whatever the job is named.

    A batch script or an interactive shell has the job's variables too, but runs a command once.
    """
    in_script = os.environ.get("ENVIRONMENT") == "BATCH" and "SLURM_STEP_ID" not in os.environ
    if in_script or _in_interactive_shell() or number("SLURM_PROCID") is None:
        return 1
    return number("SLURM_STEP_NUM_TASKS") or number("SLURM_NTASKS") or 1


def _in_interactive_shell() -> bool:
    """The tasks of an `srun` that is typed there inherit SLURM_PTY_PORT, but no terminal."""
    if "SLURM_PTY_PORT" not in os.environ:
        return False
    if (number("SLURM_STEP_ID") or 0) >= SPECIAL_STEPS or not number("SLURM_STEP_NUM_TASKS"):
        return True
    return not number("SLURM_PROCID") and psutil.Process().terminal() is not None
