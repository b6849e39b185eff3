"""Options of the stress tests."""

from dataclasses import dataclass
from typing import Any

from workup.core.errors import OptionError
from workup.core.options.base import Group

SIDES = ("train", "test", "both")


@dataclass(frozen=True, kw_only=True)
class StressOptions(Group):
    stress_kinds: tuple[Any, ...] = ()
    """Kinds of damage, such as flip-labels,noise,missing. Default: all, on their usual sides."""
    stress_sides: tuple[str, ...] = ()
    """Which rows are damaged: train, test or both. Default: the usual sides of each kind."""
    stress_levels: tuple[Any, ...] = ()
    """Levels of damage for every kind (0.1,0.2) or for one (noise=0.5,1)."""
    stress_columns: tuple[str, ...] = ()
    """Damage only this column; repeat it for more. Whole columns go in this order."""
    stress_rows: int = 10_000
    """Stress a larger table on a sample of about this many rows. Default: 10,000."""
    tolerance: float = 0.02
    """The loss of AUC that counts as holding up. Default: 0.02."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._many("stress_kinds", commas=True)
        self._many("stress_sides", commas=True)
        self._many("stress_levels")
        self._many("stress_columns")
        self._among("stress_sides", SIDES)
        self._whole("stress_rows", 100)
        self._share("tolerance")
        self.levels_by_kind()

    def levels_by_kind(self) -> dict[str, list[float]]:
        """The levels that were asked for; those for every kind are under the empty name."""
        levels: dict[str, list[float]] = {}
        for entry in self.stress_levels:
            match entry:
                case str():
                    kind, _, given = entry.rpartition("=")
                case (str(), _):
                    kind, given = entry
                case _:
                    kind, given = "", entry
            levels.setdefault(kind.strip(), []).extend(_numbers(given))
        return levels


def _numbers(given: Any) -> list[float]:
    parts: Any = given.split(",") if isinstance(given, str) else given
    try:
        return [float(part) for part in (parts if hasattr(parts, "__iter__") else [parts])]
    except (TypeError, ValueError):
        raise OptionError(
            f"--stress-levels cannot be {given!r}.",
            hint="Give numbers, such as 0.1,0.2 for 10% and 20%, or noise=0.5,1 for one kind.",
        ) from None
