"""Options of the evidence that a paper needs."""

from dataclasses import dataclass
from numbers import Real
from pathlib import Path

from workup.core.errors import OptionError
from workup.core.options.base import Group


@dataclass(frozen=True, kw_only=True)
class EvidenceOptions(Group):
    external: Path | None = None
    """Validate the saved model on this other table."""
    external_sheet: str | None = None
    """Its sheet, if it is a workbook. It may be another sheet of the training table's file."""
    differs: tuple[str, ...] = ()
    """A predictor or follow-up in which the external patients differ, though not in its unit."""
    time: str | None = None
    """A column of dates or years: train on the earlier patients, and validate on the latest."""
    site: str | None = None
    """A column of hospitals or centres: leave each out in turn."""
    subgroup: tuple[str, ...] = ()
    """Report performance and calibration by this column; repeat it for several."""
    baseline: tuple[str, ...] | None = None
    """A column that holds an existing clinical score to beat; repeat it for several."""
    screen: float | None = None
    """In each fold, keep the N most useful predictors; below 1, those with a higher Cramér's V."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._many("subgroup")
        self._many("differs")
        self._many("baseline")
        object.__setattr__(self, "baseline", self.baseline or None)
        screen = self.screen
        if screen is None:
            return
        is_number = isinstance(screen, Real) and not isinstance(screen, bool)
        if not (is_number and screen >= 0 and (screen < 1 or screen % 1 == 0)):
            raise OptionError(
                f"--screen is {screen!r}.",
                "Give how many predictors to keep, such as 20, or a least Cramér's V, such as 0.1.",
            )

    @property
    def aside(self) -> tuple[str, ...]:
        """Columns that these options need, and that are no predictors. A subgroup may be one."""
        named = (self.time, self.site, *(self.baseline or ()))
        return tuple(str(name) for name in named if name is not None)
