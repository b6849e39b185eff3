"""A blank field is filled from the other predictors, and is no risk factor."""

from dataclasses import replace

import numpy as np
import pytest

from tests import simulate
from workup.core.cohort import Cohort
from workup.core.options.reading import ReadOptions
from workup.core.protocols import Job
from workup.core.schema import Column, Schema
from workup.dataset.preparing import prepare
from workup.models.encoding import Encoder
from workup.models.imputation import DRAWS, regressions
from workup.models.vote import Vote
from workup.outcomes.classes.catalogue import FAMILIES, VOTERS, by_name
from workup.outcomes.classes.outcome import Classes
from workup.predictor.codec import Reader, Writer

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
VOTE = Vote(tuple(map(by_name, VOTERS)), (1.0,) * len(VOTERS))
YES_NO, KINDS = (Column(n, "category", tuple(n)) for n in ("ny", "xyz"))


def cohort_of(x, y, *last):
    numbers = (Column(f"n{j}") for j in range(x.shape[1] - len(last)))
    schema = Schema((*numbers, *last), Classes("y", ("no", "yes")))
    return Cohort(schema, x, np.asarray(y, dtype=np.int64), np.arange(len(x)))


def related(n, width=5, seed=0):
    """Numbers that share one factor, a yes or no and a category. The outcome is rare."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(n, 1)) + rng.normal(size=(n, width))
    x = np.column_stack([z[:, :-3], np.exp(z[:, -3]), z[:, -2] > 1, np.digitize(z[:, -1], [-1, 1])])
    score = 1.2 * x[:, 0] + 3 * x[:, -2] + 2 * (x[:, -1] == 1) - 5
    return cohort_of(x, rng.logistic(size=n) < score, YES_NO, KINDS)


def blanked(x, columns):
    x = x.copy()
    x[:, columns] = np.nan
    return x


def with_gaps(cohort, share):
    gaps = np.random.default_rng(1).random(cohort.x.shape) < share
    return replace(cohort, x=np.where(gaps, np.nan, cohort.x))


def fit(learner, cohort):
    return learner.fit_many([Job(cohort, 0)])[0]


def test_several_gaps_take_the_conditional_mean_of_a_normal_distribution():
    covariance = 0.7 ** np.abs(np.subtract.outer(*[np.arange(5)] * 2))
    x = np.random.default_rng(0).multivariate_normal(np.zeros(5), covariance, 3000)
    encoder = Encoder.fit(cohort_of(x, np.arange(3000) % 2))
    filled = encoder(blanked(x, [1, 2])) * encoder.scale + encoder.centre
    seen = [0, 3, 4]
    truth = x[:, seen] @ np.linalg.solve(covariance[np.ix_(seen, seen)], covariance[seen, 1:3])
    assert np.abs(filled[:, 1:3] - truth).mean() < 0.03


def test_a_regression_is_least_squares_on_the_measured_rows():
    z = np.random.default_rng(0).normal(size=(4000, 2)) @ [[1, 0.6], [0, 0.8]]
    z[z[:, 0] > 0.5, 1] = np.nan
    constant, weights, residual = regressions(z, np.array([[1], [0]]), np.arange(2), 1)
    assert [constant[1], weights[1, 0], residual[1]] == pytest.approx([0, 0.6, 0.64], abs=0.04)


def test_the_outcome_has_no_part_in_the_filling():
    rows = with_gaps(related(200), 0.2)
    assert Encoder.fit(rows).content == Encoder.fit(replace(rows, y=rows.y[::-1])).content


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize("learner", [by_name("lr"), by_name("spline"), VOTE], ids=lambda m: m.name)
def test_blanking_any_field_leaves_the_mean_risk(learner, gaps):
    model, new = fit(learner, with_gaps(related(1500), gaps)), related(3000, seed=1).x
    before = model.predict(new)[:, 1].mean()
    for column in range(5):
        assert model.predict(blanked(new, column))[:, 1].mean() == pytest.approx(before, abs=0.02)


def measured_in_the_well(column):
    rng = np.random.default_rng(0)
    x = np.column_stack(
        [rng.normal(size=(600, 2)), rng.integers(0, 2, 600), rng.integers(0, 3, 600)]
    )
    y = rng.random(600) < 0.3
    x[y & (rng.random(600) < 0.7), column] = np.nan
    return cohort_of(x, y, YES_NO, KINDS)


@pytest.mark.parametrize("column", [0, 2, 3])
@pytest.mark.parametrize("name", FAMILIES)
def test_no_model_learns_who_was_measured(name, column):
    rows = measured_in_the_well(column)
    model, new = fit(by_name(name), rows), rows.x[~np.isnan(rows.x[:, column])][::-1].copy()
    new[:, :2] = np.random.default_rng(1).normal(size=(len(new), 2))
    assert (model.predict(blanked(new, column)) - model.predict(new))[:, 1].mean() < 0.05


def test_an_indicator_is_learned_when_it_is_asked_for():
    rows = measured_in_the_well(0)
    columns = (replace(rows.schema.columns[0], indicator=True), *rows.schema.columns[1:])
    rows = replace(rows, schema=replace(rows.schema, columns=columns))
    assert fit(VOTE, rows).predict(blanked(rows.x, 0))[:, 1].mean() > 0.85


@pytest.mark.parametrize("width", [6, 130])
def test_the_fillings_can_be_followed_by_hand(width):
    rows = with_gaps(related(300, width), 0.3)
    encoder = fit(by_name("lr"), rows).encoder
    plain, fillings = replace(encoder, imputer=None).filled(rows.x[:20]), encoder.fillings()
    by_hand = plain.z * encoder.scale + encoder.centre
    for terms, gaps in zip(by_hand, plain.gaps, strict=True):
        for term, constant, weights, low, high in fillings * encoder.passes:
            if gaps[term]:
                total = constant + sum(weight * terms[j] for j, weight in weights.items())
                terms[term] = min(max(total, low), high)
    assert by_hand == pytest.approx(encoder(rows.x[:20]) * encoder.scale + encoder.centre)


def test_a_draw_is_a_value_that_could_be_recorded():
    rows = with_gaps(related(300), 0.3)
    encoder = Encoder.fit(rows)
    drawn = encoder.filled(rows.x).drawn(rows.patient) * encoder.scale + encoder.centre
    assert drawn[:, -4:] == pytest.approx(drawn[:, -4:].round())
    assert drawn[:, -3:].sum(axis=1) == pytest.approx(1)


def test_a_drawn_level_is_encoded_as_a_measured_one_to_the_last_bit():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(size=300), rng.integers(0, 15, 300)])
    sites = Column("site", "category", tuple("abcdefghijklmno"))
    rows = with_gaps(cohort_of(x, np.arange(300) % 2, sites), 0.1)
    filled = Encoder.fit(rows).filled(rows.x)
    assert [len(np.unique(term)) for term in filled.drawn(rows.patient).T[1:]] == [2] * 15


def test_the_filled_shares_of_a_category_add_up_to_one():
    rows = with_gaps(related(300, 30), 0.3)
    encoder = fit(by_name("lr"), rows).encoder
    shares = (encoder(rows.x) * encoder.scale + encoder.centre)[:, -3:]
    assert shares.sum(axis=1) == pytest.approx(1)


def test_no_draw_repeats_a_value_that_few_patients_have():
    rows = with_gaps(related(300), 0.8)
    filled = Encoder.fit(rows).filled(rows.x)
    drawn, gaps = filled.drawn(rows.patient)[:, 0], filled.gaps[:, 0]
    assert not np.isin(drawn[gaps], np.sort(drawn[~gaps])[5:-5]).any()


def test_a_risk_does_not_depend_on_the_other_rows_or_on_saving(monkeypatch):
    rows = with_gaps(related(150), 0.3)
    model, write = fit(VOTE, rows), Writer()
    together = model.predict(rows.x)
    alone = np.vstack([model.predict(row[None]) for row in rows.x[:30]])
    assert alone == pytest.approx(together[:30], abs=1e-9)
    monkeypatch.setattr("workup.models.imputation._CELLS_AT_ONCE", 1)
    stored = write(model)
    assert Reader(write.files.get, ())(stored).predict(rows.x) == pytest.approx(together, abs=1e-9)


@pytest.mark.parametrize("name", ["rf", "et"])
def test_a_forest_deals_the_draws_to_its_trees_and_comes_near_the_mean_over_all(name):
    rows = with_gaps(related(400), 0.25)
    model = fit(by_name(name), rows)
    filled, forest = model.encoder.filled(rows.x), model.fitted
    dealt, whole = model.predict(rows.x)[:, 1], filled.average(model.of_encoded)[:, 1]
    assert np.abs(dealt - whole).mean() < 0.01
    assert dealt.mean() == pytest.approx(whole.mean(), abs=0.003)
    row = int(filled.gaps.sum(axis=1).argmax())
    draws = np.tile(filled.z[row], (DRAWS, 1))
    draws[:, filled.gaps[row]] = filled.imputer.draws(filled.z[[row]], filled.gaps[[row]]).T
    by_tree = forest.value[forest.leaves(draws), 0]
    assert dealt[row] == pytest.approx(np.mean([own[t % DRAWS] for t, own in enumerate(by_tree)]))


def test_a_wide_imputer_is_small_and_holds_no_value_of_a_patient():
    rows = related(62, 2000)
    encoder = Encoder.fit(rows)
    assert encoder.imputer.weights.shape[1] == 3
    for j, values in enumerate(encoder(rows.x).T[:50]):
        assert not np.isin(encoder.imputer.values[j], np.sort(values)[5:-5]).any()


@pytest.mark.parametrize("patients", [2, 5, 12])
def test_few_patients_and_empty_columns_are_filled(patients):
    rows = simulate.cohort(patients, gaps=0.3)
    rows = replace(rows, x=blanked(rows.x, [1, 4]))
    for cohort in (rows, rows.select("a"), rows.select(["kind"])):
        filled = Encoder.fit(cohort).filled(cohort.x * np.nan)
        assert np.isfinite(Encoder.fit(cohort).filled(cohort.x).drawn(cohort.patient)).all()
        assert np.isfinite([filled.z, filled.average(np.asarray)]).all()


def test_raw_rows_are_filled_with_levels_and_numbers_in_their_own_units():
    rows = related(500)
    x = Encoder.fit(rows).filled_raw(with_gaps(rows, 0.2).x, rows.schema)
    assert set(x[:, -2]) == {0, 1}
    assert set(x[:, -1]) == {0, 1, 2}
    assert np.median(x[:, 2]) == pytest.approx(1, abs=0.2)


def test_the_papers_keep_the_median_and_the_indicator():
    rows = simulate.cohort(1000, gaps=0.2)
    encoder = Encoder.fit(rows, scaled=False)
    assert encoder.gap.sum() == 5
    assert encoder(rows.x * np.nan)[0, :4] == pytest.approx(
        np.nanmedian(rows.x[:, :4], 0), abs=0.03
    )


def test_half_a_form_left_blank_does_not_make_the_healthy_ill(shared):
    rows = prepare(shared / "data/ckd.csv", ReadOptions(target="class", positive=("ckd",))).cohort
    model, healthy = fit(VOTE, rows), rows.x[(rows.y == 0) & ~np.isnan(rows.x).any(axis=1)]
    assert model.predict(blanked(healthy, np.arange(5, 18)))[:, 1].mean() < 0.15
