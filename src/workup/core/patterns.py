"""The part of an identifier that names the patient."""

import re
from collections.abc import Iterable

from workup.core.errors import OptionError


def parts(cells: Iterable[str], pattern: str) -> list[str | None]:
    """What `--group-pattern` picks from each cell; None where it does not match."""
    try:
        search = re.compile(pattern).search
    except re.error as error:
        raise OptionError(
            f"--group-pattern is not a regular expression: {error}.",
            'Put the patient\'s part in brackets, such as "^(.+)_".',
        ) from error
    found = (search(cell.strip()) for cell in cells)
    return ["|".join(filter(None, m.groups() or [m[0]])) if m else None for m in found]
