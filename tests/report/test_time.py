"""The report on a time to an event."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import workup
from tests.outcomes.time.followed import ends, followed, table
from workup.core.errors import WorkupError
from workup.outcomes.time import curves
from workup.outcomes.time.incidence import incidence
from workup.report.time.proportional import proportional_hazards
from workup.stats.masking import is_small
from workup.stats.scorer import Scorer
from workup.studies.validation.result import as_predictions

OPTIONS = {"followup": "years", "horizon": (5, 2), "positive": "relapsed", "competing": "died"}
OPTIONS |= {"models": "cox,dummy", "effort": "quick", "jobs": 1}


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    asked = {"external": table(300, 1, True), "subgroup": "sex", "sensitivity": 0.8}
    out = tmp_path_factory.mktemp("time")
    return workup.run(table(competing=True), "status", out=out, **asked, **OPTIONS), out


def test_the_first_line_says_that_it_is_a_time_and_the_rest_allows_for_censoring(result):
    found, out = result
    assert "time to an event" in (first := repr(found).splitlines()[0])
    assert "by 5 years" in first
    summary = json.loads((out / "summary.json").read_text(encoding="utf-8"))
    assert summary["data"]["outcome"].items() >= {"kind": "time", "horizon": 5}.items()
    assert summary["headline"].keys() >= {"auc", "low", "high", "brier", "signal"}
    assert summary["external"]["sensitivity"] == pytest.approx(0.8, abs=0.1)
    rows = found.comparison.choice.cohort
    assert f"was {incidence(rows.y, np.array([5]))[0]:.0%}" in first
    page = (out / "report.html").read_text(encoding="utf-8")
    assert all(said in page for said in ("Median follow-up", "Aalen–Johansen", "Uno’s C"))
    for name in ("risk-groups", "auc-over-time", "calibration", "decision-curve"):
        assert (out / "figures" / f"{name}.svg").exists()
        assert (out / "figures" / f"external-{name}.svg").exists()
    assert list(pd.read_csv(out / "tables" / "horizons.csv").time) == [2, 5]


def test_an_existing_risk_is_judged_at_the_horizon(tmp_path):
    rows = table(competing=True)
    rows["old_risk"] = (1 / (1 + np.exp(-(rows.age - 70) / 20))).round(3)
    found = workup.run(rows, "status", baseline="old_risk", studies="compare", **OPTIONS)
    cohort, said = found.comparison.choice.cohort, found.summary()["baseline"]
    own = Scorer(cohort)(as_predictions(cohort, np.tile(rows[["old_risk"]], 20)))
    supplied = pd.DataFrame(said["as_supplied"]).set_index(["measure", "of"]).value
    assert supplied["brier", "score"] == pytest.approx(own["brier"].value, abs=1e-6)
    found.report(tmp_path / "report.html")
    assert b"Which ranks better" in (tmp_path / "report.html").read_bytes()


def test_a_table_that_ends_before_the_horizon_cannot_validate(result):
    short = table(300, 1, True)
    short.loc[short.years > 3, ["years", "status"]] = 3, "alive"
    with pytest.raises(WorkupError, match="followed until 5 years"):
        workup.validate(result[0].model, short)


def test_a_site_or_the_latest_patients_who_never_reached_the_horizon_are_not_scored():
    rows = table(600, competing=True).assign(entered=np.repeat([2001, 2002, 2003, 2004], 150))
    rows.loc[(rows.entered == 2004) & (rows.years > 3), ["years", "status"]] = 3, "alive"
    found = workup.run(rows, "status", site="entered", studies="compare", **OPTIONS)
    assert len(found.model.card.sites.scores) == 3
    with pytest.raises(WorkupError, match=r"latest patients .* by 5 years"):
        workup.run(rows, "status", time="entered", studies="compare", **OPTIONS)


def test_damage_to_another_kind_of_outcome_is_refused():
    with pytest.raises(WorkupError, match="noisy-times, missed-events and lost-to-follow-up"):
        workup.run(table(competing=True), "status", stress_kinds="flip-labels", **OPTIONS)


@pytest.mark.parametrize(
    ("kind", "changed"),
    [
        ("noisy-times", ["years"]),
        ("missed-events", ["status"]),
        ("lost-to-follow-up", ["years", "status"]),
    ],
)
def test_a_damaged_copy_changes_only_the_follow_up(kind, changed):
    rows = table()
    copy = workup.corrupt(rows, target="status", positive="relapsed", kind=kind, level=0.3)
    assert [name for name in rows if list(copy[name]) != list(rows[name])] == changed
    assert set(copy.status) == {"alive", "relapsed"}


@pytest.mark.parametrize("rows_each", [1, 3])
@pytest.mark.parametrize("n", [12, 40, 170, 600])
def test_no_step_or_count_of_a_risk_group_shows_fewer_than_five_patients(n, rows_each):
    once = followed(n, competing=True)
    rows = once.take(np.repeat(np.arange(n), rows_each))
    risk = 1 / (1 + np.exp(-np.nan_to_num(rows.x[:, :1])))
    lines, at_risk = curves.by_risk_group(
        Scorer(rows, draws=1)(as_predictions(rows, np.tile(risk, 4)))
    )
    order, start = np.argsort(np.nan_to_num(once.x[:, 0])), 0
    for name, own in at_risk.groupby("group", sort=False):
        counts = own.at_risk.dropna().to_numpy(int)
        assert not is_small(np.append(counts, -np.diff(counts))).any()
        y, start = once.y[order[start : start + counts[0]]], start + counts[0]
        line = lines[lines.group == name].dropna(subset="observed")
        times = line.time.to_numpy()
        events = [((y[:, 1] == 1) & (y[:, 0] <= time)).sum() for time in times]
        assert not is_small(np.diff(events)).any()
        assert (y[:, 0] >= times[-1]).sum() >= 5
        assert line.observed.to_numpy() == pytest.approx(incidence(y, times), abs=1e-6)
    assert start == n


def test_an_effect_that_fades_is_named_and_one_that_holds_is_not():
    rows, rng = followed(1500), np.random.default_rng(0)
    assert "No hazard ratio was shown to change" in proportional_hazards(rows)[0].blocks[0].text
    early, late = ends(1.3 * np.nan_to_num(rows.x[:, 0]), rng), ends(np.zeros(1500), rng)
    fading = replace(rows, y=np.where(early[:, :1] < 2, early, late + np.array([2, 0])))
    assert "changes over time for a (fades) (all" in proportional_hazards(fading)[0].blocks[0].text
    assert "too few" in proportional_hazards(followed(30))[0].blocks[0].text
