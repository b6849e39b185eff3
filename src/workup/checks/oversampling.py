"""Tables that were oversampled before they were read, and the rows that were added."""

from collections.abc import Sequence

import numpy as np

from workup.checks import copies, interpolation
from workup.checks.notices import Notices
from workup.core.arrays import Ints
from workup.core.errors import DataError
from workup.core.findings import Finding
from workup.core.words import counted
from workup.reading.variables import Variable

_CURE = (
    "Start from the table as it was collected. Oversampling is safe only within each training "
    "fold, where workup can do it."
)


def leave_out(predictors: Sequence[Variable], y: Ints, patient: Ints, notices: Notices) -> bool:
    """Whether rows were added. If they cannot be told from the real ones, the table is refused."""
    how = "lie on straight lines between others, as SMOTE makes them"
    try:
        added = interpolation.added_rows(predictors, y, patient)
        if not added.any():
            how = "of one class are copies of others, as random oversampling makes them"
            added = copies.added_rows(predictors, y)
    except copies.InseparableError:
        raise DataError(
            f"The table is already oversampled: many rows {how}. They cannot be told from the real "
            "rows, and with them every score would be too good.",
            _CURE,
        ) from None
    if not added.any():
        return False
    message = (
        f"The table was oversampled: {counted(int(np.count_nonzero(added)), 'row')} {how}. They "
        "were left out, since with them every score would be too good."
    )
    notices.others.append(Finding("oversampled", (), message, _CURE))
    notices.left_out["oversampled"] = added
    return True
