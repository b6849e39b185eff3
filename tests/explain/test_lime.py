import numpy as np
import pytest
from scipy.special import expit

from tests import simulate
from workup.core.schema import Column, Schema
from workup.explain.agreement import agreement
from workup.explain.background import summarise
from workup.explain.lime import condition, lime
from workup.outcomes.classes.outcome import Classes

COHORT = simulate.cohort(2000, gaps=0)
BACKGROUND = summarise(COHORT).rows


def two(risk):
    return np.column_stack([1 - risk, risk])


def smooth(x):
    return two(expit(np.nan_to_num(x[:, :3], nan=2) @ [1.5, -0.7, 0.3] + (x[:, 4] == 2)))


def test_it_matches_the_lime_package():
    tabular = pytest.importorskip("lime.lime_tabular")
    patient = np.array([1.2, -0.3, 0.3, -2, 2])

    def stepped(x):  # Within a quartile, lime draws from a normal curve and we from the data.
        quartile = (
            x[:, :4] > np.quantile(COHORT.x[:, :4], [0.25, 0.5, 0.75], axis=0)[:, None]
        ).sum(0)
        return smooth(np.column_stack([quartile - 1.5, x[:, 4]]))

    explainer = tabular.LimeTabularExplainer(COHORT.x, categorical_features=[4], random_state=0)
    theirs = explainer.explain_instance(patient, stepped, num_samples=20_000)
    ours = lime(stepped, COHORT.schema, patient, BACKGROUND, samples=20_000)
    assert ours.values[:, 1] == pytest.approx(
        [v for _, v in sorted(theirs.local_exp[1])], abs=0.015
    )
    assert ours.intercept[1] == pytest.approx(theirs.intercept[1], abs=0.015)
    assert ours.fit[1] == pytest.approx(theirs.score, abs=0.03)


def test_a_risk_made_of_the_conditions_is_fitted_perfectly():
    found = lime(lambda x: two(0.1 + 0.5 * (x[:, 4] == 1)), COHORT.schema, np.ones(5), BACKGROUND)
    assert found.values[:, 1] == pytest.approx([0, 0, 0, 0, 0.5], abs=1e-3)
    assert found.fit == pytest.approx(1, abs=1e-4)
    assert found.conditions[4] == "kind = y"


def test_a_gap_that_the_background_lacks_is_explained_and_the_answer_repeats():
    patient = np.array([np.nan, 0, 0, 0, np.nan])
    first, second = (lime(smooth, COHORT.schema, patient, BACKGROUND) for _ in range(2))
    np.testing.assert_array_equal(first.values, second.values)
    assert first.conditions[0] == "a not measured"
    assert first.values[0, 1] > 0.3


def test_a_constant_risk_has_no_quality_of_fit():
    found = lime(lambda x: two(np.full(len(x), 0.3)), COHORT.schema, np.ones(5), BACKGROUND)
    assert np.isnan(found.fit).all()
    assert found.values == pytest.approx(0)


def test_the_fit_is_not_flattered_by_many_columns():
    rng = np.random.default_rng(0)
    schema = Schema(
        tuple(Column(f"g{j}", decimals=2) for j in range(200)), Classes("y", ("no", "yes"))
    )
    x = rng.normal(size=(21, 200))
    assert lime(lambda z: two(rng.random(len(z))), schema, x[0], x[1:], samples=800).fit[1] < 0.1


@pytest.mark.parametrize(
    ("value", "words", "count"),
    [
        (170, "Glucose above 140", 20),
        (140, "Glucose above 120 and up to 140", 20),
        (12, "Glucose 100 or below", 21),
    ],
)
def test_conditions_read_in_the_columns_own_units(value, words, count):
    text, met = condition(Column("Glucose", decimals=0), value, np.arange(80.0, 161))
    assert (text, met.sum()) == (words, count)


@pytest.mark.parametrize("value", [0, 1])
def test_a_column_of_mostly_ones_still_has_two_sides(value):
    others = np.array([0.0] + [1] * 9)
    text, met = condition(Column("active", decimals=0), value, others)
    assert text == f"active = {value}"
    assert list(met) == list(others == value)


def test_agreement_counts_shared_leaders_and_their_directions():
    found = agreement(np.array([5.0, -4, 3, 0.2, 0.1]), np.array([5.0, 4, 0, 3, 0.1]))
    assert (found.leading, found.shared, found.same_direction) == (3, 2, 1)
    assert found.correlation == pytest.approx(0.1)
    assert np.isnan(agreement(np.zeros(3), np.arange(3.0)).correlation)
