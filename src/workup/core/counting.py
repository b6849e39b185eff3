"""Counts of patients, where a patient may have several rows."""

import numpy as np

from workup.core.arrays import Ints


def patients_by_code(codes: Ints, patient: Ints, count: int) -> Ints:
    """How many patients hold each of `count` codes; one whose rows differ counts in each.

    A negative code is a gap. `patient` counts from 0 and skips none.
    """
    if (patients := int(patient.max(initial=-1)) + 1) < len(patient):
        codes = np.unique(codes * patients + patient) // patients
    return np.bincount(codes[codes >= 0], minlength=count)
