"""What the groups of options share. No numeric library is imported: `--help` reads these."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from workup.core.errors import OptionError, nearest


@dataclass(frozen=True, kw_only=True)
class Group:
    """Options on one subject. Each group tidies and checks its own in `__post_init__`."""

    def __post_init__(self) -> None:
        """The end of the chain of groups."""

    def _many(self, name: str, *, commas: bool = False) -> None:
        """Make a tuple of one value, a list, or a mapping (which gives its pairs)."""
        given = getattr(self, name)
        if isinstance(given, Mapping):
            given = given.items()
        elif isinstance(given, str) or not isinstance(given, Iterable) or hasattr(given, "fit"):
            given = () if given is None else (given,)
        values: list[Any] = []
        for value in given:
            split = commas and isinstance(value, str)
            values += filter(None, map(str.strip, value.split(","))) if split else [value]
        object.__setattr__(self, name, tuple(values))

    def _among(self, name: str, choices: Iterable[str]) -> None:
        given, known = getattr(self, name), list(choices)
        for value in given if isinstance(given, tuple) else (given,):
            if value not in known:
                raise OptionError(f"{flag(name)} cannot be {value!r}.", nearest(str(value), known))

    def _typed(self, kind: Any, wanted: str, *names: str) -> None:
        for name in names:
            if not isinstance(value := getattr(self, name), kind):
                raise OptionError(f"{flag(name)} is {value!r}.", f"Give {wanted}.")

    def _whole(self, name: str, least: int) -> None:
        value = getattr(self, name)
        if value is not None and not (isinstance(value, Integral) and int(value) >= least):
            raise OptionError(
                f"{flag(name)} is {value!r}.", f"Give a whole number from {least} up."
            )

    def _share(self, name: str) -> None:
        value = getattr(self, name)
        if value is not None and not (isinstance(value, Real) and 0 < float(value) < 1):
            raise OptionError(
                f"{flag(name)} is {value!r}.", "Give a fraction between 0 and 1, such as 0.2."
            )


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
