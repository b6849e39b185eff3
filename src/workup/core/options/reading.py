"""Options on how a table is read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workup.core.errors import OptionError
from workup.core.options.base import Group

KINDS = ("classes", "ordered", "number", "time")


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Group):
    target: str = ""
    """The column that holds the outcome."""
    positive: tuple[Any, ...] = ()
    """The outcome of interest; repeat it to merge values."""
    followup: tuple[str, ...] = ()
    """The time to the event or to last contact: a column, or dates as START,END."""
    horizon: tuple[Any, ...] = ()
    """Predict the risk by this time, in the unit of --followup or as in 5y; repeat it for more."""
    competing: tuple[Any, ...] = ()
    """A value of the outcome that rules the event out, such as death from another cause."""
    censored: tuple[Any, ...] = ()
    """A value of the outcome that means no event so far. Any value left unnamed then competes."""
    outcome_kind: str | None = None
    """classes, ordered, number or time. Default: as the table shows."""
    group: str | None = None
    """The column that tells which rows belong to one patient."""
    group_pattern: str | None = None
    """A regular expression for the part of the --group column that names the patient."""
    predictors: tuple[str, ...] = ()
    """Use only these columns, which are known when you predict."""
    include: tuple[str, ...] = ()
    """Use only the rows that meet this rule, such as "age >= 18"; repeat it for more."""
    indicator: tuple[str, ...] = ()
    """Let the models learn from whether this column was measured at all."""
    dictionary: Path | None = None
    """A data dictionary: one that `check --write-dictionary` wrote, or REDCap's."""
    sheet: str | None = None
    """The sheet of a workbook."""
    encoding: str | None = None
    """The encoding of a text file, such as cp1252. Default: detected."""
    decimal: str | None = None
    """The decimal mark, "." or ",", for numbers such as 1,234 that do not show it."""
    categorical: tuple[str, ...] = ()
    """Read this column as categories."""
    ordinal: tuple[Any, ...] = ()
    """COL=a,b,c: read this column as categories in this order."""
    drop: tuple[str, ...] = ()
    """Leave this column out."""
    keep: tuple[str, ...] = ()
    """Use this column as it is, although workup would set it aside."""
    missing: tuple[Any, ...] = ()
    """VALUE or COL=VALUE: another way of writing "not measured"."""
    labels: dict[str, str] = field(default_factory=dict)
    """Names for columns in the report: --labels.sbp "Systolic pressure"."""
    units: dict[str, str] = field(default_factory=dict)
    """Units of columns: --units.sbp mmHg."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("positive", "categorical", "ordinal", "drop", "keep", "missing"):
            self._many(name)
        self._typed(str | None, "text", "encoding", "group_pattern")
        self._typed(Mapping, "columns, each with its text", "labels", "units")
        self._many("predictors")
        self._many("include")
        self._many("indicator")
        for name in ("followup", "competing", "censored"):
            self._many(name)
        self._many("horizon", commas=True)
        for horizon in self.horizon:
            time_and_unit(horizon)
        if self.outcome_kind is not None:
            self._among("outcome_kind", KINDS)
        for name in ("followup", "horizon", "competing", "censored"):
            if getattr(self, name) and self.outcome_kind not in (None, "time"):
                raise OptionError(
                    f"--{name} is for a time to an event, not --outcome-kind {self.outcome_kind}.",
                    "Leave out one of the two.",
                )
        if self.decimal is not None:
            self._among("decimal", (".", ","))


def time_and_unit(horizon: object) -> tuple[float, str]:
    """Of 5, "5y" or "18 months"."""
    found = re.fullmatch(r"(\d*\.?\d+(?:e[-+]?\d{1,2})?) ?([^\W\d]*)", str(horizon).strip())
    if not (found and float(found[1])):
        raise OptionError(
            f"--horizon is {horizon!r}.",
            "Give a number above 0 in the unit of the follow-up time, or with a unit, as in 5y.",
        )
    return float(found[1]), found[2]
