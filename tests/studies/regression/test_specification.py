"""Named interactions and unpenalised fits, against statsmodels on the table's own numbers."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.miscmodels.ordinal_model import OrderedModel

import workup
from tests import simulate
from tests.runs import analysed, planned
from workup.models.regression.basis import restricted_cubic

PRESPECIFIED = {"models": (), "unpenalised": True}


def patients(n=600):
    """Age counts for more in men. `crp` is skewed, so that any other model would log it."""
    table, rng = simulate.patients(n)[["age", "sex", "crp", "smoker"]], np.random.default_rng(1)
    male, years = table.sex == "male", (table.age - 62) / 20
    score = 0.3 * years + years * male + 0.1 * table.crp + 0.7 * (table.smoker == "current") - 1
    return table, score.to_numpy(), rng


def design(table):
    male = table.sex == "male"
    terms = {"age": table.age, "sex = male": male, "crp": table.crp}
    terms |= {f"smoker = {level}": table.smoker == level for level in ("current", "former")}
    return pd.DataFrame(terms | {"age × sex = male": table.age * male}).astype(float)


def logistic(table, score, rng):
    y = rng.logistic(size=len(score)) < score
    fit = sm.Logit(y, sm.add_constant(design(table))).fit(disp=0)
    return {"outcome": np.where(y, "Yes", "No")}, {}, fit


def linear(table, score, rng):
    y = (50 + 10 * (score + rng.normal(size=len(score)))).round(2)
    return {"outcome": y}, {}, sm.OLS(y, sm.add_constant(design(table))).fit()


def ordered(table, score, rng):
    y = np.digitize(score + rng.logistic(size=len(score)), [-1, 0, 1])
    fit = OrderedModel(y, design(table), distr="logit").fit(method="newton", disp=0)
    return {"outcome": y}, {"outcome_kind": "ordered"}, fit


def cox(table, score, rng):
    times, ends = rng.exponential(5 / np.exp(score)), rng.uniform(1, 15, len(score))
    years, died = np.ceil(10 * np.minimum(times, ends)) / 10, (times < ends).astype(int)
    fit = sm.PHReg(years, design(table), died, ties="efron").fit()
    return {"outcome": died, "years": years}, {"followup": "years", "horizon": 2}, fit


def coefficients(result):
    equation = result.regression.equation
    return pd.DataFrame(equation.coefficients.T, ["const", *equation.titles()])


@pytest.mark.parametrize("kind", [logistic, linear, ordered, cox])
def test_a_prespecified_model_and_its_effects_are_those_of_statsmodels(kind):
    table, score, rng = patients()
    columns, options, fit = kind(table, score, rng)
    result = analysed(table.assign(**columns), interaction="AGE: sex", **PRESPECIFIED, **options)
    names = fit.model.exog_names
    theirs, ours = pd.Series(np.asarray(fit.params), names), coefficients(result)[0]
    shared = [name for name in names if name in ours]
    assert len(shared) >= 6
    np.testing.assert_allclose(ours[shared], theirs[shared], atol=1e-5)
    assert ours["smoker = never"] == 0
    assert result.regression.is_saved
    assert np.isfinite(result.regression.nomogram.frame().points).all()

    effects = result.evidence.odds_ratios.frame.set_index("contrast")
    old = next(c for c in reversed(effects.index) if c.startswith("male against female, where"))
    product = "age × sex = male"
    for row, weights in {
        "for each 10 more, where sex is female": {"age": 10},
        "for each 10 more, where sex is male": {"age": 10, product: 10},
        "interaction: for each 10 more × sex, male against female": {product: 10},
        old: {"sex = male": 1, product: float(old.split()[-1])},
    }.items():
        test = fit.t_test(np.array([[weights.get(name, 0) for name in names]]))
        expected = np.array([*test.effect, *test.effect, *test.conf_int()[0]])
        found = effects.loc[row, ["penalised", "unpenalised", "low", "high"]].to_numpy(float)
        np.testing.assert_allclose(found if kind is linear else np.log(found), expected, atol=1e-3)


def test_the_mgus_model(shared):
    """Against R's `coxph`."""
    table = pd.read_csv(shared / "data/mgus.csv").dropna(subset="mspike")
    reading = {"target": "status", "followup": "months", "positive": "progressed", "horizon": 120}
    result = analysed(
        table, competing="died", predictors="age,sex,mspike", **reading, **PRESPECIFIED
    )
    theirs = [[0.01635, 0.06520], [-0.00503, 0.38890], [0.88408, -0.05926]]
    np.testing.assert_allclose(coefficients(result)[1:], theirs, atol=1e-4)
    risk = result.model.predict([{"age": 70, "sex": "M", "mspike": 1.5}]).risk[0]
    assert risk == pytest.approx(0.07752, abs=5e-4)


