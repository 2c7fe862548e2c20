"""Starting a machine's other training processes, by running this command line again."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..support.errors import FlipqError, TrainingError

RENDEZVOUS_FOLDER = "FLIPQ_MEETING_FOLDER"


def same_command() -> list[str]:
    """The command line that started Python. `sys.argv` loses `-m`, and a launcher's `.exe`."""
    if "ipykernel" in sys.modules or sys.argv[0] in ("", "-"):
        raise FlipqError("Several devices need a script or `flipq train`, which can be run again.")
    return [sys.executable, *sys.orig_argv[1:]]


@contextmanager
def started(count: int) -> Iterator[Path | None]:
    """Start the other processes. When all `count` are ready, yield the file they use to connect."""
    if rank := int(os.environ.get("LOCAL_RANK", "0")):
        if RENDEZVOUS_FOLDER not in os.environ:  # some other launcher has started them
            yield None
            return
        Path(os.environ[RENDEZVOUS_FOLDER], f"ready-{rank}").touch()
        yield Path(os.environ[RENDEZVOUS_FOLDER], "store")
        return
    if "LOCAL_RANK" in os.environ:
        yield None
        return

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        children = []
        for rank in range(1, count):
            variables = os.environ | {"LOCAL_RANK": str(rank), RENDEZVOUS_FOLDER: str(folder)}
            child = subprocess.Popen(same_command(), env=variables, stdin=subprocess.DEVNULL)
            children.append(stack.enter_context(child))
            stack.push(lambda failure, *_, child=child: child.kill() if failure else None)
        while len(list(folder.glob("ready-*"))) < len(children):
            if any(child.poll() is not None for child in children):
                raise TrainingError("Another training process ended before it could join this one.")
            time.sleep(0.05)
        yield folder / "store"
