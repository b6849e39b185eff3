"""The control on the page for each option. A new option gets one by being there."""

import ast
import inspect
from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import Any, Literal, get_args, get_origin, get_type_hints

from workup.core.errors import OptionError
from workup.core.options import Options
from workup.core.words import capital
from workup.synthesis.catalogue import GENERATORS

Widget = Literal["text", "number", "tick", "choice", "list", "column", "columns", "own"]
WITHHELD = ("out", "config", "dry_run", "scheduler", "device")
"""The app chooses these itself. Some would lead out of its folder, or off this machine."""


@dataclass(frozen=True)
class Control:
    label: str
    step: str
    widget: Widget = "own"
    """One that is "own" edits no option of its name: the page has other means for it."""
    help: str = ""
    choices: tuple[Any, ...] = ()
    is_further: bool = False
    """Whether it stands under "More options"."""
    verb: str = ""
    """Of a control that each column has: what one does with it, as in "tick ... for age"."""
    same_as: str = ""
    """The control that does this option's work."""


_KNOWN = Control("Known when you predict", "columns", verb="tick", same_as="known")
_TYPE = Control("Type", "columns", verb="choose “category” under", same_as="type")
_PLACED = {
    "sheet": Control("Sheet", "table", "choice"),
    "encoding": Control(
        "Text encoding",
        "table",
        "choice",
        "Change it if accents look wrong.",
        ("utf-8", "cp1252", "cp1250", "cp1251", "cp1254", "mac_roman", "gb18030", "shift_jis"),
    ),
    "decimal": Control("Decimal mark", "table", "choice", "For numbers such as 1,234.", (".", ",")),
    "target": Control("Outcome column", "outcome", "column"),
    "outcome_kind": Control("Kind of outcome", "outcome", "choice"),
    "positive": Control("Of interest", "outcome", "list"),
    "competing": Control("Competing event", "outcome", "list"),
    "censored": Control("Censored", "outcome", "list"),
    "followup": Control(
        "Follow-up time",
        "outcome",
        "columns",
        "The time to the event or to last contact: one column, or the dates of start and end.",
    ),
    "horizon": Control(
        "Horizon",
        "outcome",
        "list",
        "Predict the risk by this time: in the unit of the follow-up, or as in 5y or 90 days. "
        "The first gives the headline.",
    ),
    "known": _KNOWN,
    "predictors": _KNOWN,
    "drop": Control(_KNOWN.label, "columns", verb="untick", same_as="known"),
    "categorical": _TYPE,
    "ordinal": Control("Values in order", "columns", verb="fill in", same_as="values"),
    "missing": Control("Missing codes", "columns", verb="fill in"),
    "labels": Control("Label", "columns", verb="fill in", same_as="label"),
    "units": Control("Unit", "columns", verb="fill in", same_as="unit"),
    "keep": Control("Use as it is", "columns", "columns", verb="tick"),
    "indicator": Control("Learn from its gaps", "columns", "columns", verb="tick"),
    "include": Control("Who is eligible", "columns", "list"),
    "group": Control(
        "Patient identifier",
        "columns",
        "column",
        "Where a patient has several rows, they are never split between training and testing.",
    ),
    "group_pattern": Control(
        "Part that names the patient",
        "columns",
        "text",
        "A regular expression, such as ^(P\\d+) for cells like P12-visit3.",
    ),
    "dictionary": Control("Import a dictionary", "columns"),
    "write_dictionary": Control("Download the dictionary", "columns"),
    "odd_cells": Control("Cells to look at", "columns"),
    "effort": Control("Effort", "run", "choice"),
    "external": Control(
        "External table", "run", help="Other patients, with the same columns and the outcome."
    ),
    "external_sheet": Control("Sheet of the external table", "run", "choice"),
    "differs": Control(
        "External patients really differ in",
        "run",
        "columns",
        "So that these columns are not refused as being in other units.",
    ),
    "site": Control("Sites", "run", "column", "Hospitals or centres. Each is left out in turn."),
    "time": Control(
        "Date of entry", "run", "column", "Trains on earlier patients, and tests on the latest."
    ),
    "subgroup": Control(
        "Subgroups", "run", "columns", "Performance and calibration in each, as by sex or age."
    ),
    "baseline": Control(
        "Existing score", "run", "columns", "A clinical score that the model should beat."
    ),
    "use.score": Control("Score new patients", "use"),
    "use.differs": Control(
        "New patients really differ in",
        "use",
        "columns",
        "So that these columns are not refused as being in other units.",
    ),
    "use.validate": Control("Validate on another table", "use"),
    "use.sheet": Control("Sheet", "use", "choice"),
    "use.subgroup": Control("Subgroups", "use", "columns", "Performance and calibration in each."),
    "use.prevalence": Control(
        "True frequency of the outcome",
        "use",
        "number",
        "Only if this table is a case-control sample. A fraction, such as 0.05.",
    ),
    "use.update": Control("Also recalibrate the model for these patients", "use", "tick"),
    "use.synthesize": Control("Make a synthetic table", "use"),
    "use.generator": Control("Generator", "use", "choice", "By default, copula.", (*GENERATORS,)),
    "use.rows": Control("Rows", "use", "number", "By default, as many as your table has."),
    "use.seed": Control("Seed", "use", "number", "The same seed gives the same rows."),
    "use.allow_disclosure": Control(
        "Make it even if it shows who was in the table",
        "use",
        "tick",
        "You must then guard it like the real one.",
    ),
}
_LABELS = {
    "set": "Model settings",
    "vote": "Members of the vote",
    "stress_rows": "Rows for the stress tests",
    "augment": "Train with synthetic rows",
    "screen": "Screening of predictors",
    "holdout": "Hold-out share",
    "max_predictors": "Most predictors",
    "threshold": "Risk threshold",
    "prevalence": "True frequency of the outcome",
    "jobs": "Fits at once",
    "timeout": "Time limit of a fit",
}


