"""What holds for every generator of the catalogue, on ordinary and on awkward rows."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from imblearn.combine import SMOTETomek

from tests import simulate
from workup.core.cohort import Cohort
from workup.core.errors import ModelError
from workup.core.schema import Column, Schema
from workup.outcomes.classes.outcome import Classes
from workup.synthesis.augmenters import Only
from workup.synthesis.catalogue import AUGMENTERS, GENERATORS, augmenter_for

ALL = {
    **{name: augmenter for name, augmenter in AUGMENTERS.items() if callable(augmenter)},
    **{f"only {name}": Only(generator) for name, generator in GENERATORS.items()},
    "own": augmenter_for(SMOTETomek()),
}
every_augmenter = pytest.mark.parametrize("augmenter", ALL.values(), ids=ALL)


def uneven(classes=2):
    rows = simulate.cohort(200, classes)
    rows = rows.take((rows.y == 0) | (np.arange(200) % 3 == 0))
    x = rows.x.copy()
    x[:, 1], x[:, 2] = (x[:, 1] * 10).round(), x[:, 2].round(1)
    a, b, c, *rest = rows.schema.columns
    columns = (a, replace(b, decimals=0), replace(c, decimals=1), *rest)
    return replace(rows, x=x, schema=replace(rows.schema, columns=columns))


def table(x, y, kind="number"):
    levels = ("p", "q", "r") if kind == "category" else ()
    columns = tuple(Column(f"c{j}", kind, levels) for j in range(x.shape[1]))
    return Cohort(
        Schema(columns, Classes("y", ("no", "yes"))), x.astype(float), y, np.arange(len(y))
    )


def awkward():
    rng = np.random.default_rng(0)
    y = (np.arange(60) < 20).astype(int)
    plain = rng.normal(size=(60, 3))
    three = uneven(3)
    return {
        "five cases": table(plain, (np.arange(60) < 5).astype(int)),
        "two cases": table(plain, (np.arange(60) < 2).astype(int)),
        "one case": table(plain, (np.arange(60) < 1).astype(int)),
        "constant": table(np.column_stack([plain, np.full(60, 0.1)]), y),
        "empty column": table(np.column_stack([plain, np.full(60, np.nan)]), y),
        "empty for cases": table(np.column_stack([plain, np.where(y, np.nan, plain[:, 0])]), y),
        "one column": table(plain[:, :1], y),
        "wide": table(rng.normal(size=(18, 30)), y[14:32]),
        "categories": table(rng.integers(0, 3, (60, 4)), y, "category"),
        "three classes": three,
        "a class absent": three.take(three.y != 1),
    }


AWKWARD = awkward()


def assert_like(rows, train):
    assert rows.schema == train.schema
    assert rows.x.shape == (len(rows), train.x.shape[1]) == (len(rows.groups), train.x.shape[1])
    assert set(rows.y) <= set(train.y)
    for column, values, real in zip(train.schema.columns, rows.x.T, train.x.T, strict=True):
        assert np.isnan(real).any() or not np.isnan(values).any()
        values, real = values[~np.isnan(values)], real[~np.isnan(real)]
        if column.is_category:
            assert set(values) <= set(real)
        elif len(values):
            assert real.min() - 1e-9 <= values.min() <= values.max() <= real.max() + 1e-9
        if column.decimals is not None:
            assert np.array_equal(values, values.round(column.decimals))


@every_augmenter
def test_rows_keep_ranges_rounding_categories_and_gaps(augmenter):
    train = uneven()
    rows = augmenter(train, np.random.default_rng(0))
    assert_like(rows, train)
    assert np.isnan(rows.x).mean() == pytest.approx(np.isnan(train.x).mean(), abs=0.03)


@every_augmenter
def test_the_seed_alone_decides_and_the_training_rows_are_untouched(augmenter):
    train = uneven()
    first = augmenter(train, np.random.default_rng(1))
    second = pickle.loads(pickle.dumps(augmenter))(uneven(), np.random.default_rng(1))
    np.testing.assert_array_equal(first.x, second.x)
    np.testing.assert_array_equal(train.x, uneven().x)
    np.testing.assert_array_equal(train.y, uneven().y)


@every_augmenter
def test_a_copy_stays_in_its_patients_group(augmenter):
    train = uneven()
    rows = augmenter(train, np.random.default_rng(0))
    owner = {
        row.tobytes(): group for row, group in zip(train.x.round(6), train.groups, strict=True)
    }
    for row, group in zip(rows.x.round(6), rows.groups, strict=True):
        assert owner.get(row.tobytes(), group) == group
    # No group mixes outcomes, as it would if a new row took the number of an unrelated patient.
    assert np.array_equal(rows.strata[rows.patient], rows.y)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("case", AWKWARD)
@pytest.mark.parametrize("name", [name for name in ALL if name != "own"])
def test_awkward_tables_run_or_say_why_not(name, case):
    train, rng = AWKWARD[case], np.random.default_rng(0)
    if case == "one case" and ("smote" in name or name == "adasyn"):
        with pytest.raises(ModelError, match="two training rows"):
            ALL[name](train, rng)
    elif (name, case) == ("adasyn", "categories"):
        with pytest.raises(ModelError, match="a number"):
            ALL[name](train, rng)
    else:
        assert_like(ALL[name](train, rng), train)


@pytest.mark.parametrize("name", ["smote", "adasyn", "oversample", "undersample", "weights"])
@pytest.mark.parametrize("classes", [2, 3])
def test_rebalancing_evens_the_outcomes(name, classes):
    rows = ALL[name](uneven(classes), np.random.default_rng(0))
    totals = np.bincount(rows.y, rows.weights)
    assert totals.min() / totals.max() >= (0.8 if name == "adasyn" else 0.999)
