"""Train a Q-table or a deep Q-network. The same as `flipq train`; see `--help`."""

import sys

from flipq.rl.apps.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
