"""`flipq train` and `flipq export`."""

import json
import logging
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...learning.flags import as_words
from ...learning.settings import flag
from ...support import FlipqError, text_table, usercode
from .options import SettingsCommand, given_settings, overwrite_option, subcommand
from .terminal import say

if TYPE_CHECKING:
    from ...runs.configure import Setup
    from ...runs.train import Outcome

USUAL_FLAGS = (
    *("--out", "--resume", "--show-config", "--agent", "--game", "--board", "--model"),
    *("--opponent", "--init", "--seed", "--games", "--minutes"),
)


@subcommand
@click.option(
    "--out", type=Path, metavar="DIR", help="the run's folder (a new one in checkpoints/)"
)
@click.option("--resume", is_flag=True, help="go on with the run in --out")
@click.option("--show-config", is_flag=True, help="list each setting and its source; do not train")
@click.option("--json", "as_json", is_flag=True, help="with --show-config, print JSON")
def train_command(
    out: Path | None, resume: bool, show_config: bool, as_json: bool, **flags: Any
) -> int:
    """Train a Q-table or a deep Q-network.

    With no flags, it trains the DQN on 8x8 for three minutes. The values in brackets are that
    run's. Other agents, networks and games have their own: --show-config lists those that apply.
    """
    given = given_settings(flags)
    if as_json and not show_config:
        raise click.UsageError("--json is for --show-config.")

    from ...runs.hardware import process_rank
    from ...runs.train import set_up, start

    if show_config:
        _show(set_up(given, out, resume), as_json)
        return 0
    progress_lines = logging.getLogger("flipq.rl.runs")
    click.get_current_context().call_on_close(partial(progress_lines.setLevel, logging.NOTSET))
    progress_lines.setLevel(logging.INFO)
    if sys.stderr.isatty() and process_rank() == 0:
        say("Starting. The first run compiles for about half a minute.", sys.stderr)
    outcome = start(given, out, resume)
    if outcome is None:
        return 0  # another rank, also after a signal: a launcher would kill rank 0 as it saves
    say("\n".join(_stopped(outcome) if outcome.stopped_by else _finished(outcome)))
    if outcome.stopped_by:
        return 128 + outcome.stopped_by
    return FlipqError.exit_status if outcome.left_out else 0


def _show(setup: "Setup", as_json: bool) -> None:
    settings = setup.settings.model_dump()
    if as_json:
        shown = {"settings": settings, "sources": setup.sources, "notes": setup.notes}
        print(json.dumps(shown | {"command": setup.config.command}))
        return
    for name, value in settings.items():
        first, *rest = as_words(name, value) or [flag(name)]
        print(f"  {shlex.join([first, *rest[::2]]):28} {setup.sources[name]}")
    for note in setup.notes:
        print(note)


def _stopped(outcome: "Outcome") -> Iterator[str]:
    from ...roster import is_engine

    settings = outcome.config.settings
    own = _code(settings.game, settings.model, settings.agent)
    for name in ("opponent", "eval_opponent"):
        players = getattr(settings, name)
        own += as_words(name, players) if any(map(is_engine, players)) else _code(*players)
    yield f"Stopped and saved after {outcome.progress.games:,} games. To go on:"
    yield _command("flipq", "train", "--resume", "--out", outcome.folder, *own)


def _finished(outcome: "Outcome") -> Iterator[str]:
    progress, settings, folder = outcome.progress, outcome.config.settings, outcome.folder
    metrics = outcome.evaluation.metrics.latest
    if outcome.config.method == "planning":
        yield f"Swept the whole game tree into {folder}. This is planning, not learning from play."
    else:
        joint = "replayed from the" if settings.from_games else "of"
        games = f"{progress.games:,} games {joint} {outcome.config.method}"
        fixed = ", with a fixed opponent," if settings.fixed_opponents else ""
        yield f"{folder} is finished: {games}{fixed} in {progress.seconds:.0f} s."
    if "table/unseen" in metrics:
        yield f"{metrics['table/unseen']:.1%} of the last positions were new to the table."
    if outcome.left_out:
        yield f"Bad games left out of {settings.game_file}: {outcome.left_out:,}."
    if results := outcome.evaluation.results:
        plies = next(iter(results.values())).opening_plies
        yield f"\nScores with no search, from {plies}-ply openings:"
        yield text_table([[f"  {n}", r.score_text(), r.counts_text()] for n, r in results.items()])
    else:
        yield "A larger --games or --minutes with --resume trains it further."
    if (accuracy := metrics.get("grade/accuracy")) is not None:
        yield f"Accuracy against the exact solver: {accuracy:.2%} of the decisive positions graded."
    file, own = folder / "player.safetensors", _code(settings.game, settings.model)
    yield "\nNext:"
    yield _command("tensorboard", "--logdir", folder.parent)
    yield _command("flipq", "export", folder, file, *["--overwrite"] if file.exists() else [])
    yield _command("flipq", "match", file, "minimax:3", *own)
    yield _command("flipq", "play", file, *own)


def _code(*names: str) -> list[object]:
    """The --code flags for the user's files among these names."""
    from ...roster import is_code

    files = dict.fromkeys(usercode.split(name)[0] for name in names if is_code(name))
    return [word for file in files for word in ("--code", _from_here(file))]


def _from_here(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _command(program: str, *arguments: object) -> str:
    """A line to paste, which works whether or not the environment is activated."""
    installed = Path(sysconfig.get_path("scripts"), program)
    if not shutil.which(program) and shutil.which(installed):
        program = str(_from_here(installed))
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return "  " + join([program, *map(str, arguments)])


train_command = SettingsCommand(train_command, USUAL_FLAGS)


@subcommand
@click.argument("run")
@click.argument("file", type=Path)
@click.option("--half", is_flag=True, help="store float16, at half the size")
@click.option("--small", is_flag=True, help="as --half, with a network's large matrices in 8 bits")
@click.option("--board", type=int, metavar="N", help="which pretrained player (8)")
@overwrite_option
def export_command(run: str, file: Path, **options: Any) -> None:
    """Write the player of a run, a snapshot or `pretrained` as one file.

    FILE ends in .safetensors, for flipq, or in .onnx, for any program that has ONNX Runtime.
    """
    from ...storage.exports import export

    file = export(run, file, **options)
    print(f"Wrote {file} ({file.stat().st_size / 1e6:.1f} MB).")
