import json
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

from tests import simulate
from tests.studies.choices import compared
from workup.core.errors import OptionError
from workup.core.options import Options
from workup.core.protocols import Job
from workup.core.resampling import holdout, k_fold
from workup.dataset import prepare
from workup.engine import Engine
from workup.explain.background import summarise
from workup.explain.shapley import exact
from workup.models.family import FamilyLearner
from workup.models.vote import Vote
from workup.models.wrappers import Augmented, Wrapper
from workup.outcomes.classes.catalogue import by_name
from workup.report.blocks import Figure, Folded, Table
from workup.report.plots.style import render
from workup.report.sections.explanations import ExplanationsReport
from workup.report.summary import plain
from workup.stats.scorer import Scorer
from workup.studies.candidates import Candidates
from workup.studies.explanations import plan, study
from workup.studies.final import FinalModel
from workup.studies.setup import Setup
from workup.synthesis.catalogue import augmenter_for

LEARNERS = {name: by_name(name) for name in ("lr", "nb", "dt", "dummy")}
LEARNERS["vote"] = Vote((LEARNERS["lr"], LEARNERS["dt"]), (3.0, 1.0))


def choice_of(table, chosen="lr", ranking=("lr",), draw=None, learners=LEARNERS, **given):
    options = Options(**{"target": "outcome", "effort": "quick"} | given)
    dataset, models = prepare(table, options), Candidates(LEARNERS, learners, (chosen,))
    resampling = draw(dataset.cohort) if draw else k_fold(dataset.cohort, 3)
    setup = Setup(dataset, options, models, resampling, Scorer(dataset.cohort))
    return setup.choosing(chosen, ranking)


def studied(choice):
    engine = Engine()
    final = FinalModel.fit(choice, engine)
    return ExplanationsReport(study(compared(choice, engine), final, engine))


def blocks(found, kind):
    for block in found:
        if isinstance(block, Folded):
            yield from blocks(block.blocks, kind)
        elif isinstance(block, kind):
            yield block


def shared_text(result):
    """All that leaves the study: the summary, the text, every table and every figure."""
    made = result.section
    tables = [
        f.to_csv() for t in blocks(made.blocks, Table) for f in (t.data, t.shown) if f is not None
    ]
    figures = [render(figure.draw()).decode() for figure in blocks(made.blocks, Figure)]
    captions = [block.caption for block in blocks(made.blocks, Table | Figure)]
    return "\n".join([json.dumps(plain(result.summary())), *tables, *figures, *captions])


@pytest.fixture(scope="module")
def table():
    table = simulate.patients(500)
    table.loc[::9, "bmi"] = np.nan
    table.loc[7, ["glucose", "crp"]] = 217.31, 93.17
    return table.rename(columns={"crp": "$c_{rp$ <b>"}).assign(years=table.age + table.index % 7)


@pytest.fixture(scope="module")
def result(table):
    return studied(choice_of(table, "vote", ("lr", "vote", "nb", "dummy")))


def test_the_true_drivers_lead_and_only_they_are_shown_to_help(result):
    found = result.frame().set_index("predictor")
    assert found.index[0] == "glucose"
    assert found.low["glucose"] > 0.05
    assert (found.low[["sex", "$c_{rp$ <b>"]] < 0).all()
    assert result.verdict.startswith("The model leans most on glucose")
    assert "not what causes" in result.verdict


def test_without_signal_no_predictor_is_named_as_a_finding(result):
    assert result.section.lead.count(".") == 2
    assert "glucose" not in ExplanationsReport(replace(result.numbers, signal=False)).verdict


def test_a_saved_tree_is_explained_exactly_and_for_every_patient(table):
    table = table.dropna()
    ready = choice_of(table, "dt", ("dt",), recalibrate=False)
    found, cohort, final = studied(ready), ready.cohort, FinalModel.fit(ready, Engine())
    truth = exact(final.fitted.predict, cohort.x, summarise(cohort).rows).values[..., 1]
    sizes = found.frame().set_index("predictor").shapley[cohort.schema.names]
    assert (found.exact, found.explained) == (True, len(table))
    assert sizes.to_numpy() == pytest.approx(np.abs(truth).mean(axis=0), abs=1e-9)


def test_curves_follow_the_truth(result):
    glucose = result.curves.query("predictor == 'glucose' and curve != 'ICE'")
    for _, curve in glucose.groupby("curve"):
        assert curve.risk.iloc[0] < 0.2
        assert curve.risk.iloc[-1] > 0.6
    assert set(result.curves.curve) == {"partial dependence", "ALE", "ICE"}


def test_correlated_columns_are_pointed_out(result):
    assert [set(names) for names in result.correlated] == [{"age", "years"}]


