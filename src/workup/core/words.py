"""Small pieces of plain English."""

import math
from collections.abc import Iterable


def listing(items: Iterable[str], most: int = 8, between: str = ", ") -> str:
    """'a, b and c', or 'a, b and 40 more'."""
    names = list(items)
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [between.join(names[:-1]), *names[-1:]]))


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def counted(count: int, noun: str, plural: str = "") -> str:
    """'1 patient', '1,200 patients'."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def figure(value: float, spec: str = ".2f") -> str:
    """A measure as text. One that cannot be computed is never shown as 0, and a change keeps
    its sign however small: an interval that ends just short of zero must not seem to cross it."""
    if not math.isfinite(value):
        return "undefined"
    text = format(value, spec)
    signed = text.strip("-0.%") or (spec.startswith("+") and value < -1e-6)
    return text.replace("-", "−") if signed else format(0.0, spec)


def interval(value: float, low: float, high: float, spec: str = ".2f") -> str:
    """'0.84 (0.80 to 0.87)'."""
    if not (math.isfinite(value) and math.isfinite(low) and math.isfinite(high)):
        return figure(value, spec)
    return f"{figure(value, spec)} ({figure(low, spec)} to {figure(high, spec)})"


def percent(risk: float) -> str:
    """A risk is never shown as impossible or certain."""
    if not 0.001 <= risk <= 0.999:
        return "under 0.1%" if risk < 0.5 else "over 99.9%"
    return f"{risk:.0%}" if 0.095 <= risk <= 0.99 else f"{risk:.1%}"


def points(change: float) -> str:
    """A change of risk in percentage points."""
    if abs(change) < 0.0005:
        return "0.0"
    return figure(100 * change, "+.0f" if abs(change) >= 0.095 else "+.1f")


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def paragraph(*sentences: str) -> str:
    """Those that are not empty, one after another."""
    return " ".join(filter(None, sentences))
