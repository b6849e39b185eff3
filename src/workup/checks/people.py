"""Whether the rows that share a label are one patient's, somebody else's, or a category."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from workup.checks import labels, likeness, vocabulary
from workup.checks.identifiers import is_a_patient, is_even, is_numbered, looks_like_names
from workup.core.arrays import Ints
from workup.reading import names
from workup.reading.variables import Variable

Verdict = Literal["patient", "possible-patient", "possible-name", "category"]
"""Only a category may be shown. The first two join rows."""

WITNESSES = 30
"""Only this many other columns are compared within a label."""
MANY = 8
"""From this many labels on, a column has to show that it holds categories."""
_YEARS = 5
"""One patient's ages seldom differ by more than this on average."""


class Witnesses:
    """The outcome and the columns by which the rows that share a label are compared."""

    def __init__(self, variables: Sequence[Variable], others: Sequence[Variable], y: Ints) -> None:
        """`others` are those of `variables` that may be predictors."""
        self.variables, self.others, self.y = variables, others, y

    def columns(self, but: Variable) -> list[Ints]:
        return [self.y, *(v.narrow_codes for v in self.others[:WITNESSES] if v is not but)]

    @cached_property
    def traits(self) -> dict[str, Variable]:
        """What one person keeps: a sex, an age within a few years, a birth and a number."""
        found: dict[str, Variable] = {}
        for v in self.variables:
            said, count = labels.said(v.name), len(v.distinct)
            if said & vocabulary.SEX and 2 <= count <= 4 and len(said) <= 2:
                found.setdefault("sex", v)
            elif said & vocabulary.AGE and v.kind == "number" and count > 2:
                found.setdefault("age", v)
            elif said & vocabulary.BIRTH and count > 4:
                found.setdefault("birth", v)
            elif count >= MANY and names.names_a_patient(v.name, surely=True):
                is_row_number = count == v.filled and said.isdisjoint(vocabulary.SUBJECTS)
                if not is_row_number:
                    found.setdefault("number", v)
        return found

    def kept(self, codes: Ints, but: Variable) -> dict[str, bool]:
        """The traits that rows with one label clearly keep (True) or clearly do not."""
        near, far = likeness.pairs_within(codes), likeness.pairs_within(np.minimum(codes, 0))
        kept = {}
        for trait, v in self.traits.items():
            steps = [np.abs(np.diff(v.values[pairs])).ravel() for pairs in (near, far)]
            within, overall = ((s if trait == "age" else np.sign(s))[~np.isnan(s)] for s in steps)
            if v is but or len(within) < 10 or np.count_nonzero(overall) < 10:
                continue
            ratio = within.mean() / overall.mean()
            if ratio < 0.1:
                kept[trait] = True
            elif ratio > 0.4 and (trait != "age" or within.mean() > _YEARS):
                kept[trait] = False
        if kept.get("sex") and kept.get("age") is False and codes.max() >= 2 * MANY:
            del kept["age"]  # Followed for decades, or the age is in days.
        return kept


def judge(v: Variable, is_identifier: bool, witnesses: Witnesses) -> Verdict:
    """`is_identifier` says that the column is set aside already."""
    count = len(v.distinct)
    if count < 2 or count == v.filled:
        return "category"
    if is_identifier:
        return "patient" if _repeats_by_patient(v, witnesses) else "category"
    if v.kind == "category":
        return _judge_text(v, witnesses)
    return "patient" if _numbers_patients(v, witnesses) else "category"


def _repeats_by_patient(v: Variable, witnesses: Witnesses) -> bool:
    # A few repeats are too few to judge by; a postcode or a bed repeats far more.
    is_contact = names.names_a_contact(v.name)
    is_nearly_unique = len(v.distinct) > v.filled / 2 and not is_contact
    if is_a_patient(v) or (is_nearly_unique and is_numbered(v)):
        return True
    columns = witnesses.columns(v)
    if likeness.count_constant(v.codes, columns) or likeness.alike(v.codes, columns) >= 2:
        return True
    if is_contact or False in witnesses.kept(v.codes, v).values():
        return False
    is_name = labels.heading(v.name) == "subject" or (bool(v.categories) and looks_like_names(v))
    return is_name and likeness.resemble(v.codes, columns)


def _judge_text(v: Variable, witnesses: Witnesses) -> Verdict:
    heading, read, count = labels.heading(v.name), labels.Labels(v), len(v.distinct)
    is_named = _holds_names(read, heading, count)
    if not is_named and (count < 3 or read.share("ordinary") >= (0.5 if count < MANY else 0.3)):
        return "category"
    kept, columns = witnesses.kept(v.codes, v), witnesses.columns(v)
    is_shared = False in kept.values() or heading == "bystander"
    if not is_shared and len(kept) >= (1 if is_named or (count >= MANY and not heading) else 2):
        return "patient"
    if heading == "kind" and not is_named:
        return "category"
    if heading != "bystander" and _is_handed_out(v) and _sets_rows_apart(v, columns):
        return "patient"
    if is_shared:
        return "possible-name" if is_named else "category"
    if count < MANY:
        if is_named and (heading == "subject" or likeness.resemble(v.codes, columns)):
            return "patient" if heading == "subject" else "possible-patient"
        return "possible-name" if is_named else "category"
    if heading == "subject" or read.share("full-name") >= 0.5:
        return "patient"
    is_alike = (is_named or is_balanced(v.codes)) and likeness.resemble(v.codes, columns)
    return "possible-patient" if is_alike else "possible-name"


