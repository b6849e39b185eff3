"""The cells of a REDCap export that look like answers and are none."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workup.core.arrays import Bools
from workup.reading import dates
from workup.reading.cells import Cells
from workup.reading.layouts.export import SAVED, Export, Form, box
from workup.reading.layouts.rows import among, blanked, filled
from workup.reading.numerals import numeral
from workup.reading.spelling import NO, YES, fold, key

_CODES = {
    "NASK": "Not asked",
    "ASKU": "Asked but unknown",
    "NAVU": "Not available",
    "NI": "No information",
    "UNK": "Unknown",
    "NA": "Not applicable",
    "NAV": "Temporarily unavailable",
    "INV": "Invalid",
    "MSK": "Masked",
    "NP": "Not present",
    "OTH": "Other",
    "DER": "Derived",
    "UNC": "Unencoded",
    "QS": "Sufficient quantity",
    "TRC": "Trace",
    "PINF": "Positive infinity",
    "NINF": "Negative infinity",
}
"""The missing-data codes that REDCap offers: HL7's null flavours."""
_NEVER_ANSWERS = (
    *("NASK", "ASKU", "NAVU", "UNK", "No information", "Not asked", "Asked but unknown"),
    *(f"{label} ({code})" for code, label in _CODES.items()),
)
"""The other codes can be answers among words: MSK is also musculoskeletal, and INV invasive."""
_CODE_BOX = re.compile(
    r"ni|nask|asku|navu|no information|not asked|asked but unknown|_([789])\1+", re.IGNORECASE
)
"""A code of -99 gives `field____99`."""
_ANY_CODE = frozenset(map(fold, (*_CODES, *_CODES.values()))) - {"oth", "other"}


@dataclass(frozen=True, eq=False)
class Answers:
    columns: dict[str, Cells]
    opened: list[Bools]
    """For each form, the rows in which someone entered something."""
    code_boxes: list[str]
    """The columns that say only that a checkbox has a missing-data code."""
    changed: list[str]
    """The fields in which something was read as a gap."""

    @classmethod
    def of(cls, export: Export) -> "Answers":
        written = export.table.columns
        boxes = {name: _ticked(cells) for name, cells in written.items() if box(name)}
        opened = _opened(export, boxes)
        columns, code_boxes, changed = dict(written), [], []
        is_named = any((ticked & ~among(written[n], YES)).any() for n, ticked in boxes.items())
        for form, rows in zip(export.forms, opened, strict=True):
            gaps = {name: _coded(written[name]) for name in form.fields if name not in boxes}
            for choices in _checkboxes(form):
                codes = _code_boxes(choices)
                code_boxes += codes
                unanswered = np.any([~rows, *(boxes[name] for name in codes)], axis=0)
                gaps |= {name: ~rows if name in codes else unanswered for name in choices}
            for name, gap in gaps.items():
                if (gap & filled(written[name])).any():
                    changed.append(name)
                if is_named and name in boxes:  # A tick is the choice's name, and no tick a blank.
                    words = np.where(boxes[name], "Checked", "Unchecked")
                    columns[name] = Cells(pa.array(words, pa.large_string()))
                columns[name] = blanked(columns[name], gap)
        return cls(columns, opened, code_boxes, changed)


def _ticked(cells: Cells) -> Bools:
    return filled(cells) & ~among(cells, NO)


def _opened(export: Export, boxes: dict[str, Bools]) -> list[Bools]:
    columns, nowhere = export.table.columns, np.zeros(len(export.table), dtype=bool)
    saved = [among(columns[f.status], SAVED) if f.status else nowhere for f in export.forms]
    opened = [
        np.any([rows, *(boxes[n] if n in boxes else filled(columns[n]) for n in f.fields)], axis=0)
        for f, rows in zip(export.forms, saved, strict=True)
    ]
    # Where nobody sets a status, a form of boxes alone leaves no trace of "none of these".
    untold = np.any([nowhere, *opened], axis=0) & ~np.any([nowhere, *saved], axis=0)
    return [
        rows | (untold & filled(columns[form.fields[0]]))
        if form.fields and boxes.keys() >= set(form.fields)
        else rows
        for form, rows in zip(export.forms, opened, strict=True)
    ]


def _checkboxes(form: Form) -> list[dict[str, str]]:
    """For each, its columns with their choices."""
    fields = defaultdict[str, dict[str, str]](dict)
    for name in form.fields:
        if found := box(name):
            fields[found[0]][name] = found[1]
    return list(fields.values())


def _code_boxes(choices: dict[str, str]) -> list[str]:
    """They follow the real choices. "Unknown" by itself is one of those."""
    names = list(choices)
    first = next((k for k, n in enumerate(names) if k and _CODE_BOX.fullmatch(choices[n])), None)
    if first is None:
        return []
    return [
        name
        for k, name in enumerate(names)
        if k >= first and (_CODE_BOX.fullmatch(choices[name]) or key(choices[name]) in _ANY_CODE)
    ]


def _coded(cells: Cells) -> Bools:
    """The rows that hold a missing-data code."""
    if not cells.is_text:
        return np.zeros(len(cells), dtype=bool)
    sure, possible = (
        np.asarray(pc.is_in(cells.raw, pa.array(list(codes), cells.raw.type)))
        for codes in (_NEVER_ANSWERS, _CODES.keys() - {"NA"})
    )
    if not (possible & ~sure).any():
        return sure
    rest = blanked(cells, sure | possible)
    sample = rest.sample()
    is_worded = not (sample and all(map(numeral, sample))) and not dates.text_is_dates(rest)
    is_yes_or_no = bool(sample) and set(map(key, sample)) <= YES | NO
    return sure if is_worded and not is_yes_or_no else np.asarray(sure | possible)
