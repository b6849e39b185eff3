"""The validations together: what they refuse, and which one is read first."""

import numpy as np
import pandas as pd
import pytest

import workup
from tests import simulate
from tests.runs import USUAL, planned, studied
from tests.studies.validation.support import scrambled
from workup.core.errors import DataError, OptionError
from workup.report.card import statements


def test_a_bad_external_table_is_refused_before_any_fit(training):
    new = simulate.patients(seed=1)
    for bad, words in (
        (new.drop(columns="outcome"), "outcome column"),
        (new.drop(columns="age"), "lacks 'age'"),
        (new.assign(outcome="No"), "0 with 'Yes'"),
    ):
        with pytest.raises(DataError, match=words):
            planned(training, external=bad)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"time": "smoker"}, "neither dates nor numbers"),
        ({"time": "same"}, "do not hold five"),
        ({"site": "patient"}, "two groups"),
        ({"site": "sick"}, "no site can be left out"),
        ({"subgroup": "patient"}, "two groups"),
        ({"subgroup": "Outcome"}, "names the outcome"),
        ({"subgroup": "sax"}, "Did you mean 'sex'"),
        ({"baseline": "smoker"}, "--ordinal"),
        ({"baseline": "same"}, "constant"),
    ],
    ids=str,
)
def test_a_bad_column_is_refused_before_any_fit(training, options, words):
    with pytest.raises(OptionError, match=words):
        planned(training.assign(same=2020, sick=training.outcome), **options)


def test_a_score_or_a_time_may_be_a_category_in_a_given_order(training):
    band = pd.cut(training.glucose, [0, 105, 125, 999], labels=False)
    table = training.assign(grade=np.array(["green", "amber", "red"])[band])
    table["wave"] = np.repeat(["pilot", "main", "extension"], 200)
    orders = ["grade=green,amber,red", "wave=pilot,main,extension"]
    named = studied(table, baseline="grade", time="wave", ordinal=orders)
    numbered = studied(training.assign(grade=band), baseline="grade")
    assert named.baseline.summary()["auc"] == pytest.approx(numbered.baseline.summary()["auc"])
    assert named.summary()["temporal"]["from"] == "extension"
    with pytest.raises(OptionError, match="does not list 'red'"):
        planned(table, baseline="grade", ordinal="grade=green,amber")


def test_a_failure_elsewhere_leads_the_first_screen(training):
    new = simulate.patients(300, seed=1)
    result = workup.run(training, **USUAL, jobs=1, external=scrambled(new, new.index))
    assert result.sentences[1].startswith("The model did worse on another table")
    auc = result.evidence.validations.external.score
    large = f"AUC on another table</span> <strong>{auc.value:.2f}<"
    assert large in result.page().html
    assert statements(result.model)["setback"] == result.sentences[1]
    assert studied(training, external=new).validations.drop is None
    assert studied(training, external=training[1:]).validations.drop is None


def test_a_signal_that_is_only_the_site_is_a_setback():
    rng, site = np.random.default_rng(0), np.repeat([0, 1, 2, 3], 150)
    sick = rng.random(600) < np.array([0.1, 0.3, 0.7, 0.9])[site]
    table = pd.DataFrame({"assay": site + rng.normal(0, 0.2, 600), "site": site, "outcome": sick})
    result = workup.run(table, **USUAL, jobs=1, site="site")
    evidence, drop = result.evidence, result.evidence.validations.drop
    assert "AUC at sites that it had not seen</span>" in result.page().html
    assert drop.score.low == evidence.sites.pooled.low
    assert evidence.comparison.headline.value > 0.75
    assert drop.name == "sites"
    assert drop.score.value == pytest.approx(0.5, abs=0.1)


def test_matched_pairs_count_under_both_outcomes():
    table = simulate.patients(900).drop(columns="patient")
    sides = [table[table.outcome == label][:150] for label in ("Yes", "No")]
    pair = np.arange(150)
    pairs = pd.concat([s.assign(pair=pair, ward=pair % 3, year=2010 + pair % 4) for s in sides])
    options = {"site": "ward", "time": "year", "subgroup": "ward", "baseline": "age"}
    evidence = studied(pairs, group="pair", studies=["stability"], **options)
    assert evidence.size.summary["prevalence"] == 0.5
    assert evidence.size.summary["needed"] < 1000
    assert evidence.cohort.characteristics.iloc[0, -2:].tolist() == ["150", "150"]
    assert evidence.sites.groups.frame()[["patients", "events"]].eq(50).all(axis=None)
    assert evidence.odds_ratios.frame.unpenalised.notna().any()
    assert evidence.stability.numbers.learning
    assert evidence.stability.numbers.instability
