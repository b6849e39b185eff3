"""What is stated of a table's columns: by its file, then its dictionary, then the options."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workup.core.dictionary import Dictionary
from workup.core.errors import OptionError, nearest
from workup.core.options.reading import ReadOptions, time_and_unit
from workup.reading.spelling import as_text, key, tidy
from workup.reading.table import RawTable

_LEFT_OUT = {
    "identifier": "identifier",
    "follow-up": "follow-up-time",
    "later": "known-later",
    "outcome": "known-later",
    "unused": "unused",
}
"""The code for each role. An outcome that is not the target is known later."""


@dataclass(frozen=True)
class Choices:
    target: str
    positive: tuple[str, ...]
    kind: str
    """Of the outcome, as `--outcome-kind` names it; empty if it is to be inferred."""
    followup: tuple[str, ...]
    """The columns that give the follow-up time: its end, and perhaps its start."""
    not_follow_up: frozenset[str]
    """Columns to which the user's dictionary gives another role."""
    horizons: tuple[tuple[float, str], ...]
    """Each with its unit, if it was given one."""
    competing: tuple[str, ...]
    censored: tuple[str, ...]
    group: str | None
    pattern: str | None
    include: tuple[str, ...]
    drop: frozenset[str]
    """Left out by the user. The checks still examine these, for what they show of others."""
    left_out: dict[str, str]
    """Each column that is stated to be no predictor, with the code of the reason."""
    keep: frozenset[str]
    """Confirmed as known at the moment of prediction."""
    indicators: frozenset[str]
    """Columns whose gaps are themselves a predictor."""
    as_written: frozenset[str]
    """Columns in which no check looks for further missing codes."""
    types: dict[str, str]
    """As the file or the dictionary says; "as written" for a column under --keep. Only the
    user's own word makes a column `categorical`, whose values may be shown."""
    aside: frozenset[str]
    categorical: frozenset[str]
    ordinal: dict[str, tuple[str, ...]]
    missing: dict[str | None, set[str]]
    """By column; under None for all columns."""
    labels: dict[str, str]
    units: dict[str, str]
    computed: frozenset[str] = frozenset()
    """Predictions from elsewhere. Rows that agree in what went into them agree in these too, so
    they are no sign of one patient."""

    def following(self, columns: tuple[str, ...]) -> "Choices":
        """With these as the follow-up. They are no predictors, but the checks examine them."""
        return replace(
            self,
            followup=columns,
            drop=self.drop | {*columns},
            left_out=self.left_out | dict.fromkeys(columns, _LEFT_OUT["follow-up"]),
        )

    def is_number(self, name: str) -> bool:
        """Whether its numbers are amounts, even if they look like codes."""
        return self.types.get(name) in ("number", "as written")

    def is_category(self, name: str) -> bool:
        return name in self.categorical or name in self.ordinal

    def missing_in(self, name: str) -> tuple[str, ...]:
        return tuple(sorted({*self.missing.get(None, ()), *self.missing.get(name, ())}))