def test_the_rotterdam_model(shared):
    table = pd.read_csv(shared / "data/breast_rotterdam.csv")
    nodes = table.nodes.clip(upper=19).to_numpy(float)
    table = table[["grade", "years", "rfs"]].assign(
        medium=(table["size"] == "20-50") * 1,
        large=(table["size"] == ">50") * 1,
        nodes=nodes,
        bend=restricted_cubic(nodes, 0, 0, 1, 9),
    )
    reading = {"target": "rfs", "followup": "years", "horizon": 5}
    ours = coefficients(analysed(table, set="cox.cut=5", **reading, **PRESPECIFIED))[0]
    theirs = [0.36171, 0.34184, 0.57355, 0.30397, -0.81117]
    np.testing.assert_allclose(ours[1:], theirs, atol=1e-4)


def test_the_prespecified_model_is_printed_whichever_is_saved():
    table = simulate.patients()
    alone = coefficients(analysed(table, **PRESPECIFIED))
    for models in ("lasso", "nb"):
        other = analysed(table, models=models, unpenalised=True)
        pd.testing.assert_frame_equal(coefficients(other), alone)


def test_separation_is_refused_by_name_and_a_penalty_mends_it():
    table = simulate.patients()
    table["stent"] = np.where((table.outcome == "Yes") & (table.index < 40), "yes", "no")
    for models in ((), "nb"):
        with pytest.raises(workup.WorkupError, match=r"no finite coefficient for stent = yes\."):
            analysed(table, keep="stent", unpenalised=True, models=models)
    assert np.abs(coefficients(analysed(table, keep="stent")).loc["stent = yes", 0]) < 5


def test_more_terms_than_patients_are_refused():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 60))).add_prefix("gene")
    with pytest.raises(workup.WorkupError, match="60 terms for 40 patients"):
        analysed(table.assign(outcome=np.arange(40) % 2), **PRESPECIFIED)


def test_every_regression_takes_the_interaction_and_selection_keeps_both_sides():
    table = simulate.patients().rename(columns={"crp": "crp:albumin"})
    for model in ("lr", "spline"):
        result = analysed(table, models=model, interaction="crp:albumin:sex", max_predictors=3)
        assert result.model.schema.names == ["sex", "glucose", "crp:albumin"]
        assert result.regression.equation.titles()[-1].endswith("× sex = male")


def test_a_combination_that_few_patients_have_gets_no_ratio():
    table = simulate.patients(500)
    table.loc[(table.sex == "male") & (table.smoker == "former"), "smoker"] = "never"
    effects = analysed(table, interaction="sex:smoker").evidence.odds_ratios.frame
    unseen = effects.set_index("contrast").loc["former against never, where sex is male"]
    assert np.isnan([unseen.penalised, unseen.unpenalised]).all()
    assert effects.unpenalised[effects.contrast.str.startswith("current")].notna().all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"interaction": "age"}, "cannot read 'age'"),
        ({"interaction": "age:"}, "cannot read"),
        ({"interaction": "age:sex:bmi"}, "two predictors"),
        ({"interaction": "age:smokr"}, "Did you mean 'smoker'"),
        ({"interaction": "age:outcome"}, "no predictor 'outcome'"),
        ({"interaction": "age:Age"}, "twice"),
        ({"interaction": "age:sex", "baseline": "age"}, "has set aside"),
        ({"interaction": ["age:sex", ("age", "bmi")], "max_predictors": 2}, "names 3 predictors"),
    ],
    ids=str,
)
def test_a_bad_interaction_is_refused(options, words):
    with pytest.raises(workup.WorkupError, match=words):
        planned(simulate.patients(), **options)


def test_levels_that_a_lasso_merged_keep_intervals_of_their_own():
    table = simulate.patients(600)
    effects = analysed(table, models="lasso", set="lasso.penalty=20").evidence.odds_ratios.frame
    former = effects.set_index("contrast").loc["former against never"]
    assert former.penalised == 1
    assert former.high / former.low > 1.5


def test_a_predictor_that_all_but_follows_from_others_has_no_refitted_ratio():
    table = simulate.patients(600)
    table["total"] = table.age + table.glucose + np.random.default_rng(0).normal(0, 0.3, 600)
    effects = analysed(table).evidence.odds_ratios.frame.set_index("predictor")
    assert effects.unpenalised[["age", "glucose", "total"]].isna().all()
    assert effects.penalised.notna().all()
    assert effects.low["bmi"] > 1
