"""A GTP engine that misbehaves when asked for a move. Arguments: how, and a file for its pids."""

import os
import subprocess
import sys
import time
from pathlib import Path

how, pid_file = sys.argv[1:]
helper = (
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    if how == "hangs"
    else None
)
Path(pid_file).write_text(f"{os.getpid()} {helper.pid if helper else ''}")
for line in sys.stdin:
    if not line.startswith("genmove"):
        print("=\n", flush=True)
    elif how == "dies":
        sys.exit(3)
    elif how == "hangs":
        time.sleep(60)
    else:
        print(
            {"resigns": "= RESIGN", "cheats": "= A1", "passes": "= pass", "refuses": "? no"}[how]
            + "\n",
            flush=True,
        )