def resolve(
    options: ReadOptions, table: RawTable, own: Dictionary, aside: Sequence[str]
) -> Choices:
    """`table.declared` holds all that is stated. `own` is the part that the user wrote."""
    if options.target == "":
        raise OptionError(
            "Which column holds the outcome?", f"Add --target COL. {nearest('', table.columns)}"
        )
    if options.group_pattern and options.group is None:
        raise OptionError("--group-pattern needs a column to look in.", "Add --group COL.")
    target = table.find(options.target)
    group = None if options.group is None else table.find(options.group)
    followup = _listed(table, options.followup)
    drop, keep, listed, reserved, categorical = (
        _columns(table, names)
        for names in (options.drop, options.keep, options.predictors, aside, options.categorical)
    )
    for flag, wanted in (("--keep", keep), ("--predictors", listed)):
        if both := drop & wanted:
            raise OptionError(f"{min(both)!r} is under both --drop and {flag}.", "Choose one.")
    if target in {group, *drop, *reserved, *listed, *followup}:
        raise OptionError(
            f"{target!r} is the outcome, and another option names it too.",
            "Name it under --target only.",
        )
    stated = {name: entry for name, entry in table.declared.items() if name in table.columns}
    if both := (keep | listed) & {*followup}:
        raise OptionError(
            f"{min(both)!r} gives the follow-up time, so it cannot be a predictor too.",
            "Name it under --followup only.",
        )
    chosen = {name for name, entry in own.items() if entry.role == "predictor"}
    others = {name: entry.role for name, entry in own.items() if entry.role}
    if {name for name, entry in own.items() if entry.role == "outcome"} - {target}:
        chosen.clear()  # What is known before one outcome may give another away.
        others = {}
    elif not followup and options.outcome_kind in (None, "time"):
        followup = tuple(n for n, role in others.items() if role == "follow-up" and n != target)
        followup = () if (keep | listed) & {*followup} else followup
    confirmed = keep | (listed or chosen - drop - {target, group, *followup})
    is_timed = options.horizon or options.competing or options.censored
    unlisted = dict.fromkeys(table.columns if listed else (), "not-listed")
    roles = {name: _LEFT_OUT[e.role] for name, e in stated.items() if e.role in _LEFT_OUT}
    left_out = unlisted | dict.fromkeys(drop, "dropped") | roles
    left_out = {n: why for n, why in left_out.items() if n not in confirmed and n != target}
    types = {name: entry.type for name, entry in stated.items() if entry.type}
    ordinal = {
        name: _stated_order(name, table)
        for name, entry in own.items()
        if entry.type == "ordered" and name not in categorical
    } | dict(_order(table, given) for given in options.ordinal)
    categorical |= {name for name, entry in own.items() if entry.type == "category"}
    missing = [(name, entry.missing) for name, entry in stated.items() if entry.missing]
    return Choices(
        target=target,
        positive=tuple(map(as_text, options.positive)),
        kind=options.outcome_kind or ("time" if is_timed else ""),
        followup=(),
        not_follow_up=frozenset(others),
        horizons=tuple(map(time_and_unit, options.horizon)),
        censored=tuple(map(as_text, options.censored)),
        competing=tuple(map(as_text, options.competing)),
        group=group,
        pattern=options.group_pattern,
        include=tuple(map(str, options.include)),
        drop=frozenset(n for n in left_out if n not in roles or n in drop or n in own),
        left_out=left_out,
        keep=frozenset(confirmed),
        indicators=_columns(table, options.indicator),
        as_written=keep | {name for name, entry in own.items() if entry.missing is not None},
        types={
            name: kind
            for name, kind in (dict.fromkeys(keep, "as written") | types).items()
            if name not in categorical and name not in ordinal
        },
        aside=reserved,
        categorical=categorical,
        ordinal=ordinal,
        missing=_missing(table, [*missing, *options.missing]),
        labels={name: entry.label for name, entry in stated.items() if entry.label}
        | {table.find(name): str(text) for name, text in options.labels.items()},
        units={name: entry.unit for name, entry in stated.items() if entry.unit}
        | {table.find(name): str(text) for name, text in options.units.items()},
    ).following(tuple(dict.fromkeys(followup)))


def _stated_order(name: str, table: RawTable) -> tuple[str, ...]:
    """That of the dictionary's values; numbers need none."""
    cells = table.columns[name]
    if len(cells.order) > 1:
        return cells.order
    numbers = cells.numbers(table.mark)
    if numbers.unreadable.any():
        raise OptionError(
            f"The dictionary says that {name!r} is ordered, but not in what order.",
            "List its categories under values, such as none | mild | severe.",
        )
    held = np.unique(numbers.values[~np.isnan(numbers.values)]).tolist()
    return tuple(cells.labels.get(value) or as_text(value) for value in held)


def _columns(table: RawTable, names: Sequence[object]) -> frozenset[str]:
    return frozenset(_listed(table, names))


def _listed(table: RawTable, names: Sequence[object]) -> tuple[str, ...]:
    """Names may also be separated by commas, unless a column has that very name."""
    parts = ([name] if table.match(name) else name.split(",") for name in map(str, names))
    return tuple(table.find(name) for names in parts for name in names)


def _order(table: RawTable, given: Any) -> tuple[str, tuple[str, ...]]:
    name, levels = given.partition("=")[::2] if isinstance(given, str) else _pair("ordinal", given)
    listed = levels.split(",") if isinstance(levels, str) else _several(levels)
    order = tuple(tidy(as_text(v)) for v in listed)
    if len(set(map(key, order))) < max(len(order), 2):
        raise OptionError(
            f"--ordinal cannot be {given!r}.",
            "Name the column and each of its categories once, such as pain=none,mild,severe.",
        )
    return table.find(name), order


def _missing(table: RawTable, options: Sequence[Any]) -> dict[str | None, set[str]]:
    missing = defaultdict[str | None, set[str]](set)
    for given in options:
        name, values = None, given
        if isinstance(given, tuple | list):
            name, values = _pair("missing", given)
        elif isinstance(given, str) and given.find("=") > 0 and given[0] not in "<>":
            name, values = given.rsplit("=", 1)
        listed = _several(values)
        missing[None if name is None else table.find(name)] |= {key(as_text(v)) for v in listed}
    return dict(missing)


def _pair(option: str, given: Any) -> tuple[Any, Any]:
    if not (isinstance(given, tuple | list) and len(given) == 2):
        raise OptionError(f"--{option} cannot be {given!r}.", "Give a column and then its values.")
    return given[0], given[1]


def _several(values: Any) -> Iterable[Any]:
    return values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