def test_rankings_cover_the_best_the_worst_and_synthetic_rows(result):
    assert result.stability.label.tolist() == [
        "Saved model: vote",
        "Highest AUC: lr",
        "Lowest AUC: nb",
        "With synthetic rows: smote",
    ]
    assert set(result.rankings.query("rank == 1 and role != 'worst'").predictor) == {"glucose"}
    assert (result.stability.between_folds > 0.5).all()
    assert list(result.own_importances) == ["vote", "lr", "dt"]
    assert result.own_importances.sum().tolist() == pytest.approx([1, 1, 1])


def test_nothing_shared_holds_a_patients_value_and_names_stay_text(result):
    text = shared_text(result)
    assert "$c_{rp$ &lt;b&gt;" in text
    for secret in ("P0-00007", ",217.31,", "= 217", ",93.17,", "= 93.17"):
        assert secret not in text
    assert result.surrogates.patients.min() >= 5
    assert result.dots.groupby("predictor").size().max() <= result.explained // 5


def test_examples_are_made_up_and_differ_in_risk(result):
    high, low = result.examples.values()
    assert high.risk > 0.6 > 0.2 > low.risk
    real = result.choice.cohort.x
    assert not any((real == example.patient).all(axis=1).any() for example in (high, low))


def test_influence_names_the_patients_that_refitting_would():
    table = simulate.patients(120)
    ready = choice_of(table)
    result, cohort = studied(ready), ready.cohort
    found = result.influence(table, 3, most=4)

    def risk(rows):
        return LEARNERS["lr"].fit(Job(cohort.take(rows), 0)).predict(cohort.x[2:3])[0, 1]

    truth = risk(cohort.groups >= 0) - np.array([risk(np.arange(120) != i) for i in range(120)])
    assert found.row[0] == np.abs(truth).argmax() + 1
    assert found.patient.tolist() == table.patient[found.row - 1].tolist()
    assert found.refitted.to_numpy() == pytest.approx(truth[found.row - 1], abs=1e-9)
    assert found.change.to_numpy() == pytest.approx(found.refitted, rel=0.15)
    assert (found.chance < 1e-9).all()


def test_risks_follow_the_given_prevalence():
    found = studied(choice_of(simulate.patients(120), prevalence=0.02))
    assert found.examples["high risk"].base < 0.05


def test_on_noise_no_predictor_is_said_to_help():
    verdicts = []
    for seed in range(4):
        table = simulate.patients(150, seed)
        table["outcome"] = np.random.default_rng(seed).permutation(table.outcome)
        verdicts.append(studied(choice_of(table)).verdict)
    assert sum("No single predictor was shown to help" in verdict for verdict in verdicts) >= 3


def test_each_of_several_classes_is_described():
    table = simulate.patients(200)
    table["outcome"] = table.outcome.where(table.bmi + table.index % 9 < 33, "Maybe")
    found = studied(choice_of(table))
    assert set(found.dots.outcome) == set(found.surrogates.outcome) == {"Yes", "No", "Maybe"}
    bmi = found.dots.query("outcome == 'Maybe' and predictor == 'bmi'")
    assert bmi.contribution.corr(bmi.level) > 0.8
    names = [block.name for block in blocks(found.section.blocks, Figure)]
    assert len(set(names)) == len(names)
    assert "outcome = Maybe" in found.plot(outcome="Maybe").axes[0].get_xlabel()


def test_a_wide_table_keeps_its_leading_thirty():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(80, 120)).round(3)).add_prefix("g")
    found = studied(choice_of(table.assign(outcome=table.g77 + rng.normal(0, 0.7, 80) > 0)))
    assert len(found.frame()) == 30
    assert found.frame().predictor[0] == "g77"
    assert found.rest > 0
    assert found.rankings.predictor.nunique() == 120


def test_a_constant_model_on_one_fold_has_nothing_to_explain():
    found = studied(
        choice_of(simulate.patients(60), "dummy", ("dummy",), lambda c: holdout(c, 0.3))
    )
    assert "nothing to explain" in found.verdict
    assert found.stability.between_folds.isna().all()
    assert "undefined" in shared_text(found)


@dataclass(frozen=True)
class Broken(Wrapper):
    def fit_many(self, jobs):
        raise ValueError("no luck")


def test_a_model_that_fails_is_named_and_left_out():
    learners = LEARNERS | {"nb": Broken(LEARNERS["nb"])}
    found = studied(choice_of(simulate.patients(80), ranking=("lr", "nb"), learners=learners))
    assert found.failures == {"Lowest AUC: nb": "3 of 3 fits failed (ValueError: no luck)"}
    assert "worst" not in set(found.rankings.role)


def test_an_augmented_model_is_also_ranked_without_synthetic_rows():
    learners = LEARNERS | {"lr": Augmented(LEARNERS["lr"], augmenter_for("smote"))}
    planned = plan(choice_of(simulate.patients(80), learners=learners))
    assert [type(each.learner) for each in planned] == [Augmented, FamilyLearner, Augmented]


def test_an_unknown_plot_is_refused(result):
    with pytest.raises(OptionError, match="Did you mean 'beeswarm'"):
        result.plot("beswarm")
