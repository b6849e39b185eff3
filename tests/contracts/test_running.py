"""Grouping, tuning, resuming and Dask, for every kind of outcome."""

import pandas as pd
import pytest
from distributed import Client

import workup
from tests.contracts.tables import TABLES
from workup.api.examples import EXAMPLES
from workup.models.family import FamilyLearner

QUICK = {"effort": "quick", "studies": "compare", "folds": 3}
each_kind = pytest.mark.parametrize(("table", "options"), TABLES.values(), ids=TABLES)


@each_kind
def test_a_patients_rows_share_a_fold_and_add_no_certainty(table, options):
    rows = table(150)
    once = workup.run(rows, jobs=1, **options, **QUICK)
    thrice = workup.run(pd.concat([rows] * 3), jobs=1, **options, **QUICK)
    assert thrice.summary()["data"]["patients"] == 150
    assert thrice.predictions.groupby(["repeat", "patient"]).fold.nunique().max() == 1
    alone, copied = (each.comparison.headline for each in (once, thrice))
    assert copied.error == pytest.approx(alone.error, rel=0.25)
    assert thrice.evidence.cohort.characteristics.equals(once.evidence.cohort.characteristics)


@each_kind
def test_every_fold_is_tuned(table, options):
    result = workup.run(table(120), jobs=1, tune=True, **options | {"models": "lasso"}, **QUICK)
    records = result.comparison.chosen.scores.predictions.records
    assert ["tuned" in record.notes for record in records] == [True] * 3
    assert result.comparison.shows_signal


@each_kind
def test_a_second_run_takes_its_folds_from_the_cache(table, options, tmp_path, monkeypatch):
    monkeypatch.setattr("workup.report.manuscript.paper.with_paper", lambda *_: {})
    fitted, fit = [], FamilyLearner.fit_many

    def counting(self, jobs):
        fitted.extend(len(job.train) for job in jobs)
        return fit(self, jobs)

    monkeypatch.setattr(FamilyLearner, "fit_many", counting)
    first = workup.run(table(120), jobs=1, out=tmp_path, **options, **QUICK)
    assert min(fitted) < 120
    fitted.clear()
    again = workup.run(table(120), jobs=1, out=tmp_path, **options, **QUICK)
    assert {*fitted} <= {120}
    assert again.summary() == first.summary()


@pytest.fixture(scope="module")
def client():
    """Its scheduler and worker are threads here, and talk through sockets on loopback."""
    local = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "n_workers": 1}
    quiet = {"dashboard_address": "127.0.0.1:0", "set_as_default": False}
    with Client(threads_per_worker=1, **local, **quiet) as opened:
        yield opened


@each_kind
def test_dask_gives_the_same_figures(table, options, client):
    asked = options | QUICK | {"models": [*options["models"], "gbc"]}
    here = workup.run(table(120), jobs=1, **asked)
    assert workup.run(table(120), scheduler=client, **asked).summary() == here.summary()


@pytest.mark.parametrize("kind", EXAMPLES)
def test_the_demo_has_a_clean_table_of_each_kind(kind):
    example = EXAMPLES[kind]
    found = workup.check(example.table(), **example.options).summary()
    assert found["data"]["outcome"]["kind"] == kind
    assert {*found["data"]["excluded"]} <= {"years"}
    assert ("simulated" in example.name) == ("simulated" in example.source)


def test_the_demo_says_that_its_patients_are_simulated(command, tmp_path, monkeypatch):
    given = []
    monkeypatch.setattr("workup.cli.demo.run_and_tell", lambda *own: given.append(own))
    assert "simulated" in command("demo", "time", "--out", tmp_path).out
    [(table, options)] = given
    said = command("check", table, "--target", options.target, "--positive", "relapsed").out
    assert "censored before" in " ".join(said.split())
