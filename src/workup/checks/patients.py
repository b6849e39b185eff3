"""Which rows are one patient's, by an identifier or a part of it."""

import re
from collections.abc import Sequence

import numpy as np

from workup.checks import likeness
from workup.checks.people import MANY, WITNESSES, Witnesses, is_balanced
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

_PART, _BREAK = "[^-_./ ]+", "[-_./ ]"
_STEMS = (
    f"^(.+){_BREAK}{_PART}$",
    *(f"^({_PART}(?:{_BREAK}{_PART}){{{more}}}){_BREAK}" for more in range(4)),
    f"^{_PART}{_BREAK}(.+)$",
    r"^(.*\d)[A-Za-z]+\d*$",
)
_BLANKS = GAPS | UNKNOWNS | {"none", '"', "''", "〃", "ditto", "same"}


def codes_of(variable: Variable, pattern: str | None = None) -> Ints:
    """Equal for rows with the same identifier; -1 for rows without one."""
    is_exact = variable.numbers and not variable.numbers.unreadable.any()
    if pattern is None and is_exact and np.abs(variable.distinct).max(initial=0) < 2**53:
        return _without_placeholders(variable)
    cells, read = variable.cells, variable.categories
    if pattern is not None:
        cells = Cells.of(_parts(variable, pattern)).take(cells.codes)
    elif read and not (read.synonyms or cells.has_spelled_codes):  # Its levels serve as they are.
        is_given = np.array([word not in _BLANKS for word in read.keys], dtype=bool)
        return np.append(np.where(is_given, is_given.cumsum() - 1, -1), -1)[read.codes]
    return Categories.of(cells, _BLANKS).codes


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
        witnesses = [y[rows], *(v.codes[rows] for v in others[:WITNESSES])]
        is_reused = len(rows) >= max(1.5 * len(np.unique(codes)), 60) and len(witnesses) > 4
        if is_reused and not (
            likeness.count_constant(codes[rows], witnesses)
            or likeness.alike(codes[rows], witnesses)
        ):
            return both
    return codes


def _parts(variable: Variable, pattern: str) -> list[str]:
    cells = variable.cells.distinct
    found = parts(cells, pattern)
    for cell, part in zip(map(str.strip, cells), found, strict=True):
        if part is None and fold(cell) not in _BLANKS:
            raise OptionError(
                f"--group-pattern does not match {cell!r} in {variable.name!r}.",
                "Give a pattern that matches every row.",
            )
    return [part or "" for part in found]


def repeats(codes: Ints) -> bool:
    return bool(np.bincount(codes[codes >= 0], minlength=1).max() > 1)


def find_stem(variable: Variable, witnesses: Witnesses) -> tuple[str, Ints] | None:
    """The part of codes such as S01_1 and S01_2 that names the patient: its pattern, and whose.

    A part may also be a site or a batch, so its rows must be one person's or be much alike.
    """
    sample = variable.cells.sample()
    if not sample or not all(re.search(r"\d", cell) for cell in sample):
        return None
    columns, found = witnesses.columns(variable), []
    for pattern in _STEMS:
        if not all(re.search(pattern, cell) for cell in sample):
            continue
        cells = variable.cells.distinct
        stems = [stem or cell for stem, cell in zip(parts(cells, pattern), cells, strict=True)]
        codes = Categories.of(Cells.of(stems), _BLANKS).codes[variable.cells.codes]
        if not MANY <= codes.max() + 1 < 0.95 * len(variable.distinct):
            continue
        kept = witnesses.kept(codes, variable)
        is_alike = is_balanced(codes) and likeness.resemble(codes, columns)
        if False not in kept.values() and (
            kept or is_alike or likeness.count_constant(codes, [witnesses.y])
        ):
            found.append((pattern, codes))
    return min(found, key=lambda stem: stem[1].max(), default=None)


def link_visits(
    predictors: Sequence[Variable], y: Ints, patient: Ints
) -> tuple[Ints, list[Finding]]:
    """Each row's patient, with the visits that no identifier joins. Copies are joined already."""
    witnesses = sorted(predictors[: 4 * WITNESSES], key=lambda v: -len(v.distinct))[:WITNESSES]
    rows = np.unique(patient, return_index=True)[1] if repeats(patient) else slice(None)
    columns = [v.narrow_codes[rows] for v in witnesses]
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
            return np.take(np.cumsum(root == np.arange(rows)) - 1, root)