def _further() -> Iterator[tuple[str, Control]]:
    """From each option's type, and from what `--help` says of it."""
    types, texts = get_type_hints(Options), dict(_help())
    for name in (field.name for field in fields(Options)):
        if name not in _PLACED and name not in WITHHELD:
            label = _LABELS.get(name) or capital(name.replace("_", " "))
            widget, choices = _widget(types[name])
            yield name, Control(label, "run", widget, texts[name], choices, is_further=True)


def _help() -> Iterator[tuple[str, str]]:
    for group in Options.__bases__:
        [definition] = ast.parse(inspect.getsource(group)).body
        for pair in pairwise(ast.iter_child_nodes(definition)):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    yield name, text


def _widget(kind: Any) -> tuple[Widget, tuple[Any, ...]]:
    if get_origin(kind) is Literal:
        return "choice", get_args(kind)
    if get_origin(kind) is tuple:
        return "list", ()
    if kind is bool:
        return "tick", ()
    if bool in (kinds := {kind, *get_args(kind)}):
        return "choice", (True, False)
    return "number" if kinds & {int, float} else "text", ()


CONTROLS = _PLACED | dict(_further())
_HOLDS: dict[Widget, Any] = {
    "text": str,
    "column": str,
    "choice": str | bool,
    "tick": bool,
    "number": int | float,
    "list": list,
    "columns": list,
}


def check(name: str, value: object) -> None:
    """Refuses what no control on the page could hold. None stands for the default."""
    control = CONTROLS.get(name)
    if control is None or control.widget == "own":
        raise OptionError(f"The page has no control for {name!r}.")
    if value is not None and not isinstance(value, _HOLDS[control.widget]):
        cure = "Give a number." if control.widget == "number" else ""
        raise OptionError(f"“{control.label}” cannot be {value!r}.", cure)
    if name == "set" and "weights" in str(value):
        raise OptionError("The app reads no folder but its own, so it takes no model’s weights.")
