"""Faults that the user can mend. The command line prints them as one message and exits 2."""

from collections.abc import Iterable
from difflib import get_close_matches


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


def nearest(name: str, choices: Iterable[str]) -> str:
    """A hint for a name that is not among `choices`: the closest one, or else the first few."""
    by_fold = {choice.casefold(): choice for choice in choices}
    if close := get_close_matches(name.casefold(), by_fold, n=1):
        return f"Did you mean {by_fold[close[0]]!r}?"
    listed = list(by_fold.values())
    return f"Choose from: {', '.join(listed[:25])}{', ...' if len(listed) > 25 else '.'}"
