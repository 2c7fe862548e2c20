"""The `flipq` command: parses, runs a subcommand, and turns errors into one line."""

import gc
import logging
import signal
import sys

import click

from ...support.errors import FlipqError, PersonLeftError
from ...support.progress import interruptions_unwrapped
from ...support.signals import leave, requests_to_end
from ...support.usercode import raised_in_own_code
from . import experiment, measure, play, train
from .terminal import discard, prepare_streams, say, shown

BROKEN_PIPE = 141


@click.group(
    commands=[
        *(train.train_command, train.export_command),
        *(measure.match_command, measure.tournament_command),
        *(measure.grade_command, measure.perft_command),
        *(play.review_command, play.analyze_command, play.solve_command),
        *(play.play_command, play.serve_command, play.gtp_command, play.nboard_command),
        *(experiment.compare_command, experiment.plot_command),
        *(experiment.classic_command, experiment.check_command),
    ],
    no_args_is_help=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="flipq", message="flipq %(version)s")
def flipq() -> None:
    """Q-learning for Othello."""


def main(argv: list[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    _prepare_process()
    try:
        status = _run(sys.argv[1:] if argv is None else list(argv))
        sys.stdout.flush()
    except click.exceptions.Exit as done:  # --help or --version
        return done.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "flipq"
        return _fail(f"{error.format_message()} See `{command} --help`.")
    except FlipqError as error:
        return _fail(str(error), error.exit_status)
    except BrokenPipeError:  # the reader, such as `head`, has closed the pipe
        discard(sys.stdout)
        return BROKEN_PIPE
    except PersonLeftError:
        say("\nLeft before the end.", sys.stderr)
        return 0
    except (OSError, MemoryError) as error:
        if raised_in_own_code(error):
            raise
        if isinstance(error, MemoryError):
            return _fail("Out of memory. Lower --table-mb, --replay-size or --width.")
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
    except KeyboardInterrupt:
        say("", sys.stderr)
        return 128 + signal.SIGINT
    finally:
        for stream in (sys.stdout, sys.stderr):
            say("", stream, end="")
    return status or 0


def _run(arguments: list[str]) -> int | None:
    """Unlike `flipq.main`, this leaves Ctrl-C and a closed pipe to the caller."""
    with flipq.make_context("flipq", arguments) as context, shown(), interruptions_unwrapped():
        status: int | None = flipq.invoke(context)
    return status


class _ToStandardError(logging.Handler):
    """Looks up `sys.stderr` each time: rich replaces it to keep messages above the live line."""

    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), sys.stderr)


def _prepare_process() -> None:
    prepare_streams()
    gc.set_threshold(100_000)  # at the usual 700, a tenth of the time to load torch is collection
    logging.basicConfig(handlers=[_ToStandardError()])
    for number in requests_to_end():
        signal.signal(number, leave)  # unwinding closes any engines


def _fail(message: str, status: int = FlipqError.exit_status) -> int:
    say(f"flipq: {' '.join(message.splitlines())}", sys.stderr)
    return status
