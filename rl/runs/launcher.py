"""What torchrun, SLURM or Fabric says about this process, read before any slow import."""

import os

from ..recipes import Flags


def rank() -> int:
    """0 for the process that names, locks and writes the run."""
    for names in (["RANK"], ["LOCAL_RANK", "NODE_RANK"], ["SLURM_PROCID"]):
        if numbers := [
            int(os.environ[name]) for name in names if os.environ.get(name, "").isdecimal()
        ]:
            return max(numbers)
    return 0


def layout() -> Flags:
    """--devices and --nodes as torchrun has set them, if it started this process."""
    if "LOCAL_WORLD_SIZE" not in os.environ:
        return {}
    devices = int(os.environ["LOCAL_WORLD_SIZE"])
    return {"devices": devices, "nodes": int(os.environ["WORLD_SIZE"]) // devices}
