"""Train a Q-table or a deep Q-network.

With no flags, it trains the DQN on 8x8 for three minutes. The defaults in brackets are that
run's; other agents, boards and recipes have their own, and a run's config.json lists them all.
"""

import os
import shlex
import shutil
import subprocess
import sysconfig
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import report
from .options import subcommand
from .setting_flags import given_settings, setting_options

if TYPE_CHECKING:
    from ..runs.ranks import Status


@subcommand
@click.option(
    "--out", type=Path, metavar="DIR", help="the run's folder (a new one in checkpoints/)"
)
@click.option("--resume", is_flag=True, help="go on with the run in --out")
def command(out: Path | None, resume: bool, **flags: Any) -> int:
    """Train a Q-table or a deep Q-network."""
    from ..runs import launcher
    from ..runs.start import start
    from .progress import ProgressDisplay

    with ProgressDisplay() if launcher.rank() == 0 else nullcontext() as display:
        status = start(given_settings(flags), out, resume, watcher=display)
    if status is None:
        return 0  # also after a signal: Fabric kills rank 0 if another rank exits with an error
    if status.stopped_by:
        print(f"Stopped and saved after {status.progress.games:,} games. To go on:")
        print(_command("flipq", "train", "--resume", "--out", status.folder))
        return 128 + status.stopped_by
    _summarise(status)
    return 0


def _summarise(status: "Status") -> None:
    progress, settings, folder = status.progress, status.settings, status.folder
    if settings.agent == "sweep":
        print(f"Swept the whole game tree into {folder}. This is planning, not learning from play.")
    else:
        how = (
            f"against the fixed opponent {settings.opponent}"
            if settings.opponent
            else "of self-play"
        )
        print(f"{folder} is finished: {progress.games:,} games {how} in {progress.seconds:.0f} s.")
    if "table/unseen" in status.measures:
        print(f"{status.measures['table/unseen']:.1%} of the last positions were new to the table.")
    if status.results:
        print(f"\nScores with no search, from {status.results[0].opening_plies}-ply openings:")
        print(
            report.table(
                [[f"  {r.players[1]}", report.score(r), report.counts(r)] for r in status.results]
            )
        )
    else:
        print("A larger --games or --minutes with --resume trains it further.")
    file = folder / "player.safetensors"
    print("\nNext:")
    print(_command("tensorboard", "--logdir", folder.parent))
    print(_command("flipq", "export", folder, file))
    print(_command("flipq", "match", file, "minimax:3"))
    print(_command("flipq", "play", file))


def _command(program: str, *arguments: object) -> str:
    """A line to paste, which works whether or not the environment is activated."""
    installed = Path(sysconfig.get_path("scripts"), program)
    if not shutil.which(program) and shutil.which(installed):
        inside = installed.is_relative_to(Path.cwd())
        program = str(installed.relative_to(Path.cwd()) if inside else installed)
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return "  " + join([program, *map(str, arguments)])


command.params += setting_options()