def is_balanced(codes: Ints) -> bool:
    """Patients have like numbers of rows, where a few categories or sites hold most."""
    counts = np.bincount(codes[codes >= 0])
    return bool(counts.max() <= 3 * np.median(counts))


def _holds_names(read: labels.Labels, heading: labels.Heading, count: int) -> bool:
    """Hospitals and counties are named after people, so under such a heading it takes more."""
    if heading == "kind":
        return read.share("full-name") >= 0.6
    if heading:
        return read.share("full-name", "name", "proper", "word") > 0.5 or bool(
            read.share("full-name")
        )
    names_found = read.share("full-name", "name")
    if read.share("full-name") >= 0.25 or (names_found >= 0.3 and names_found * count >= 2):
        return True
    return count >= 3 and read.share("full-name", "name", "proper") > 0.8


def _numbers_patients(v: Variable, witnesses: Witnesses) -> bool:
    """Whether numbers, or dates of birth, stand for patients."""
    count, heading = len(v.distinct), labels.heading(v.name)
    if count < MANY or (v.kind == "number" and (not v.is_whole or names.names_a_measure(v.name))):
        return False
    if v.kind == "number" and heading in ("", "subject") and _heads_series(v, witnesses):
        return True
    if v.kind == "number" and (heading == "subject" or _is_serial(v)):
        kept, columns = witnesses.kept(v.codes, v), witnesses.columns(v)
        if False not in kept.values() and v.counts.max() <= v.filled / 4:
            if heading == "subject" or (len(kept) >= 2 and not _are_copies(v, columns)):
                return True
            if not heading and v.distinct[0] == 1 and _is_regular(v):
                measured = [c for c in columns if not likeness.count_constant(v.codes, [c])]
                if count >= 10 and likeness.alike(v.codes, measured) >= max(2, len(columns) / 2):
                    return True
    return _is_handed_out(v) and heading != "kind" and _sets_rows_apart(v, witnesses.columns(v))


def _heads_series(v: Variable, witnesses: Witnesses) -> bool:
    """Numbers that were handed out, with any number of rows in which others stay the same."""
    if not 15 <= len(v.distinct) <= v.filled / 1.1 or not _is_unlike_a_baseline(v):
        return False
    if names.names_a_site(v.name) or labels.said(v.name) & (vocabulary.AGE | vocabulary.BIRTH):
        return False
    kept, columns = witnesses.kept(v.codes, v), witnesses.columns(v)
    constant = [c for c in columns if likeness.count_constant(v.codes, [c])]
    if False in kept.values() or len(constant) == len(columns):
        return False
    # What is worked out from a sorted column is constant too, but hardly changes between runs.
    if likeness.alike(v.codes, constant) < 2:
        return False
    # A site has its own size and region, but no age, sex or outcome, and no series of visits.
    is_one = kept or likeness.count_constant(v.codes, [witnesses.y])
    return bool(is_one or any(likeness.counts_visits(v.codes, c) for c in columns))


def _is_unlike_a_baseline(v: Variable) -> bool:
    """A measurement at baseline lies in runs too, but in no order, and patients share values."""
    count, steps = len(v.distinct), np.diff(v.values[v.codes >= 0])
    turns = np.sign(steps[steps != 0])
    collisions = count * np.log(2) / (2 * np.median(np.diff(v.distinct)))
    if len(turns) < count and (abs(turns.mean()) > 0.8 or collisions >= 7):
        return True
    # If these were measured, so many patients would share one that nothing stayed constant.
    return bool(collisions >= max(7, count / 6) and is_even(v.distinct))


def _sets_rows_apart(v: Variable, columns: Sequence[Ints]) -> bool:
    if _are_copies(v, columns):
        return False
    constant = likeness.count_constant(v.codes, columns)
    # Few patients share an age, so visits of one age are alike too.
    if constant < 2 and (v.kind != "number" or 1 < v.distinct[0] < 100):
        return False
    return likeness.alike(v.codes, columns) >= 2


def _are_copies(v: Variable, columns: Sequence[Ints]) -> bool:
    """If nothing varies, any finely measured column would seem to tell patients apart."""
    return not _is_run(v) and likeness.count_constant(v.codes, columns) == len(columns)


def _is_handed_out(v: Variable) -> bool:
    """Many values on a few rows each, which no measurement would give."""
    if not max(15, v.filled / 50) <= len(v.distinct) <= v.filled / 1.1:
        return False
    if v.counts.max() > v.filled / 5:
        return False
    if v.kind == "category":
        return is_numbered(v) or looks_like_names(v) or _is_regular(v)
    return v.kind == "date" or _is_serial(v)


def _is_serial(v: Variable) -> bool:
    is_large = v.distinct[0] >= 1000 or v.distinct[-1] >= 10_000
    return _is_run(v) or bool(is_large and is_even(v.distinct))


def _is_run(v: Variable) -> bool:
    return bool(np.mean(np.diff(v.distinct) == 1) > 0.9)


def _is_regular(v: Variable) -> bool:
    """Each value's rows lie together, or all have about as many rows."""
    runs = np.count_nonzero(np.diff(v.codes)) + 1
    even = v.counts.var() < 0.4 * (v.counts.mean() - 1)
    return bool(runs < 1.1 * len(v.distinct) or even)
