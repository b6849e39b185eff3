"""A run in its own process: its results, and whatever may stop it."""

import io
import json
import shlex
import time
import zipfile
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import httpx2
import pandas as pd
import psutil
import pytest

import workup
from tests import simulate
from tests.app import support
from tests.app.support import CHEAP, FLAG, Opened, csv, said
from workup.app.journal import Journal


@pytest.fixture(scope="module")
def done(client):
    analysis = Opened.of(client, target="outcome", include=["age >= 40"], **CHEAP)
    analysis.edit({"crp": {"role": "later"}, "age": {"label": "Age"}})
    analysis.ask("POST", "/jobs/run")
    assert analysis.ended()["status"] == "done"
    return analysis


@pytest.fixture(scope="module")
def validated(done):
    done.give("validation", csv(simulate.patients(100, 1)), "later.csv")
    done.set(**{"use.update": True})
    done.ask("POST", "/jobs/validation")
    assert done.ended("validation-1")["status"] == "done"
    return done.state["jobs"]["validation-1"]


def work_before_the_verdict(folder):
    lines = Path(folder, "private/app/run.jsonl").read_text().split("\n")[1:]
    events = takewhile(lambda event: "verdict" not in event, map(json.loads, lines))
    return [event["work"] for event in events if "work" in event]


def zipped(analysis):
    archive = zipfile.ZipFile(io.BytesIO(analysis.ask("GET", "/shareable.zip").content))
    return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


def worker_of(process, analysis):
    def found():
        children = (
            child.as_dict(["pid", "cmdline"]) for child in psutil.Process(process).children()
        )
        return [child["pid"] for child in children if folder in (child["cmdline"] or ())]

    folder = analysis.state["folder"]
    analysis.until(lambda _: found())
    return psutil.Process(*found())


