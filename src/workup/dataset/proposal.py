"""The data dictionary that a table ends with: what was stated, and what the checks propose."""

from dataclasses import replace

from workup.checks.screening import Screening
from workup.core.dictionary import Dictionary, Entry
from workup.core.schema import Column, Schema
from workup.dataset.outcome import UNCLEAR
from workup.reading.cells import Cells
from workup.reading.profile import Rule
from workup.reading.spelling import as_text, key

_ROLES = {
    "identifier": "identifier",
    "follow-up-time": "later",
    "known-later": "later",
    "gives-outcome-away": "later",
}
"""By the code under which a column was set aside. Any other is unused."""


def proposed(screening: Screening, schema: Schema, rules: tuple[Rule, ...]) -> Dictionary:
    """It lists only values that five patients share, or that were stated."""
    table, choices, notices = screening.table, screening.choices, screening.notices
    predictors = dict(zip(schema.names, zip(schema.columns, rules, strict=True), strict=True))
    unclear = {name for f in notices.others if f.code == UNCLEAR for name in f.columns}
    book = {}
    for name, cells in table.columns.items():
        stated = table.declared.get(name, Entry())
        found = Entry(label=choices.labels.get(name, ""), unit=choices.units.get(name, ""))
        if name in predictors:
            found = _predictor(*predictors[name], cells)
        elif name == choices.target:
            known = _values(_held(schema.outcome.columns[-1].levels, cells), cells)
            found = found.amended(Entry("outcome", values=known))
        else:
            code = notices.excluded[name]
            reason = ": ".join(
                filter(None, [code.replace("-", " "), notices.columns[code].get(name)])
            )
            role = "follow-up" if name in choices.followup else _ROLES.get(code, "unused")
            if name in unclear and name not in choices.followup:
                role, reason = "", "may be the follow-up: give it that role, or the role later"
            found = found.amended(Entry(role, reason=reason))
        is_as_stated = found.role == stated.role and stated.reason
        reason = stated.reason if is_as_stated else found.reason
        book[name] = replace(stated.amended(found), reason=reason)
    return book


def _predictor(column: Column, rule: Rule, cells: Cells) -> Entry:
    kind = "date" if column.is_date else "ordered" if column.ordered else column.kind
    missing = tuple(dict.fromkeys([*rule.missing, *map(as_text, rule.codes)]))
    values = _values(_held(column.levels, cells), cells)
    return Entry("predictor", kind, column.label, column.unit, values, missing)


def _held(levels: tuple[str, ...], cells: Cells) -> tuple[str, ...]:
    """Without levels of our own making, such as a chapter of codes or "not CR"."""
    written = set(map(key, cells.distinct)) if levels else set()
    return tuple(level for level in levels if key(level) in written)


def _values(levels: tuple[str, ...], cells: Cells) -> dict[str, str]:
    """These levels in order, each under its code if it has one; then the other names."""
    names = cells.names
    codes = {key(name): code for code, name in names.items()}
    return {codes.get(key(level), level): level for level in levels} | names
