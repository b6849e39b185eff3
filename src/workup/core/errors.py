"""Faults that the user can mend. The command line prints them as one message and exits 2."""

import errno
import re
from collections.abc import Iterable, Iterator

FULL_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
MAKE_ROOM = "Make room on the disk, and run again."


class WorkupError(Exception):
    """A fault in the input.

    Parameters
    ----------
    message, hint
        Its cause, and its cure.

    Examples
    --------
    >>> try:
    ...     workup.check("patients.csv", target="outcom")
    ... except workup.WorkupError as error:
    ...     print(error.hint)
    Did you mean 'outcome'?
    """

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message} {self.hint}".strip()


class DataError(WorkupError):
    """The table cannot be read or cannot support the analysis."""


class OptionError(WorkupError):
    """An option has a value that cannot be used."""


class ModelError(WorkupError):
    """A model cannot be fitted, saved or loaded."""


class ClusterError(WorkupError):
    """The cluster cannot be reached, or cannot be trusted to give the same figures."""


class OutputError(WorkupError):
    """A result cannot be written."""


class ResourceError(MemoryError):
    """The system has no more memory, threads or processes to give.

    Not a `WorkupError`, which a study may report as one part's failure: the figures would then
    depend on what else the computer was doing.
    """

    @property
    def status(self) -> int:
        return SHORTAGES.get(str(self), SHORTAGES[NO_MEMORY])


NO_MEMORY = "This computer has too little memory free. Close other programs, or use less data."
NO_THREADS = "The system has no room for another thread or process. Close other programs."
NO_FILES = "The system allows no more open files. Close other programs."
SHORTAGES = {NO_MEMORY: 71, NO_THREADS: 72, NO_FILES: 73}
"""The exit status by which a worker tells of each, as it may have no means left to say more."""
_BY_NUMBER = {errno.ENOMEM: NO_MEMORY, errno.EAGAIN: NO_THREADS, errno.EMFILE: NO_FILES}
_BY_WORDS = {
    # C++ (LightGBM, XGBoost), the loaders of Linux and Windows, PyTorch and pandas' parser.
    r"bad[_ ]alloc|failed to map segment|cannot map zero-fill|paging file is too small"
    r"|DefaultCPUAllocator|C error: out of memory": NO_MEMORY,
    r"can't start new thread|Failed to launch worker thread": NO_THREADS,  # Python and Arrow.
}
_SPARE_BYTES = 2**26


def shortage(error: BaseException | None) -> ResourceError | None:
    """What the system ran out of, if that led to `error`, whatever a library has made of it."""
    if error is None:
        return None
    if not isinstance(error, WorkupError | ResourceError):
        try:  # With so little left, libraries fail with errors of any kind.
            bytes(_SPARE_BYTES)
        except MemoryError:
            return ResourceError(NO_MEMORY)
    for cause in _causes(error):
        if isinstance(cause, MemoryError):
            return cause if isinstance(cause, ResourceError) else ResourceError(NO_MEMORY)
        if isinstance(cause, OSError) and cause.errno in _BY_NUMBER:
            return ResourceError(_BY_NUMBER[cause.errno])
        for words, message in _BY_WORDS.items():
            if not isinstance(cause, WorkupError) and re.search(words, str(cause)):
                return ResourceError(message)
    return None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ if error.__suppress_context__ else error.__context__


def nearest(name: str, choices: Iterable[str]) -> str:
    """A hint for a name that is not among `choices`: the closest one, or else the first few."""
    from difflib import get_close_matches

    by_fold = {choice.casefold(): choice for choice in choices}
    if close := get_close_matches(name.casefold(), by_fold, n=1):
        return f"Did you mean {by_fold[close[0]]!r}?"
    listed = list(by_fold.values())
    return f"Choose from: {', '.join(listed[:25])}{', ...' if len(listed) > 25 else '.'}"
