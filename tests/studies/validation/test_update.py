"""A saved model, recalibrated for other patients."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest

import workup
from tests import simulate
from tests.contracts.ordered_outcomes import written
from tests.runs import analysed
from tests.studies.validation.support import KINDS, scrambled
from workup.cli import main
from workup.core.errors import DataError, OptionError
from workup.outcomes.classes.multinomial import MultinomialLine
from workup.report.card import statements
from workup.serve.form import page


@cache
def trained(kind):
    make, options = KINDS[kind]
    return analysed(make(600, 0), **options).model


@pytest.mark.parametrize("kind", KINDS)
def test_the_update_holds_on_further_patients_as_its_figures_say(kind, tmp_path):
    make, model = KINDS[kind][0], trained(kind)
    there, later = make(600, 1, 0.9), make(3000, 2, 0.9)
    assert (
        "workup validate MODEL TABLE --update" in workup.validate(model, there).findings[0].advice
    )
    result = workup.validate(model, there, update=True)
    result.updated.save(tmp_path / "updated.workup")
    updated = workup.load(tmp_path / "updated.workup")
    before, after = (workup.validate(each, later).validation for each in (model, updated))
    assert after.scores["ici"].value < before.scores["ici"].value / 4
    error = model.schema.outcome.squared_error.name
    promised = result.update.after.scores[error]
    assert abs(promised.value - after.scores[error].value) < 3 * promised.error
    assert result.update.gain.low > 0
    assert "recalibrated on the 600 patients of" in statements(updated)["certainty"]
    assert updated.explain(later[:20]).sentence
    with pytest.raises(DataError, match="was updated on this table"):
        workup.validate(updated, there[::-1])
    with pytest.raises(DataError, match="was trained on"):
        workup.validate(updated, make(600, 0))


def test_no_patient_is_scored_through_a_line_that_saw_them():
    model, there = trained("a number"), KINDS["a number"][0](100, 1, 0.9)
    moved = there.assign(outcome=there.outcome + 0.01 * (there.index == 0))
    one, other = (
        workup.validate(model, table, update=True).update.after.scores.predictions.mean()[:, 0]
        for table in (there, moved)
    )
    assert one[0] == other[0]
    assert np.mean(one[1:] != other[1:]) > 0.9


def test_several_classes_are_each_right_on_average_and_can_be_written_out():
    risks = np.random.default_rng(0).dirichlet([1, 2, 3], 2000)
    y = (risks * [4, 1, 0.5] / np.random.default_rng(1).exponential(size=risks.shape)).argmax(
        axis=1
    )
    line = MultinomialLine.of(risks, y)
    assert line(risks).mean(axis=0) == pytest.approx(np.bincount(y) / 2000, abs=1e-3)
    assert line.slope == pytest.approx(1, abs=0.1)
    assert written(line, risks) == pytest.approx(line(risks))


def test_a_needless_update_of_few_patients_is_not_credited_with_a_gain():
    make, model = KINDS["two classes"][0], trained("two classes")
    found = [workup.validate(model, make(80, seed), update=True).update for seed in range(1, 13)]
    assert np.mean([update.gain.value for update in found]) < 0
    assert all(update.after.score.value == update.before.score.value for update in found)
    assert sum("kept as it was" in update.verdict for update in found) >= 9


def test_risks_beyond_the_new_follow_up_go_on_rising():
    make, options = KINDS["a time"]
    model = analysed(make(600, 0), **options | {"horizon": [3, 10]}).model
    there = make(800, 1, 0.5)
    cut = there.assign(
        years=there.years.clip(upper=4), outcome=there.outcome.mask(there.years > 4, "alive")
    )
    short, whole = (
        workup.validate(model, table, update=True).updated.predict(there).risk_at_10.mean()
        for table in (cut, there)
    )
    assert short == pytest.approx(whole, abs=0.04)


def test_a_case_control_table_updates_to_the_true_prevalence():
    make, model = KINDS["two classes"][0], trained("two classes")
    there = make(4000, 1, -1.5)
    had = there.outcome == "Yes"
    sample = pd.concat([there[had], there[~had][:500]])
    result = workup.validate(model, sample, update=True, prevalence=had.mean())
    assert result.updated.predict(there).risk.mean() == pytest.approx(had.mean(), abs=0.01)
    assert result.update.after.scores["observed_to_expected"].value == pytest.approx(1, abs=0.1)
    with pytest.raises(OptionError, match="Give the true frequency"):
        workup.validate(result.updated, make(300, 2), update=True)


def test_what_no_line_can_mend_is_refused(model, training):
    new = simulate.patients(300, seed=1)
    with pytest.raises(DataError, match="no recalibration can mend"):
        workup.validate(model, scrambled(new, new.index), update=True)
    with pytest.raises(DataError, match="trained on these patients"):
        workup.validate(model, training[1:], training=training, update=True)
    risk = model.predict(new).risk
    too_good = new.assign(outcome=np.where(risk > risk.median(), "Yes", "No"))
    with pytest.raises(DataError, match="with --training"):
        workup.validate(model, too_good, update=True)


def test_the_command_writes_the_model_and_never_over_the_one_that_it_read(tmp_path, capsys):
    trained("two classes").save(model := tmp_path / "model.workup")
    for seed, name in ((1, "north"), (2, "south")):
        KINDS["two classes"][0](200, seed, 1).to_csv(tmp_path / f"{name}.csv", index=False)
    out = tmp_path / "out"

    def update(model, table, out):
        return main(["validate", str(model), str(tmp_path / table), "--update", "--out", str(out)])

    assert update(model, "north.csv", out) == 0
    summary = json.loads((out / "summary.json").read_text(encoding="utf-8"))
    assert summary["update"]["brier"] < summary["headline"]["brier"]
    first = (out / "updated.workup").read_bytes()
    assert update(out / "updated.workup", "south.csv", out) == 2
    assert (out / "updated.workup").read_bytes() == first
    assert update(out / "updated.workup", "south.csv", tmp_path / "again") == 0
    said = statements(workup.load(tmp_path / "again/updated.workup"))["certainty"]
    assert "of north, and then on the 200 patients of south" in said
    assert update(tmp_path / "again/updated.workup", "north.csv", tmp_path / "third") == 2


def test_the_page_counts_the_patients_that_its_figure_is_from(model):
    updated = workup.validate(model, simulate.patients(300, seed=1), update=True).updated
    assert "in 300 patients of its update" in page(updated)
    assert "in 600 patients" in page(model)
