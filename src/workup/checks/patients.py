"""Which rows are one patient's, by an identifier or a part of it."""

import re
from collections.abc import Sequence
from shlex import quote

import numpy as np

from workup.checks import likeness
from workup.checks.identifiers import is_a_patient, is_even, is_numbered, looks_like_names
from workup.core.arrays import Ints
from workup.core.errors import OptionError
from workup.core.findings import SMALLEST_GROUP, Finding
from workup.core.patterns import parts
from workup.core.words import counted, listing
from workup.reading import names
from workup.reading.categories import Categories
from workup.reading.cells import Cells
from workup.reading.spelling import GAPS, UNKNOWNS, as_text, fold
from workup.reading.variables import Variable

_STEMS = (r"^(.+)[-_./ ][^-_./ ]+$", r"^(.+?)[-_./ ]", r"^(.*\d)[A-Za-z]+\d*$")
_WITNESSES = 30
"""Only this many other columns are compared within a patient."""


def codes_of(variable: Variable, pattern: str | None = None) -> Ints:
    """Equal for rows with the same identifier; -1 for rows without one."""
    is_exact = variable.numbers and not variable.numbers.unreadable.any()
    if pattern is None and is_exact and np.abs(variable.distinct).max(initial=0) < 2**53:
        return _without_placeholders(variable)
    cells = variable.cells
    if pattern is not None:
        cells = Cells.of(_parts(variable, pattern)).take(cells.codes)
    return Categories.of(cells, GAPS | UNKNOWNS | {"none"}).codes


def _without_placeholders(variable: Variable) -> Ints:
    """0 or 999999 on far more rows than any patient has stands for no identifier."""
    others = np.sort(variable.counts)[-2:-1].sum()
    is_blank = variable.counts >= max(SMALLEST_GROUP, 3 * others)
    for k in np.flatnonzero(is_blank):
        is_blank[k] = bool(re.fullmatch(r"0|-1|-?9{2,}", as_text(variable.distinct[k])))
    return np.where(np.append(is_blank, True)[variable.codes], -1, variable.codes)


def within_sites(codes: Ints, others: Sequence[Variable], y: Ints) -> Ints:
    """If sites number their patients alike, one number at two sites is two patients."""
    for site in (v for v in others if names.names_a_site(v.name) and v.filled == len(y)):
        both = np.where(codes < 0, -1, codes * len(site.distinct) + site.codes)
        rows = np.unique(both, return_index=True)[1]
        witnesses = [y[rows], *(v.codes[rows] for v in others[:_WITNESSES])]
        is_reused = len(rows) >= max(1.5 * len(np.unique(codes)), 60) and len(witnesses) > 4
        if is_reused and not (
            _count_constant(codes[rows], witnesses) or likeness.alike(codes[rows], witnesses)
        ):
            return both
    return codes


def _parts(variable: Variable, pattern: str) -> list[str]:
    cells = variable.cells.distinct
    found = parts(cells, pattern)
    for cell, part in zip(map(str.strip, cells), found, strict=True):
        if part is None and fold(cell) not in GAPS:
            raise OptionError(
                f"--group-pattern does not match {cell!r} in {variable.name!r}.",
                "Give a pattern that matches every row.",
            )
    return [part or "" for part in found]


def repeats(codes: Ints) -> bool:
    return bool(np.bincount(codes[codes >= 0], minlength=1).max() > 1)


def identifies_patients(
    variable: Variable, is_identifier: bool, others: Sequence[Variable], y: Ints
) -> bool:
    """Whether rows that agree in this column are one patient's, by its name or by the rest."""
    distinct = len(variable.distinct)
    if distinct == variable.filled:
        return False
    # A few repeats are too few to judge by; a postcode or a bed repeats far more.
    is_nearly_unique = distinct > variable.filled / 2 and not names.names_a_contact(variable.name)
    if is_identifier and (is_a_patient(variable) or (is_nearly_unique and is_numbered(variable))):
        return True
    if not (is_identifier or _could_be_one(variable)):
        return False
    witnesses = [other.codes for other in others[:_WITNESSES] if other is not variable]
    constant = _count_constant(variable.codes, [y, *witnesses])
    if is_identifier and constant:
        return True
    if not is_identifier:
        # If nothing varies, the rows are copies, and any finely measured column would seem to tell.
        if constant > len(witnesses) and not _is_run(variable):
            return False
        # Few patients share an age, so visits of one age are alike too.
        if constant < 2 and (variable.kind != "number" or 1 < variable.distinct[0] < 100):
            return False
    return likeness.alike(variable.codes, [y, *witnesses]) >= 2


