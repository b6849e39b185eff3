"""Rows whose identifier is blank: whose they are, if the table shows it."""

from collections.abc import Sequence

import numpy as np

from workup.checks import likeness
from workup.checks.notices import Notices
from workup.core.arrays import Bools, Ints
from workup.core.errors import DataError
from workup.core.findings import Finding
from workup.core.words import counted, listing

_FEW = 0.1
_CURE = "Give every row its patient's identifier, and a new one to a row that is nobody else's."


def filled_down(codes: Ints) -> Ints:
    """Each blank takes the identifier above it."""
    return codes[np.maximum.accumulate(np.where(codes < 0, 0, np.arange(len(codes))))]


def is_written_once(codes: Ints, columns: Sequence[Ints]) -> bool:
    """Whether an identifier stands on a patient's first row only, as merged cells leave it."""
    written = np.flatnonzero(codes >= 0)
    if len(written) < 5 or np.mean(np.diff(codes[written]) == 0) > _FEW:
        return False
    lengths = np.diff(written, append=len(codes))
    if lengths.max() == 1 or lengths.max() > max(20, 10 * np.median(lengths)):
        return False
    if written[0] == 0 and np.mean(lengths == max(np.median(lengths), 2)) > 0.8:
        return True
    blank = written[0] + np.flatnonzero(codes[written[0] :] < 0)
    return likeness.follow_on(blank, written[1:], columns)


def enclosed(codes: Ints) -> Ints:
    """A blank between two rows of one patient is that patient's, if patients' rows lie together."""
    written = codes[codes >= 0]
    if np.count_nonzero(np.diff(written)) >= 1.1 * len(np.unique(written)):
        return codes
    above, below = filled_down(codes), filled_down(codes[::-1])[::-1]
    return np.where(above == below, above, codes)


def settle(
    identifiers: dict[str, Ints], notices: Notices, *, is_given: bool, is_sure: bool
) -> None:
    """Deal with the rows that none of `identifiers` names.

    They are left out if they may well be another row's patient. `is_given` says that the user named
    the column, and `is_sure` that the user or its name did.
    """
    blank: Bools = np.all([codes < 0 for codes in identifiers.values()], axis=0)
    if not blank.any():
        return
    columns = tuple(identifiers)
    where = f"{listing(columns)} is blank in {counted(int(blank.sum()), 'row')}"
    repeated = max(map(_share_repeated, identifiers.values()))
    if not is_given and (repeated < _FEW or not is_sure):
        message = f"{where}. Nothing ties them to other rows, so each counts as a patient."
        notices.others.append(Finding("blank-identifiers", columns, message, _CURE))
    elif blank.mean() <= _FEW:
        message = f"{where}. They were left out, since they could be any patient's."
        notices.others.append(Finding("no-identifier", columns, message, _CURE))
        notices.left_out["no-identifier"] = blank
    else:
        raise DataError(f"{where}, and nothing shows whose rows those are.", _CURE)


def _share_repeated(codes: Ints) -> float:
    counts = np.bincount(codes[codes >= 0], minlength=1)
    return float(counts[counts > 1].sum() / max(counts.sum(), 1))
