"""Shorthand for the tests of reading."""

import numpy as np

from workup.core.options.reading import ReadOptions
from workup.dataset import prepare
from workup.predictor.patients import read_patients


def read(source, **options):
    return prepare(source, ReadOptions(**{"target": "outcome"} | options))


def codes(reading):
    return {finding.code: finding for finding in reading.findings}


def column(reading, name):
    """A predictor's description and its values."""
    position = reading.cohort.schema.index(name)
    return reading.cohort.schema.columns[position], reading.cohort.x[:, position]


def score(reading, source):
    return read_patients(source, reading.cohort.schema, reading.profile)


def outcomes(reading, source):
    return reading.cohort.schema.outcome.encode(score(reading, source).written)


def assert_same(one, other):
    assert one.cohort.schema == other.cohort.schema
    for part in ("x", "y", "groups"):
        np.testing.assert_array_equal(getattr(one.cohort, part), getattr(other.cohort, part))
    assert [r.range for r in one.profile.rules] == [r.range for r in other.profile.rules]