def _could_be_one(variable: Variable) -> bool:
    """Many values on a few rows each, which no measurement would give."""
    distinct = len(variable.distinct)
    if not max(15, variable.filled / 50) <= distinct <= variable.filled / 1.1:
        return False
    if variable.counts.max() > variable.filled / 5:
        return False
    if variable.kind == "date":  # Of birth.
        return True
    if variable.kind == "category":
        is_label = is_numbered(variable) or looks_like_names(variable) or _is_regular(variable)
        return is_label and not names.names_a_code(variable.name)
    if not variable.is_whole or names.names_a_measure(variable.name):
        return False
    is_large = variable.distinct[0] >= 1000 or variable.distinct[-1] >= 10_000
    return _is_run(variable) or bool(is_large and is_even(variable.distinct))


def _is_run(variable: Variable) -> bool:
    return bool(np.mean(np.diff(variable.distinct) == 1) > 0.9)


def _is_regular(variable: Variable) -> bool:
    """Each value's rows lie together, or all have about as many rows."""
    runs = np.count_nonzero(np.diff(variable.codes)) + 1
    even = variable.counts.var() < 0.4 * (variable.counts.mean() - 1)
    return bool(runs < 1.1 * len(variable.distinct) or even)


def _count_constant(codes: Ints, columns: Sequence[Ints]) -> int:
    """How many columns stay the same within a value of `codes`, where chance would not do it."""
    order = np.argsort(codes, kind="stable")
    same = (np.diff(codes[order]) == 0) & (codes[order][1:] >= 0)
    first, second = order[:-1][same], order[1:][same]
    constant = 0
    for column in columns:
        both = (column[first] >= 0) & (column[second] >= 0)
        shares = np.bincount(column[column >= 0], minlength=1) / max((column >= 0).sum(), 1)
        expected = both.sum() * (1 - shares @ shares)
        if expected >= 7 and (column[first] != column[second])[both].sum() <= 0.05 * expected:
            constant += 1
    return constant


def suggest_pattern(variable: Variable, others: Sequence[Variable], y: Ints) -> Finding | None:
    """Codes such as S01_1 and S01_2, whose first part may name the patient."""
    if not variable.cells.is_text:
        return None
    sample = variable.cells.sample()
    witnesses = [y, *(other.codes for other in others[:_WITNESSES])]
    for pattern in _STEMS:
        if not all(re.search(pattern, cell) and re.search(r"\d", cell) for cell in sample):
            continue
        stems = [stem or "" for stem in parts(variable.cells.distinct, pattern)]
        codes = Categories.of(Cells.of(stems)).codes[variable.cells.codes]
        count = int(codes.max()) + 1
        is_plausible = max(8, len(y) / 100) <= count < 0.9 * len(variable.distinct)
        if is_plausible and _count_constant(codes, witnesses):
            return Finding(
                "possible-groups",
                (variable.name,),
                f"The first part of {variable.name} seems to name {count:,} patients with several "
                "rows each. They are treated as separate patients, which would make every score "
                "too good.",
                f"If so, add --group {quote(variable.name)} --group-pattern {quote(pattern)}.",
            )
    return None


def link_visits(
    predictors: Sequence[Variable], y: Ints, patient: Ints
) -> tuple[Ints, list[Finding]]:
    """Each row's patient, with the visits that no identifier joins. Copies are joined already."""
    witnesses = sorted(predictors[: 4 * _WITNESSES], key=lambda v: -len(v.distinct))[:_WITNESSES]
    rows = np.unique(patient, return_index=True)[1]
    columns = [v.codes[rows] for v in witnesses]
    advice = "Add a column that names the patient, and give it under --group COL."
    if found := likeness.visits(columns, y[rows]):
        patient = link_rows(len(y), [found.patient[patient]])
        fixed = tuple(witnesses[j].name for j in found.fixed)
        which = f"Rows that agree in {listing(fixed)}" if fixed else "Some rows"
        message = (
            f"{which} are as alike as one patient's visits. So the {len(y):,} rows count as "
            f"{counted(int(patient.max()) + 1, 'patient')}, each in one fold."
        )
        return patient, [Finding("repeated-patients", fixed, message, advice)]
    if likeness.neighbours_are_alike(columns):
        message = (
            "Neighbouring rows are far more alike than others, as if each patient had several. "
            "They are treated as separate patients: if that is wrong, every score is too good."
        )
        return patient, [Finding("possible-groups", (), message, advice)]
    return patient, []


def link_rows(rows: int, groupings: Sequence[Ints]) -> Ints:
    """Patients numbered from 0 in order of appearance: rows linked by any grouping are one."""
    root = np.arange(rows)
    while True:
        before = root.copy()
        for codes in groupings:
            known = codes >= 0
            lowest = np.full(int(codes.max()) + 1, rows)
            np.minimum.at(lowest, codes[known], root[known])
            np.minimum.at(root, root[known], lowest[codes[known]])
            root[known] = np.minimum(root[known], lowest[codes[known]])
        root = root[root]
        if (root == before).all():
            return np.unique(root, return_inverse=True)[1]