def test_the_command_on_the_page_gives_the_same_figures(done, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    _, *arguments = shlex.split(done.state["command"])
    assert command(*arguments, "--jobs", 1).status == 0
    again = (tmp_path / arguments[-1] / "summary.json").read_bytes()
    assert done.ask("GET", "/files/summary.json").content == again


def test_the_verdict_comes_before_the_further_work_and_is_the_reports(done):
    labels = {label for label, *_ in work_before_the_verdict(done.state["folder"])}
    assert labels == {"Comparing models"}
    verdict = done.state["jobs"]["run"]["verdict"]
    headline = done.ask("GET", "/files/summary.json").json()
    assert verdict["figures"] == [f"{headline['headline'][n]:.2f}" for n in ("auc", "low", "high")]
    assert verdict["sentences"][0].startswith("If every predictor is known")


def test_the_report_is_shown_without_flags_and_downloaded_as_it_is(done):
    written = Path(done.state["folder"], "report.html").read_bytes()
    assert done.ask("GET", "/files/report.html").content == written
    assert b"--predictors" in written
    shown = done.ask("GET", "/pages/report.html").text
    assert "--predictors" not in shown
    assert "ticks under “Known when you predict”" in shown


def test_a_run_and_a_validation_each_offer_their_paper(done, validated):
    for offered in (done.state["downloads"], validated["downloads"]):
        files = {each["title"]: done.ask("GET", f"/files/{each['path']}") for each in offered}
        for title in ("Manuscript", "Supplement"):
            assert (
                "word/document.xml" in zipfile.ZipFile(io.BytesIO(files[title].content)).namelist()
            )


def test_the_recalibrated_model_scores_patients_too(done, validated):
    table, path = simulate.patients(20, 3), Path(done.state["folder"], "validation-1")
    scored = done.ask("POST", "/validation-1/score/predict/table", content=csv(table))
    wanted = workup.load(path / "updated.workup").predict(table).risk
    assert list(pd.read_csv(io.BytesIO(scored.content)).risk) == pytest.approx(list(wanted))
    done.ask("GET", "/validation-2/score/", 404)


def test_a_refusal_goes_with_the_table_that_it_spoke_of(done, validated):
    journal = Journal(Path(done.state["folder"], "private/app/validation-2.jsonl"))
    journal.add(status="failed", message="It is in other units.")
    jobs = done.give("validation", csv(simulate.patients(50, 2)), "mended.csv").json()["jobs"]
    assert list(jobs) == ["run", "validation-1"]


def test_nothing_private_can_be_downloaded(done, validated):
    folder = Path(done.state["folder"])
    (folder / "tables" / "mine.csv").write_bytes(csv(simulate.patients(150)))
    files = zipped(done)
    names = set(files)
    assert {"report.html", "config.toml", "tables/models.csv", "validation-1/report.html"} < names
    assert {each["path"] for each in done.state["downloads"]} < names
    for name, content in files.items():
        assert "private" not in name
        assert not any(text in content for text in (b"P0-000", b"P1-000", bytes(folder)))
    for name in [
        "private/predictions.csv",
        "validation-1/private/predictions.csv",
        "private/input/table/patients.csv",
        "tables/%2E%2E/private/predictions.csv",
        "tables/mine.csv",
    ]:
        assert (folder / name.replace("%2E", ".")).exists()
        done.ask("GET", f"/files/{name}", 404)
        done.ask("GET", f"/pages/{name}", 404)


def test_the_scoring_page_points_to_the_apps_controls(done):
    other = simulate.patients(60, 2).assign(glucose=lambda table: table.glucose * 2)
    refused = done.ask("POST", "/score/page/table", 422, content=csv(other)).json()["detail"]
    assert "“New patients really differ in” in the app’s step “Use”" in refused
    assert not FLAG.search(refused)
    done.set(**{"use.differs": ["glucose"]})
    done.ask("POST", "/score/page/table", content=csv(other))


def test_results_never_stand_beside_other_choices(done):
    assert "Copy with changes" in said(done.set(422, seed=1)["message"])
    done.edit({"crp": {"role": "predictor"}}, 422)
    done.give("table", b"a,b\n", "patients.csv", 422)
    copy = Opened(done.client, done.ask("POST", "/copy").json()["id"])
    assert (copy.set(seed=1)["status"], copy.state["downloads"]) == ("draft", [])


def test_a_run_that_is_killed_leaves_the_app_standing(client):
    analysis = Opened.of(client, target="outcome", **CHEAP)
    analysis.ask("POST", "/jobs/run")
    worker_of(None, analysis).kill()
    message = said(analysis.ended()["problem"]["message"])
    assert "lack of memory" in message
    assert "“Fits at once”" in message
    analysis.ask("POST", "/jobs/run")
    worker = worker_of(None, analysis)
    assert analysis.ask("DELETE", "/jobs/run").json()["status"] == "cancelled"
    assert not worker.is_running()
    analysis.ask("POST", "/jobs/run")
    worker = worker_of(None, analysis)
    analysis.ask("DELETE")
    assert not worker.is_running()


def test_a_run_goes_on_after_a_restart_and_a_model_of_rows_stays_out_of_the_zip(tmp_path):
    with support.command(tmp_path) as (process, link), httpx2.Client(base_url=link) as client:
        assert link.startswith("http://127.0.0.1:")
        assert link in (tmp_path / "open-workup.html").read_text()
        analysis = Opened.of(client, target="outcome", **CHEAP | {"models": ["knn"]})
        analysis.ask("POST", "/jobs/run")
        worker = worker_of(process.pid, analysis)
        first = analysis.until(lambda job: "verdict" in job)
        process.kill()
        assert "P0-" not in process.stderr.read()
    with suppress(psutil.NoSuchProcess):
        while worker.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.1)
    assert not (tmp_path / analysis.id / "report.html").exists()
    with support.command(tmp_path) as (_, again), httpx2.Client(base_url=again) as client:
        assert again.split("/")[3] != link.split("/")[3]
        analysis = Opened(client, analysis.id)
        last = analysis.ended()
        assert {"model.workup", "report.html"} & zipped(analysis).keys() == {"report.html"}
        about = {each["path"]: each["about"] for each in analysis.state["downloads"]}
        assert "holds patients’ rows" in about["model.workup"]
    assert (last["status"], last["verdict"]) == ("done", first["verdict"])
    assert "Comparing models" in [label for label, *_ in first["work"]]
    assert not any(added for _, added, _ in work_before_the_verdict(tmp_path / analysis.id))


def test_a_line_that_was_cut_short_spoils_no_other(tmp_path):
    journal = Journal(tmp_path / "run.jsonl")
    journal.begin()
    journal.add(work=["Fitting", 4, 0])
    journal.path.write_bytes(journal.path.read_bytes() + b'\n{"work": ["Fit')
    journal.add(work=["Fitting", 0, 3])
    journal.add(status="cancelled")
    assert journal.read() == {"status": "cancelled", "request": {}, "work": [["Fitting", 4, 3]]}


def test_a_terminal_is_told_the_verdict_early_too(done, command, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    config = Path(done.state["folder"], "config.toml")
    told = command("run", "--config", config, "--out", tmp_path, "--jobs", 1)
    headline = done.state["jobs"]["run"]["verdict"]["sentences"][0]
    assert f"So far: {headline}" in " ".join(told.err.split())
