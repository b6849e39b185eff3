"""The `workup` command. Each subcommand imports the numeric libraries only when it runs."""

import errno
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from cyclopts import App, CycloptsError, Parameter

from workup import __version__
from workup.core import GC_THRESHOLD
from workup.core.errors import WorkupError

COMMANDS = (
    "demo",
    "check",
    "run",
    "predict",
    "explain",
    "validate",
    "corrupt",
    "synthesize",
    "reproduce",
    "serve",
)
INTERRUPTED = 130

app = App(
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
        app(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except (WorkupError, CycloptsError) as error:
        print(f"workup: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("workup: stopped. The same command goes on from the finished fits.", file=sys.stderr)
        return INTERRUPTED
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
    """`main` in a process of its own, where it may tune the collector and skip its last sweep."""
    if sys.argv[1:2] != ["serve"]:  # A server would pile up garbage for little gain.
        gc.set_threshold(GC_THRESHOLD)
    status = main()
    if status == INTERRUPTED:  # A plain exit would wait for the threads that still compute.
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(status)
    gc.freeze()
    return status


for position, name in enumerate(COMMANDS):
    app.command(getattr(import_module(f"workup.cli.{name}"), name), sort_key=position)
