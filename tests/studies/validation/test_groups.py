"""Performance within subgroups."""

import numpy as np
import pandas as pd

from tests import simulate
from tests.runs import analysed, studied
from tests.studies.validation.support import scrambled
from workup.api.validate import validate
from workup.report.sections.groups import GroupsReport


def test_a_subgroup_that_fares_worse_is_found_and_a_small_one_is_not_judged():
    table = simulate.patients(1000)
    table["origin"] = np.select([table.index < 24, table.index < 300], ["c", "b"], "a")
    evidence = studied(scrambled(table, table.origin == "b"), subgroup=["origin", "age"])
    origin, age = (groups.frame() for groups in evidence.subgroups)
    assert [text[:11] for text in origin.reading] == ["", "a lower AUC", "too small t"]
    assert "origin" in evidence.choice.cohort.schema.names
    cut = int(age.group[0].removeprefix("under "))
    assert age.patients[0] == (table.age < cut).sum()
    assert age.patients.sum() == 1000


def test_groups_that_are_all_too_small_get_no_empty_figure(model):
    new = simulate.patients(60, seed=1).assign(ward=list("abcdefghij") * 6)
    page = validate(model, new, subgroup="ward").page()
    assert "subgroups" in page.tables
    assert "subgroups" not in page.figures


def test_groups_drawn_by_lot_seldom_differ():
    lots = np.random.default_rng(0).choice(list("abcd"), (800, 20))
    lots = pd.DataFrame(lots).add_prefix("lot")
    evidence = studied(simulate.patients(800).join(lots), subgroup=list(lots), drop=list(lots))
    assert sum(any(groups.findings()) for groups in evidence.subgroups) <= 3


def test_miscalibration_is_a_subgroups_only_if_the_others_are_free_of_it(model):
    new = simulate.patients(1000, seed=1)
    everyone = new.assign(glucose=new.glucose + 15)
    women = new.assign(glucose=new.glucose + 20 * (new.sex == "female"))
    shared, own = (validate(model, t, subgroup="sex").subgroups[0] for t in (everyone, women))
    assert not any(GroupsReport(shared).findings())
    [finding] = GroupsReport(own).findings()
    assert finding.message == "By sex, female has risks that are too high."


def test_offsets_of_several_outcomes_do_not_cancel():
    def graded(seed, raised):
        table = simulate.patients(600, seed)
        noisy = table.glucose + np.random.default_rng(seed).normal(0, 15, 600)
        grade = pd.cut(noisy, [0, 100, 125, 999], labels=["a", "b", "c"]).astype(str)
        return table.assign(outcome=grade, glucose=table.glucose + raised * (table.sex == "male"))

    [groups] = validate(analysed(graded(0, 0)).model, graded(1, 20), subgroup="sex").subgroups
    female, male = groups.frame().intercept.abs()
    assert male > 1 > female
    [finding] = GroupsReport(groups).findings()
    assert "too high (outcome = c)" in finding.message
