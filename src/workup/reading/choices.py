"""The reading options, with each column that they name found in the table."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from workup.core.errors import OptionError, nearest
from workup.core.options.reading import ReadOptions
from workup.reading.spelling import as_text, key, tidy
from workup.reading.table import RawTable


@dataclass(frozen=True)
class Choices:
    target: str
    positive: tuple[str, ...]
    group: str | None
    pattern: str | None
    drop: frozenset[str]
    keep: frozenset[str]
    aside: frozenset[str]
    categorical: frozenset[str]
    ordinal: dict[str, tuple[str, ...]]
    missing: dict[str | None, set[str]]
    """By column; under None for all columns."""
    labels: dict[str, str]
    units: dict[str, str]

    def is_category(self, name: str) -> bool:
        return name in self.categorical or name in self.ordinal

    def missing_in(self, name: str) -> tuple[str, ...]:
        return tuple(sorted({*self.missing.get(None, ()), *self.missing.get(name, ())}))


def resolve(options: ReadOptions, table: RawTable, aside: Sequence[str]) -> Choices:
    if options.target == "":
        raise OptionError(
            "Which column holds the outcome?", f"Add --target COL. {nearest('', table.columns)}"
        )
    if options.group_pattern and options.group is None:
        raise OptionError("--group-pattern needs a column to look in.", "Add --group COL.")
    choices = Choices(
        target=table.find(options.target),
        positive=tuple(map(as_text, options.positive)),
        group=None if options.group is None else table.find(options.group),
        pattern=options.group_pattern,
        drop=_columns(table, options.drop),
        keep=_columns(table, options.keep),
        aside=_columns(table, aside),
        categorical=_columns(table, options.categorical),
        ordinal=dict(_order(table, given) for given in options.ordinal),
        missing=_missing(table, options.missing),
        labels={table.find(name): str(text) for name, text in options.labels.items()},
        units={table.find(name): str(text) for name, text in options.units.items()},
    )
    if both := choices.drop & choices.keep:
        raise OptionError(f"{min(both)!r} is under both --drop and --keep.", "Choose one.")
    if choices.target in {choices.group, *choices.drop, *choices.aside}:
        raise OptionError(
            f"{choices.target!r} is the outcome, and another option names it too.",
            "Name it under --target only.",
        )
    return choices


def _columns(table: RawTable, names: Sequence[object]) -> frozenset[str]:
    """Names may also be separated by commas, unless a column has that very name."""
    parts = ([name] if table.match(name) else name.split(",") for name in map(str, names))
    return frozenset(table.find(name) for names in parts for name in names)


def _order(table: RawTable, given: Any) -> tuple[str, tuple[str, ...]]:
    name, levels = given.partition("=")[::2] if isinstance(given, str) else given
    order = tuple(
        tidy(as_text(v)) for v in (levels.split(",") if isinstance(levels, str) else levels)
    )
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
            name, values = given
        elif isinstance(given, str) and given.find("=") > 0 and given[0] not in "<>":
            name, values = given.rsplit("=", 1)
        listed = values if isinstance(values, tuple | list | set) else [values]
        missing[None if name is None else table.find(name)] |= {key(as_text(v)) for v in listed}
    return dict(missing)
