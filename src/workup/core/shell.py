"""Advice that can be pasted into this system's shell. Single quotes mean nothing to cmd.exe."""

import re
import shlex
import sys
from collections.abc import Iterable

ON_WINDOWS = sys.platform == "win32"
_PLAIN = re.compile(r"[\w+=:./\\-]+")
_BEFORE_A_QUOTE = r'(\\*)("|\Z)'
"""Only there does a backslash escape anything on Windows."""


def quote(word: str) -> str:
    """As `shlex.quote`. On Windows, in the form that both cmd.exe and PowerShell take."""
    if not ON_WINDOWS:
        return shlex.quote(word)
    return (
        word if _PLAIN.fullmatch(word) else '"' + re.sub(_BEFORE_A_QUOTE, r"\1\1\2\2", word) + '"'
    )


def join(words: Iterable[object]) -> str:
    return " ".join(quote(str(word)) for word in words)


def split(command: str) -> list[str]:
    """The words that were given to `join`."""
    if not ON_WINDOWS:
        return shlex.split(command)
    return [
        plain or re.sub(r'(\\*)\1(?:(")"|\Z)', r"\1\2", quoted)
        for quoted, plain in re.findall(r'"((?:[^"]|"")*)"|(\S+)', command)
    ]
