"""The `workup` command. Each subcommand imports the numeric libraries only when it runs.

This module imports next to nothing, since Ctrl-C shows a traceback until `script` has begun.
"""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, NoReturn

from workup import __version__
from workup.core import GC_THRESHOLD
from workup.core.errors import FULL_DISK, MAKE_ROOM, NO_MEMORY, WorkupError, shortage

if TYPE_CHECKING:
    from threading import ExceptHookArgs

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
SERVERS = ("app", "serve")
RESUMABLE = ("demo", "run", "reproduce")
LEAST_MB, LEAST_MB_TO_FIT = 350, 700
"""Of address space. The libraries alone take more."""
REFUSED, INTERRUPTED = 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status: 0 when done, 2 when the input or an option is at fault."""
    from cyclopts import CycloptsError

    try:
        _command(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
    except (WorkupError, CycloptsError) as error:
        if _is_interrupted() or shortage(error):  # Its message would blame the input.
            raise
        print(f"workup: {error}", file=sys.stderr)
        return REFUSED
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        _discard_output()
    except OSError as error:
        if error.errno not in FULL_DISK:
            raise
        _discard_output()
        print(f"workup: {error.strerror}. {MAKE_ROOM}", file=sys.stderr)
        return REFUSED
    return 0


def _command(arguments: Sequence[str]) -> None:
    from cyclopts import App, Parameter

    app = App(
        name="workup",
        help="From one table of patients to an honest model comparison, a report and a saved "
        "model.",
        version=__version__,
        default_parameter=Parameter(negative=(), show_default=False),
        help_format="plaintext",
        result_action="return_none",
        suppress_keyboard_interrupt=False,
    )
    for position, name in enumerate([n for n in COMMANDS if n in arguments[:1]] or COMMANDS):
        app.command(getattr(import_module(f"workup.cli.{name}"), name), sort_key=position)
    app(arguments, exit_on_error=False, print_error=False)


def _discard_output() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def script() -> int:
    """`main` in a process of its own, where it may handle Ctrl-C and shortages of any thread."""
    try:
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, _interrupt)
        sys.unraisablehook = _unraisable
        if not _is_among(SERVERS):  # Those would pile up garbage, and they outlive a shortage.
            import threading

            threading.excepthook = _in_a_thread
            gc.set_threshold(GC_THRESHOLD)
        # It would start a thread a core on import, each with its buffer, and die if it could not.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        _check_address_space()
        from workup.cli.streams import standardise_streams

        standardise_streams()
        status = main()
        if signal.getsignal(signal.SIGINT) is _interrupt:  # Nothing is left to unwind.
            signal.signal(signal.SIGINT, _stop)
    except BaseException as error:
        if _is_interrupted():  # An import can turn Ctrl-C into any other error.
            _stop()
        _stop_if_fatal(error)
        raise
    gc.freeze()  # Skips its last sweep.
    return status


def _check_address_space() -> None:
    """OpenBLAS, and Python itself, can loop for ever where they meet this limit as they load."""
    if sys.platform == "linux":
        import resource

        limit = resource.getrlimit(resource.RLIMIT_AS)[0] // 2**20
        if 0 <= limit < (LEAST_MB_TO_FIT if _is_among(RESUMABLE) else LEAST_MB):
            _exit(REFUSED, f"Memory is limited to {limit} MB (ulimit -v). Raise that limit.")


def _is_among(commands: Sequence[str]) -> bool:
    return any(name in commands for name in sys.argv[1:2])


def _interrupt(*_: object) -> NoReturn:
    """The first Ctrl-C unwinds, which removes drafts and progress bars. A second does not wait."""
    signal.signal(signal.SIGINT, _stop)
    raise KeyboardInterrupt


def _is_interrupted() -> bool:
    return signal.getsignal(signal.SIGINT) is _stop


def _unraisable(event: "sys.UnraisableHookArgs") -> None:
    """Python would go on after an error within a finalizer, a fork or the start of a thread."""
    if event.exc_type is KeyboardInterrupt or not _is_among(SERVERS):
        _stop_if_fatal(event.exc_value)
    sys.__unraisablehook__(event)


def _in_a_thread(event: "ExceptHookArgs") -> None:
    import threading

    _stop_if_fatal(event.exc_value)
    threading.__excepthook__(event)


def _stop_if_fatal(error: BaseException | None) -> None:
    if isinstance(error, KeyboardInterrupt):
        _stop()
    try:
        lack = shortage(error) if isinstance(error, Exception) else None
    except MemoryError:
        _exit(REFUSED, NO_MEMORY)
    if lack:
        _exit(REFUSED, str(lack), " Fewer --jobs need less.")


def _stop(*_: object) -> NoReturn:
    _exit(INTERRUPTED, "stopped.")


def _exit(status: int, message: str, for_fits: str = "") -> NoReturn:
    """A plain exit would wait for the threads that still compute."""
    try:
        if _is_among(RESUMABLE):
            message += f"{for_fits} The same command goes on from the finished fits."
        os.write(2, f"workup: {message}\n".encode())
        sys.stdout.flush()
    finally:  # Ctrl-C also ends a reader, such as `tee`.
        os._exit(status)
