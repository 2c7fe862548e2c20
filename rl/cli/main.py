"""The `flipq` command: parses, runs a subcommand, and turns errors into one line."""

import contextlib
import io
import logging
import os
import signal
import sys
import threading
from importlib.metadata import version

from ..errors import FlipqError
from ..runs.signals import leave
from . import (
    analyze,
    classic,
    compare,
    export,
    grade,
    gtp,
    match,
    perft,
    play,
    review,
    serve,
    solve,
    tournament,
    train,
)
from .options import Parser

COMMANDS = [train, export, match, tournament, play, serve, review, analyze, grade, solve]
COMMANDS += [compare, classic, gtp, perft]
BROKEN_PIPE = 141


def build_parser() -> Parser:
    parser = Parser(prog="flipq", description="Q-learning for Othello.", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"flipq {version('flipq')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in COMMANDS:
        summary = module.__doc__ or ""
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(
            name, help=summary.splitlines()[0], description=summary, allow_abbrev=False
        )
        module.configure(command)
        command.set_defaults(command=module.run)
    return parser


def main(argv: list[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    _prepare_process()
    try:
        options = build_parser().parse_args(argv)
        status: int | None = options.command(options)
        sys.stdout.flush()
    except FlipqError as error:
        return _fail(str(error), error.exit_status)
    except BrokenPipeError:  # the reader, such as `head`, has all it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.", 2)
    except MemoryError:
        return _fail("Out of memory. Lower --table-mb, --replay-size or --width.", 2)
    except EOFError:  # a human has left a match
        print("\nLeft before the end, so there is no result.", file=sys.stderr)
        return 0
    except KeyboardInterrupt:
        print(file=sys.stderr)
        return 128 + signal.SIGINT
    return status or 0


def _prepare_process() -> None:
    logging.basicConfig(format="%(message)s")
    signal.signal(signal.SIGTERM, leave)  # unwinding closes any engines
    threading.excepthook = _unless_os_error
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            with contextlib.suppress(io.UnsupportedOperation):
                stream.reconfigure(errors="backslashreplace")


def _unless_os_error(failure: threading.ExceptHookArgs) -> None:
    """TensorBoard's writer thread hands a full disk to the main thread, which reports it."""
    if not isinstance(failure.exc_value, OSError):
        threading.__excepthook__(failure)


def _fail(message: str, status: int) -> int:
    print("flipq:", " ".join(message.splitlines()), file=sys.stderr)
    return status
