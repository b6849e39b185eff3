"""The `workup` command. Each subcommand imports the numeric libraries only when it runs."""

import errno
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from cyclopts import App, CycloptsError, Parameter

from workup import __version__
from workup.core import GC_THRESHOLD
from workup.core.errors import WorkupError

COMMANDS = (
    "app",
    "demo",
    "check",
    "run",
    "predict",
    "explain",
    "validate",
    "assess",
    "corrupt",
    "synthesize",
    "reproduce",
    "serve",
)
INTERRUPTED = 130

_command = App(
    name="workup",
    help="From one table of patients to an honest model comparison, a report and a saved model.",
    version=__version__,
    default_parameter=Parameter(negative=(), show_default=False),
    help_format="plaintext",
    result_action="return_none",
    suppress_keyboard_interrupt=False,
)


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status: 0 when done, 2 when the input or an option is at fault."""
    try:
        _command(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except (WorkupError, CycloptsError) as error:
        print(f"workup: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        _discard_output()
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        _discard_output()
        print(f"workup: {error.strerror}. Make room on the disk, and run again.", file=sys.stderr)
        return 2
    return 0


def _discard_output() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def script() -> int:
    """`main` in a process of its own, where it may handle Ctrl-C and tune the collector."""
    if sys.argv[1:2] not in (["app"], ["serve"]):  # A server would pile up garbage for little gain.
        gc.set_threshold(GC_THRESHOLD)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    sys.unraisablehook = _unraisable
    try:
        status = main()
    except BaseException:  # An import can turn Ctrl-C into any other error.
        if signal.getsignal(signal.SIGINT) is _stop:
            _stop()
        raise
    gc.freeze()  # Skips its last sweep.
    return status


def _interrupt(*_: object) -> NoReturn:
    """The first Ctrl-C unwinds, which removes drafts and progress bars. A second does not wait."""
    signal.signal(signal.SIGINT, _stop)
    raise KeyboardInterrupt


def _unraisable(event: "sys.UnraisableHookArgs") -> None:
    """Python would go on after Ctrl-C within a finalizer or a fork."""
    if event.exc_type is KeyboardInterrupt:
        _stop()
    sys.__unraisablehook__(event)


def _stop(*_: object) -> NoReturn:
    """A plain exit would wait for the threads that still compute."""
    try:
        os.write(2, b"workup: stopped. The same command goes on from the finished fits.\n")
        sys.stdout.flush()
    finally:  # Ctrl-C also ends a reader, such as `tee`.
        os._exit(INTERRUPTED)


for position, name in enumerate(COMMANDS):
    _command.command(getattr(import_module(f"workup.cli.{name}"), name), sort_key=position)
