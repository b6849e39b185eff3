"""A table as its file, its dictionary and the options describe it, before any check."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from workup.checks.notices import Notices
from workup.checks.predictors import interpret
from workup.core.arrays import Ints
from workup.core.dictionary import Dictionary, Entry
from workup.core.errors import DataError, OptionError, nearest
from workup.core.options.reading import ReadOptions
from workup.core.words import listing
from workup.reading import codebook, criteria
from workup.reading.choices import Choices, resolve
from workup.reading.formats import Source
from workup.reading.layouts import redcap_dictionary, reshape
from workup.reading.profile import Criterion
from workup.reading.table import RawTable
from workup.reading.variables import variable


@dataclass(frozen=True, eq=False)
class Opened:
    origin: Source
    written: RawTable
    table: RawTable
    """The same, with the dictionary's names for its values."""
    choices: Choices


def open_table(source: object, options: ReadOptions, aside: Sequence[str]) -> Opened:
    sheet = None if options.dictionary is None else codebook.open_sheet(options.dictionary)
    own = codebook.entries(sheet) if sheet and codebook.is_ours(sheet) else {}
    target = str(options.target) or _outcome_of(own)
    origin = Source(source, options.sheet, options.encoding, [target])
    table = origin.read()
    table = replace(table, mark=options.decimal or table.mark)
    declared: Dictionary = {}
    if sheet and not own:
        declared = redcap_dictionary(sheet, table) or codebook.entries(sheet)
    if (written := reshape(table, target, declared)) is table:
        written = replace(table, declared=_amended(table.declared, declared))
    own = _by_column(own, written)
    written = replace(written, declared=_amended(written.declared, own))
    named = {
        name: written.columns[name].named(entry.values, entry.type == "ordered")
        for name, entry in written.declared.items()
        if name in written.columns
    }
    table = replace(written, columns=written.columns | named)
    return Opened(
        origin, written, table, resolve(replace(options, target=target), table, own, aside)
    )


def _outcome_of(dictionary: Dictionary) -> str:
    outcomes = [name for name, entry in dictionary.items() if entry.role == "outcome"]
    if len(outcomes) > 1:
        raise OptionError(
            f"The dictionary has several outcomes: {listing(outcomes)}.",
            "Choose one with --target COL.",
        )
    return "".join(outcomes)


def _amended(dictionary: Dictionary, other: Dictionary) -> Dictionary:
    return {**dictionary, **{n: dictionary.get(n, Entry()).amended(e) for n, e in other.items()}}


def _by_column(dictionary: Dictionary, table: RawTable) -> Dictionary:
    """A row that fits no column may be a misspelt one, and its column a leak: so it is refused."""
    found = {}
    for name, entry in dictionary.items():
        if (column := table.match(name)) is None:
            raise OptionError(
                f"The dictionary describes {name!r}, and the table has no such column.",
                f"{nearest(name, table.columns)} Mend or remove that row.",
            )
        if column in found:
            raise OptionError(f"The dictionary has two rows for {column!r}.", "Remove one.")
        found[column] = codebook.fitted(entry, column, table.columns[column])
    return found


def included(
    table: RawTable, choices: Choices
) -> tuple[Ints, tuple[Criterion, ...], dict[str, int]]:
    """The rows that meet `--include`, its criteria, and how many rows each leaves out in turn."""
    meets, found, flow = np.ones(len(table), bool), [], dict[str, int]()
    for text in choices.include:
        name, sign, value = criteria.split(text, table)
        v = variable(table, name, choices.missing_in(name), choices.types.get(name, ""))
        if v.kind != "date":
            v = interpret(v, table.mark, choices, Notices(choices.keep))
        if name in choices.ordinal:
            v = replace(v, cells=replace(v.cells, order=choices.ordinal[name]), categories=None)
            v = replace(v, numbers=None).as_category(choices.ordinal[name])
        found.append(rule := criteria.criterion(v, sign, value, table))
        holds, fails = criteria.judge(rule, table)
        unknown = f"{name} unknown"
        flow[f"not {rule.text}"] = flow.get(f"not {rule.text}", 0) + int((meets & fails).sum())
        flow[unknown] = flow.get(unknown, 0) + int((meets & ~holds & ~fails).sum())
        meets &= holds
    if not meets.any():
        raise DataError(
            f"No row meets --include {listing(repr(rule.text) for rule in found)}.",
            "Check the signs and the units.",
        )
    return np.flatnonzero(meets), tuple(found), {why: rows for why, rows in flow.items() if rows}
