"""A model of a REDCap export or a long table reads new patients in the same layout."""

import numpy as np
import pytest

from tests.reading.helpers import outcomes, read, score
from tests.reading.layouts import melted, people, study
from workup.predictor.patients import stream_patients


@pytest.mark.parametrize("layout", [study, melted])
def test_new_patients_are_read_as_in_training(layout, tmp_path, monkeypatch):
    monkeypatch.setattr("workup.reading.limits.BLOCK_CELLS", 1)
    layout(people(200)).to_csv(path := tmp_path / "patients.csv", index=False)
    reading = read(path)
    cohort = reading.cohort
    assert len(cohort.x) == 200
    assert {"age", "sbp"} <= set(cohort.schema.names) <= {"age", "sbp", "bmi"}
    blocks = stream_patients(path, cohort.schema, reading.profile)
    np.testing.assert_array_equal(np.vstack([block.x for block in blocks]), cohort.x)
    np.testing.assert_array_equal(score(reading, people(200)).x, cohort.x)
    np.testing.assert_array_equal(outcomes(reading, path), cohort.y)
