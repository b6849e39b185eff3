"""Synthetic times, numbers and levels: what they keep, and what they hold back."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.duration.hazard_regression import PHReg

import workup
from tests import simulate
from tests.contracts.ordered_outcomes import numbers
from tests.outcomes.time import followed
from workup.core.errors import DataError, OptionError
from workup.core.options.reading import ReadOptions
from workup.dataset import prepare
from workup.report.sharing import refusal
from workup.studies.sharing import Audit
from workup.synthesis.audit import Halves
from workup.synthesis.augmenters import Added, Only
from workup.synthesis.catalogue import GENERATORS
from workup.synthesis.copula import Copula
from workup.synthesis.disclosure import suppress_rare_values
from workup.synthesis.fidelity import Fidelity
from workup.synthesis.release import Release

EFFECTS = np.array([0.8, 0.4, 0.0, 0.7])
"""Of three numbers and a yes or no: log hazard ratios, or differences."""
WHOLE = {name: generator for name, generator in GENERATORS.items() if name != "smote"}
TIMED = {"target": "status", "positive": "relapsed", "followup": "years"}


def known(kind, n, seed=0):
    rng, rows = np.random.default_rng(seed + 99), simulate.cohort(n, gaps=0, seed=seed)
    rows = rows.select("abcd")
    x = np.column_stack([rows.x[:, :3], rows.x[:, 3] > 0.3])
    if kind == "number":
        outcome, y = numbers(9).schema.outcome, x @ EFFECTS + rng.normal(size=n)
    else:
        outcome = followed.outcome(competing=kind == "competing")
        censoring = 0.005 if kind == "closing" else 0.1
        y = followed.ends(x @ EFFECTS, rng, censoring, 0.05 * (kind == "competing"))
        if kind == "closing":
            y[y[:, 0] > 5] = 5, 0
    return replace(rows, schema=replace(rows.schema, outcome=outcome), x=x, y=y)


def effects(rows):
    if rows.y.ndim == 1:
        return np.linalg.lstsq(np.column_stack([rows.x, np.ones(len(rows))]), rows.y)[0][:-1]
    return PHReg(rows.y[:, 0], rows.x, rows.y[:, 1] == 1).fit().params


def released(rows, generator="copula", seed=0):
    return Release(GENERATORS[generator])(rows, np.random.default_rng(seed))


@pytest.mark.parametrize("generator", ["copula", "cart"])
@pytest.mark.parametrize("kind", ["time", "competing", "closing", "number"])
def test_hazard_ratios_and_coefficients_are_the_true_ones(kind, generator):
    found = [effects(released(known(kind, 1500, seed), generator, seed)) for seed in range(3)]
    assert np.mean(found, axis=0) == pytest.approx(EFFECTS, abs=0.12)


def test_a_u_shape_survives():
    rows = known("number", 1000)
    made = released(replace(rows, y=rows.x[:, 0] ** 2 + 0.3 * rows.x[:, 1]))
    assert np.corrcoef(made.x[:, 0] ** 2, made.y)[0, 1] > 0.6


@pytest.mark.parametrize("generator", WHOLE)
@pytest.mark.parametrize("kind", ["time", "competing", "closing"])
def test_each_way_of_ending_keeps_its_kaplan_meier_curve(kind, generator):
    real = known(kind, 800)
    made, times = released(real, generator), np.array([0.1, 0.5, 1, 2, 4, 4.99, 8])
    for state in np.unique(real.y[:, 1]):
        curves = (
            stats.ecdf(stats.CensoredData.right_censored(y[:, 0], y[:, 1] != state)).sf
            for y in (real.y, made.y)
        )
        first, second = (curve.evaluate(times) for curve in curves)
        # The pooled copula leaves the size of each band to chance.
        assert second == pytest.approx(first, abs=0.06 if "pooled" in generator else 0.015)
    assert set(made.y[:, 1]) == set(real.y[:, 1])
    assert real.y[:, 0].min() < made.y[:, 0].min() < made.y[:, 0].max() <= real.y[:, 0].max()
    if kind == "closing":
        assert np.mean(made.y[:, 0] == 5) == pytest.approx(np.mean(real.y[:, 0] == 5), abs=0.03)


@pytest.mark.parametrize("generator", WHOLE)
def test_a_skewed_number_keeps_its_distribution_and_its_heap(generator):
    real = known("number", 800)
    real = replace(real, y=np.maximum(np.exp(real.y) - 0.5, 0))
    made = released(real, generator)
    distance = stats.ks_2samp(real.y, made.y).statistic
    assert distance < (0.05 if "pooled" in generator else 0.02)
    assert Fidelity.between(real, made).outcome == pytest.approx(distance)
    assert np.mean(made.y == 0) == pytest.approx(np.mean(real.y == 0), abs=0.03)


@pytest.mark.parametrize("generator", WHOLE)
@pytest.mark.parametrize("kind", ["competing", "number"])
def test_no_patients_own_or_extreme_value_is_released(kind, generator):
    real = known(kind, 120)
    real = replace(real.take(np.repeat(np.arange(120), 2)), groups=np.arange(240) // 2)
    amounts = real.y.reshape(240, -1)[:, 0]
    amounts[:2] = 500
    made = Release(GENERATORS[generator], 3000)(real, np.random.default_rng(0))
    values, ordered = made.y.reshape(3000, -1)[:, 0], np.unique(amounts)
    assert not np.isin(values, ordered).any()
    assert ordered[4] <= values.min() < values.max() <= ordered[-5]


def test_a_generator_cannot_tell_on_which_day_a_patient_died():
    """Three neighbours' times move, and their mean stays."""
    real = known("time", 300)
    deaths = np.flatnonzero(real.y[:, 1] == 1)
    first, second, third = deaths[np.argsort(real.y[deaths, 0])][5:8]
    y, step = real.y.copy(), (real.y[third, 0] - real.y[second, 0]) / 2
    y[second, 0] += step
    y[third, 0] -= step / 2
    y[first, 0] -= step / 2
    safe = (suppress_rare_values(r, np.random.default_rng(0)) for r in (real, replace(real, y=y)))
    np.testing.assert_allclose(*(np.sort(rows.y[:, 0]) for rows in safe))


