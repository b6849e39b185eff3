"""Odds ratios, in the table's own units."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from tests import simulate
from tests.runs import studied
from workup.report.blocks import Folded, Text
from workup.stats.imputation import pooled


def cautions(evidence):
    blocks = evidence.odds_ratios.blocks
    if isinstance(blocks[0], Folded):
        blocks = blocks[0].blocks
    return " ".join(block.text for block in blocks if isinstance(block, Text))


def test_odds_ratios_agree_with_statsmodels_in_the_tables_own_units():
    table = simulate.patients(500)[["age", "sex", "smoker", "outcome"]].assign(
        dose=np.arange(500) % 7
    )
    ratios = studied(table).odds_ratios.frame.set_index("contrast")
    terms = {
        "for each 10 more": table.age / 10,
        "male against female": table.sex == "male",
        "current against never": table.smoker == "current",
        "former against never": table.smoker == "former",
        "for each 1 more": table.dose,
    }
    design = sm.add_constant(pd.DataFrame(terms).astype(float))
    fit = sm.Logit(table.outcome == "Yes", design).fit(disp=0)
    theirs = np.exp(np.column_stack([fit.params, fit.conf_int()]))[1:]
    np.testing.assert_allclose(
        ratios.loc[list(terms), ["unpenalised", "low", "high"]], theirs, 1e-5
    )
    np.testing.assert_allclose(ratios.penalised, ratios.unpenalised, rtol=0.2)


def test_odds_ratios_own_up_to_separation_width_and_repeated_patients():
    table = simulate.patients()
    rare = np.where((table.outcome == "Yes") & (table.index < 25), "present", "absent")
    separated = studied(table.assign(sign=rare))
    ratios = separated.odds_ratios.frame
    assert ratios.unpenalised.isna().tolist() == (ratios.predictor == "sign").tolist()
    assert "Separation" in cautions(separated)

    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 80))).add_prefix("gene")
    wide = studied(genes.assign(outcome=table.outcome[:60]))
    assert wide.odds_ratios.frame.low.isna().all()
    assert "no unpenalised refit" in cautions(wide)

    once, thrice = (studied(pd.concat([table] * k), group="patient").odds_ratios for k in (1, 3))
    widths = [np.log(each.frame.high / each.frame.low).median() for each in (once, thrice)]
    assert widths[1] == pytest.approx(widths[0], rel=0.15)


def test_a_step_is_one_that_occurs_in_the_data():
    rng = np.random.default_rng(0)
    fever = (36.4 + rng.exponential(0.6, 600)).round(1)
    crp = rng.lognormal(1, 1, 600).round(1) + 0.1
    case = rng.logistic(size=600) < 1.2 * (fever - 37) + 0.3 * np.log(crp)
    table = pd.DataFrame({"temperature": fever, "crp": crp, "outcome": case.astype(int)})
    ratios = studied(table).odds_ratios.frame.set_index("predictor")
    assert ratios.contrast.crp == "for each doubling"
    high, low = map(float, ratios.contrast.temperature.split(" against "))
    assert (low, high) == pytest.approx(np.quantile(fever, [0.25, 0.75]), abs=0.06)
    assert ratios.low.temperature < np.exp(1.2 * (high - low)) < ratios.high.temperature


def test_a_category_that_nests_in_another_has_one_direction():
    rng = np.random.default_rng(0)
    ward = rng.choice(["burns", "cardiac", "medical", "stroke"], 2000, p=[0.2, 0.2, 0.4, 0.2])
    log_odds = pd.Series(ward).map({"burns": 1.5, "cardiac": 0.3, "medical": 0, "stroke": -0.5})
    table = pd.DataFrame(
        {
            "surgical": np.where(np.isin(ward, ["burns", "cardiac"]), "yes", "no"),
            "ward": ward,
            "age": rng.normal(60, 10, 2000).round(1),
            "outcome": (rng.logistic(size=2000) < log_odds).astype(int),
        }
    )
    ratios = studied(table).odds_ratios.frame
    wards = ratios[ratios.predictor == "ward"]
    np.testing.assert_allclose(wards.penalised, wards.unpenalised, rtol=0.1)
    assert wards.contrast.str.contains("moves surgical too").tolist() == [True, True, False]
    nested = ratios[ratios.predictor == "surgical"].iloc[0]
    assert np.isnan([nested.penalised, nested.unpenalised]).all()
    assert "follows from" in nested.remark


def test_there_is_a_reason_in_place_of_an_empty_table():
    rng = np.random.default_rng(0)
    genes = pd.DataFrame(rng.normal(size=(60, 40))).add_prefix("gene")
    found = studied(genes.assign(outcome=np.resize(["a", "b", "c"], 60)))
    [reason] = found.odds_ratios.blocks
    assert "there are no odds ratios" in reason.text


def test_imputation_mends_the_bias_of_complete_cases():
    """Whether one number was measured depends on the outcome and on another number."""
    found = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        a, b = rng.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], 1500).T * 2
        case = rng.logistic(size=1500) < 0.4 * a + 0.3 * b
        b[rng.random(1500) < np.where(case & (a > 0), 0.7, 0.1)] = np.nan
        table = pd.DataFrame({"a": a, "b": b, "outcome": case.astype(int)})
        ratios = studied(table, predictors="a,b").odds_ratios.frame
        found.append(np.log(ratios[["unpenalised", "low", "high", "complete"]]))
    (pooled, low, high, complete), truth = np.transpose(found, (2, 0, 1)), [0.4, 0.3]
    np.testing.assert_allclose(pooled.mean(axis=0), truth, atol=0.055)  # Three standard errors.
    assert ((low < truth) & (truth < high)).sum() >= 11
    assert complete[:, 0].mean() < 0.28


def test_rubins_rules_agree_with_rs_mice():
    """`mice::pool.scalar(c(1.1, 0.9, 1.3, 1), c(0.04, 0.05, 0.03, 0.04), n, k = 1)`."""
    values, variances = np.array([[1.1, 0.9, 1.3, 1]]).T, np.array([[0.04, 0.05, 0.03, 0.04]]).T
    for freedom, reach in ((np.inf, 0.596474), (30, 0.654551)):
        np.testing.assert_allclose(
            pooled(values, variances, freedom)[:, 0] - 1.075, [0, -reach, reach], atol=1e-5
        )
