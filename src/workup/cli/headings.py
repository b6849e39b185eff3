"""The headings under which `--help` lists the options of a run."""

from typing import Annotated, Any, get_type_hints

from cyclopts import Group, Parameter

from workup.core.options import Options
from workup.core.options.reading import ReadOptions

_READING = "Reading the table"
_HEADINGS = {
    "For a first run": "target positive group predictors effort out",
    _READING: "dictionary include group_pattern sheet encoding decimal categorical ordinal drop "
    "keep missing indicator labels units",
    "Time to an event": "followup horizon competing censored outcome_kind",
    "Models": "models vote voting set tune recalibrate screen max_predictors interaction "
    "unpenalised",
    "Validation": "folds repeats holdout external external_sheet differs time site subgroup "
    "baseline",
    "Clinical decisions": "threshold sensitivity prevalence",
    "Stress tests with bad data": "stress_kinds stress_sides stress_levels stress_columns "
    "stress_rows tolerance",
    "Synthetic data": "generators augment",
    "Running": "studies seed jobs scheduler device timeout config dry_run",
}
_NEGATIVES = {"recalibrate": "--no-recalibrate"}

ReadFlags = Annotated[ReadOptions | None, Parameter(name="*", group=_READING, json_list=False)]
"""For the other commands that read a table. A value such as [Not Available] is no JSON list."""


def headed() -> dict[str, Any]:
    """The type of each option, marked with its heading, which `core` cannot do without Cyclopts."""
    types = get_type_hints(Options)
    return {
        name: Annotated[
            types[name],
            Parameter(group=Group(heading, sort_key=position), negative=_NEGATIVES.get(name, ())),
        ]
        for position, (heading, names) in enumerate(_HEADINGS.items())
        for name in names.split()
    }
