"""Standard output and error, alike on every system."""

import errno
import io
import os
import sys
from typing import Any, TextIO


def standardise_streams() -> None:
    """Windows would write to a file or a pipe in a code page, which lacks even a minus sign."""
    sys.stdout, sys.stderr = _standard(sys.stdout), _standard(sys.stderr)


def _standard(stream: TextIO) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    if stream.isatty():  # On Windows, NUL is one too.
        stream.reconfigure(errors="backslashreplace")
        return stream
    binary = io.BufferedWriter(_Redirected(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(binary, "utf-8", "backslashreplace", line_buffering=True)


class _Redirected(io.FileIO):
    """Windows calls it an invalid argument when the reader of a pipe has left."""

    def write(self, data: Any) -> int:
        try:
            return os.write(self.fileno(), data)
        except OSError as error:
            if error.errno == errno.EINVAL:
                raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from error
            raise
