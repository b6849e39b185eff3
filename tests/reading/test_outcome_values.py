"""Which values of an outcome are classes, and which say that there is none."""

import numpy as np
import pytest

from tests.reading.helpers import codes, outcomes, read
from tests.simulate import patients
from workup.core.errors import OptionError
from workup.core.options.reading import ReadOptions
from workup.dataset import prepare

TABLE = patients()


def holding(classes, value, rows):
    """`value` in the first rows, and `classes` in the others."""
    cells = np.random.default_rng(0).choice(np.array(classes, dtype=object), len(TABLE))
    cells[:rows] = value
    return TABLE.assign(outcome=cells)


@pytest.mark.parametrize(
    ("classes", "value", "rows"),
    [
        (("CR", "PR"), "NR", 130),
        (("CR", "PR"), "NR", 10),
        (("CR", "PR"), "ND", 130),
        (("accepted", "deferred"), "refused", 100),
        (("accepted",), "refused", 20),
        (("R",), "NR", 20),
        (("retained",), "Lost to follow-up", 40),
        ((6, 7, 8), 9, 30),
        ((1, 2, 3, 4, 5, 6), 7, 30),
        ((1, 0), -1, 30),
    ],
)
def test_a_class_is_not_dropped(classes, value, rows):
    reading = read(table := holding(classes, value, rows), positive=classes[0])
    assert reading.flow == {"read": 300}
    np.testing.assert_array_equal(reading.cohort.y, table.outcome == classes[0])
    np.testing.assert_array_equal(outcomes(reading, table), reading.cohort.y)


@pytest.mark.parametrize(
    ("classes", "value"),
    [
        *(((1, 2), code) for code in (7, 8, 9, 97, -1, -9)),
        ((1, 0, 2, 3, 4, 5, 6), 9),
        (("cured", "failed", "died"), "Not evaluated"),
        (("alive", "dead"), "NR"),
        (("Sí", "No"), "No sabe"),
        (("Yes", "No"), "[Not Available]"),
        (("Yes", "No"), "NA"),
    ],
)
def test_what_is_dropped_is_named(classes, value):
    reading = read(table := holding(classes, value, 30), positive=classes[0])
    assert reading.flow["no outcome"] == 30
    assert f"'{value}' (30 rows)" in codes(reading)["not-an-outcome"].message
    np.testing.assert_array_equal(outcomes(reading, table) < 0, table.index < 30)


def test_a_value_that_few_share_is_dropped_but_not_named():
    table = holding((1, 2, 3, 4, 5), 7, 24)
    table.loc[:3, "outcome"] = 9
    reading = read(table, positive=1)
    assert reading.flow["no outcome"] == 24
    assert "'7' (20 rows)." in codes(reading)["not-an-outcome"].message
    assert "'9'" not in str(reading.summary())


def test_a_large_doubtful_class_beside_yes_and_no_is_asked_about():
    table = holding(("positive", "negative"), "ND", 100)
    with pytest.raises(OptionError, match="'ND' is an outcome or the lack of one"):
        read(table, positive="positive")
    lenient = prepare(table, ReadOptions(target="outcome"), need_positive=False)
    assert "outcome-unclear" in codes(lenient)
    assert len(read(table, missing="outcome=ND").cohort) == 200
    assert len(read(table, keep="outcome").cohort) == 300


@pytest.mark.parametrize("value", [9, "refused"])
def test_the_user_can_make_a_class_of_it(value):
    table = holding((1, 2), value, 30)
    assert read(table, positive=value).cohort.y.sum() == 30
    assert len(read(table, keep="outcome").cohort.schema.outcome.labels) == 3


def test_codes_are_no_negatives_in_an_external_table():
    reading = read(holding((1, 2, 3, 4), 5, 30), positive=1)
    external = TABLE[:5].assign(outcome=[1, 2, 9, 99, "Don't know"])
    assert outcomes(reading, external).tolist() == [1, 0, -1, -1, -1]


def test_zeros_tell_classes_apart():
    reading = read(holding(("0117", "345"), "117", 100), positive="0117")
    assert reading.cohort.schema.outcome.labels == ("117 or 345", "0117")
