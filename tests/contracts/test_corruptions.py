"""What every corruption promises, tested by its being in the catalogue."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from tests import simulate
from workup.core.errors import OptionError
from workup.corruptions import KINDS, ColumnCorruption
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.number.outcome import Continuous

# Those of other outcomes are tested with their kinds.
KINDS = {k: c for k, c in KINDS.items() if not c.changes_outcome or c in Classes.corruptions}
pytestmark = [
    pytest.mark.parametrize("template", KINDS.values(), ids=KINDS),
    pytest.mark.filterwarnings("error"),
]
COHORT = simulate.cohort(400)


def damage(template, level, rows=COHORT, train=COHORT, seed=0, **fields):
    return replace(template, level=level, **fields)(rows, train, np.random.default_rng(seed))


def changed(after, before=COHORT):
    cells = ~np.isclose(after.x, before.x, rtol=0, atol=0, equal_nan=True)
    return np.column_stack([cells, after.y != before.y])


def test_level_zero_changes_nothing(template):
    assert damage(template, 0) is COHORT


@pytest.mark.parametrize("classes", [2, 3])
def test_damage_is_seeded_valid_and_leaves_its_input_alone(template, classes):
    rows = simulate.cohort(120, classes)
    after = damage(template, 0.3, rows, rows)
    assert changed(after, rows).any()
    assert not changed(rows, simulate.cohort(120, classes)).any()
    assert not changed(after, damage(pickle.loads(pickle.dumps(template)), 0.3, rows, rows)).any()
    assert after.schema is rows.schema
    assert after.groups is rows.groups
    assert set(after.x[~np.isnan(after.x[:, 4]), 4]) <= {0, 1, 2}
    assert template in Continuous.corruptions or set(after.y) <= set(range(classes))


def test_either_the_outcome_or_the_predictors_change(template):
    touched = changed(damage(template, 0.5)).any(axis=0)
    assert touched[-1] == template.changes_outcome
    assert touched[:-1].any() != template.changes_outcome


def test_a_higher_level_adds_to_a_lower(template):
    low, high = changed(damage(template, 0.2)), changed(damage(template, 0.6))
    assert not (low & ~high).any()


@pytest.mark.parametrize("name", ["b", "kind"])
def test_one_named_column_is_damaged_be_it_number_or_category(template, name):
    if template.changes_outcome:
        with pytest.raises(OptionError, match="changes the outcome"):
            damage(template, 0.5, columns=(name,))
        return
    level = 4 if template.kind == "rounding" else 0.5
    touched = changed(damage(template, level, columns=(name,))).any(axis=0)
    assert np.flatnonzero(touched).tolist() == [COHORT.schema.index(name)]


def test_other_held_out_patients_cannot_move_the_damage_to_one(template):
    train, test = COHORT.take(np.arange(300)), COHORT.take(np.arange(300, 400))
    x = test.x.copy()
    x[20:, :4] *= 1000
    one, other = (damage(template, 0.5, rows, train).x for rows in (test, replace(test, x=x)))
    np.testing.assert_array_equal(one[:20], other[:20])


def test_both_sides_lose_the_same_columns(template):
    train, test = COHORT.take(np.arange(300)), COHORT.take(np.arange(300, 400))
    one, other = (
        changed(damage(template, 0.4, rows, train, seed), rows).any(axis=0)
        for seed, rows in enumerate((train, test))
    )
    assert (one == other).all()
    assert not isinstance(template, ColumnCorruption) or one.sum() == 2


def test_empty_and_constant_columns_and_single_rows_pass(template):
    x = COHORT.x.copy()
    x[:, [1, 4]], x[:, 2] = np.nan, 7.0
    train = replace(COHORT, x=x)
    for rows in (train, COHORT.take(np.arange(1)), COHORT.take(np.arange(0))):
        after = damage(template, 1, rows, train)
        assert after.x.shape == rows.x.shape
        assert not np.isinf(after.x).any()


@pytest.mark.parametrize("level", [np.nan, np.inf, "much", None])
def test_an_impossible_level_is_refused(template, level):
    with pytest.raises(OptionError, match=f"{template.kind} cannot have level"):
        replace(template, level=level)


def test_every_usual_level_has_words(template):
    assert all(replace(template, level=x).words(COHORT.schema) for x in template.levels)
    assert list(template.levels) == sorted(set(template.levels))
