"""Small pieces of plain English."""

import math
from collections.abc import Iterable


def listing(items: Iterable[str], most: int = 8) -> str:
    """'a, b and c', or 'a, b and 40 more'."""
    names = list(items)
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str, plural: str = "") -> str:
    """'1 patient', '1,200 patients'."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def figure(value: float, spec: str = ".2f") -> str:
    """A measure as text. One that cannot be computed is never shown as 0."""
    return format(value, spec).replace("-", "−") if math.isfinite(value) else "undefined"


def interval(value: float, low: float, high: float, spec: str = ".2f") -> str:
    """'0.84 (0.80 to 0.87)'."""
    if not (math.isfinite(value) and math.isfinite(low) and math.isfinite(high)):
        return figure(value, spec)
    return f"{figure(value, spec)} ({figure(low, spec)} to {figure(high, spec)})"
