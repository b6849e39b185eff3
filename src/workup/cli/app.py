"""`workup app`."""

import signal
import sys
import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread

from workup.core import shell


def app(
    *, port: int = 0, folder: Path = Path("~/workup-analyses"), no_browser: bool = False
) -> None:
    """The whole analysis in a browser, on this machine only.

    Args:
        port: Default: a free one.
        folder: Where the analyses are kept. Default: workup-analyses in your home folder.
        no_browser: Only print the link.
    """
    from workup.app.server import opened
    from workup.serve import listen, run

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    listener, address = listen("127.0.0.1", port)
    with listener, suppress(KeyboardInterrupt), opened(folder, address) as (served, link, shortcut):
        print(link, flush=True)
        print(
            "Open this link in a browser, and keep it to yourself. Leave this window open while "
            f"you work; Ctrl-C stops workup.\nYour analyses are kept in {shortcut.parent}",
            file=sys.stderr,
        )
        if not no_browser:  # Some browsers return only when they are closed.
            Thread(target=browse, args=(shortcut,), daemon=True).start()
        run(served, listener)


def browse(page: Path) -> None:
    """Windows finds no file by a URL that escapes a letter, such as the é of a user's name."""
    webbrowser.open(str(page) if shell.ON_WINDOWS else page.as_uri())