def test_the_audit_catches_real_outcomes_beside_made_up_predictors():
    halves = Halves.of(known("time", 600), seed=0)
    made = halves.made(Release(Copula()))
    honest, copied = (halves.privacy(rows) for rows in (made, replace(made, y=halves.train.y)))
    assert (honest.exact.members, copied.exact.members, copied.exact.strangers) == (0, 1, 0)
    assert Audit(halves, Copula(), honest).passes
    assert not (audited := Audit(halves, Copula(), copied)).passes
    assert "exact outcome of 100%" in refusal(audited).message


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("generator", WHOLE.values(), ids=WHOLE)
@pytest.mark.parametrize("kind", ["competing", "closing", "number"])
@pytest.mark.parametrize("n", [8, 70])
def test_few_rows_give_possible_outcomes_and_stay_untouched(n, kind, generator):
    train = known(kind, n)
    for augmenter, rows in ((Only(generator), n), (Added(generator, 0.5), n + n // 2)):
        made = augmenter(train, np.random.default_rng(0))
        assert (made.schema, made.y.shape) == (train.schema, (rows, *train.y.shape[1:]))
        assert (train.y.min(axis=0) <= made.y).all()
        assert (made.y <= train.y.max(axis=0)).all()
    np.testing.assert_array_equal(train.y, known(kind, n).y)


def dated():
    """With a column for the date of each event, and one for the last contact."""
    table = followed.table(competing=True)
    start = pd.Timestamp("2011-03-01") + pd.to_timedelta(np.arange(400) * 37 % 900, unit="D")
    end = start + pd.to_timedelta((table.pop("years") * 365).round(), unit="D")
    relapse = end.where(table.status == "relapsed")
    last = end + pd.to_timedelta(200 * relapse.notna(), unit="D")
    return table.assign(entered=start, relapsed_on=relapse, last_seen=last)


def merged():
    table = followed.table(competing=True)
    other = table.status.map({"alive": "lost to follow-up", "relapsed": "spread", "died": "died"})
    return table.assign(status=table.status.where(table.index % 3 > 0, other))


def in_ages():
    table = followed.table()
    return table.assign(age_out=table.age + table.pop("years"))


def in_months():
    table = followed.table()
    return table.assign(fu=table.pop("years").round(2).astype(str) + " months")


def graded():
    table = simulate.patients(400)
    grade = np.digitize(table.glucose + table.age % 7 * 6, [115, 130, 150])
    grade[np.argsort(-grade)[:3]] = 4
    return table.assign(outcome=grade)


def stays():
    table = simulate.patients(400)
    days = np.random.default_rng(0).poisson(np.exp(table.age / 30)) + 1
    return table.assign(outcome=days, planned=np.random.default_rng(1).binomial(days, 0.6))


TABLES = {
    "a time": (followed.table, TIMED | {"horizon": 5}),
    "found by itself": (followed.table, {"target": "status", "positive": "relapsed"}),
    "merged values": (
        merged,
        TIMED | {"positive": ["relapsed", "spread"], "competing": "died", "horizon": 5},
    ),
    "dates": (
        dated,
        TIMED
        | {"followup": "entered,relapsed_on,last_seen", "competing": "died", "horizon": "5 years"},
    ),
    "units in the cells": (in_months, TIMED | {"followup": "fu", "horizon": "26 weeks"}),
    "ages": (in_ages, TIMED | {"followup": "age,age_out", "horizon": 5}),
    "a number": (stays, {"target": "outcome", "keep": "planned"}),
    "joined levels": (graded, {"target": "outcome", "outcome_kind": "ordered"}),
}


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize(("table", "options"), TABLES.values(), ids=TABLES)
def test_the_same_options_read_the_synthetic_table(table, options, suffix, tmp_path):
    path = tmp_path / f"made{suffix}"
    made = workup.synthesize(table(), out=path, **options)
    assert list(made.table) == [name for name in table() if name != "patient"]
    assert "Left out: patient (identifier)." in made.notes
    real, again = (prepare(source, ReadOptions(**options)).cohort for source in (table(), path))
    assert again.schema.outcome.summary()["kind"] == real.schema.outcome.summary()["kind"]
    assert (len(again), again.schema.names) == (len(real), real.schema.names)
    for first, second in zip(*(np.atleast_2d(rows.y.T) for rows in (real, again)), strict=True):
        assert stats.ks_2samp(first, second).statistic < 0.04


def test_dates_are_whole_days_in_their_own_columns_and_no_patients():
    real = dated()
    made = workup.synthesize(real, **TABLES["dates"][1]).table
    assert set(map(str, made.entered)) == {"2000-01-01"}
    assert made.relapsed_on.notna().equals(made.status == "relapsed")
    assert (made.last_seen > made.entered).all()


def test_a_number_keeps_its_rounding_and_its_rule_with_a_predictor():
    made = workup.synthesize(stays(), rows=3000, **TABLES["a number"][1])
    assert made.table.outcome.dtype == "Int64"
    assert (made.table.planned <= made.table.outcome).all()
    assert "exact outcome" in repr(made)


def test_times_keep_their_rounding_and_nobody_need_be_censored():
    made = workup.synthesize(
        followed.table()
        .query("status == 'relapsed'")
        .assign(status=lambda rows: np.where(rows.index % 3, "relapsed", "died")),
        competing="died",
        **TIMED,
    ).table
    assert made.years.equals(made.years.round(2))
    assert set(made.status) == {"relapsed", "died"}


def test_what_cannot_be_made_is_refused():
    table = followed.table()
    with pytest.raises(OptionError, match="smote needs an outcome of classes"):
        workup.synthesize(table, generator="smote", **TIMED)
    table.loc[:2, "status"] = "died"
    with pytest.raises(DataError, match="'died' for only 3 patients"):
        workup.synthesize(table, competing="died", **TIMED)
