import errno
import io
import json
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import workup
from tests.simulate import patients
from workup.api.folder import claim
from workup.core.options import Options
from workup.core.options.base import flag

pytestmark = pytest.mark.usefixtures("undrawn")
QUICK = ("--studies=compare", "--models=lr", "--effort=quick", "--jobs=1")
TABLE = patients(120)


@pytest.fixture(autouse=True)
def _table_at_hand(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("table.csv", index=False)


def refused(done, *words):
    assert (done.status, done.out) == (2, "")
    assert done.err.startswith("workup: ")
    assert done.err.count("\nworkup: ") == 0
    for word in words:
        assert word in done.err


@pytest.mark.parametrize(
    ("outcome", "words"),
    [
        (TABLE.outcome.map({"Yes": 1, "No": 2}), ["--positive"]),
        ("No", ["one"]),
        (["Yes"] * 3 + ["No"] * 117, ["5"]),
    ],
    ids=["unclear", "one class", "too few"],
)
def test_an_unusable_outcome_is_refused(command, outcome, words):
    TABLE.assign(outcome=outcome).to_csv("table.csv", index=False)
    refused(command("run", "table.csv", "--target=outcome"), *words)
    assert not Path("workup-table").exists()


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        ("run absent.csv --target outcome", "absent.csv"),
        ("run table.csv --target outcom", "Did you mean 'outcome'"),
        ("run table.csv", "--target"),
        ("run --target outcome", "No table"),
        ("run table.csv --target outcome --models lr,rff", "Did you mean 'rf'"),
        ("run table.csv --target outcome --studies stres", "Did you mean 'stress'"),
        ("run table.csv --target outcome --folds 1", "--folds"),
        ("run table.csv --target outcome --folds many", "many"),
        ("run table.csv --target outcome --threshold 20", "between 0 and 1"),
        ("run table.csv --target outcome --vote lr=heavy", "weight"),
        ("run table.csv --target outcome --set rf.tres=5", "Did you mean 'trees'"),
        ("run table.csv --target outcome --config absent.toml", "absent.toml"),
        ("run table.csv --target outcome --out table.csv", "names a folder"),
        ("run table.csv --target outcome --unheard-of", "--unheard-of"),
        ("predict table.csv table.csv", "not a workup model"),
        ("predict absent.workup table.csv", "Could not open absent.workup"),
    ],
)
def test_a_fault_gets_one_message(command, arguments, word):
    refused(command(*arguments.split()), word)


def test_a_run_ends_in_a_verdict_and_its_config_repeats_it(command):
    done = command("run", "table.csv", "--target=outcome", "--seed=4", "--drop=crp", *QUICK)
    assert done.status == 0
    assert "known when you predict, expect AUC" in done.out
    assert command("run", "--config=workup-table/config.toml", "--out=again").status == 0
    first, again = Path("workup-table"), Path("again")
    for name in ("summary.json", "model.workup"):
        assert (first / name).read_bytes() == (again / name).read_bytes()
    plan = command("run", "--config=again/config.toml", "--effort=standard", "--dry-run")
    assert "repeated 3 times" in plan.out
    assert "15 fits in all" in plan.out


def test_out_replaces_only_what_workup_wrote(command):
    run = ("run", "table.csv", "--target=outcome", "--out=out", *QUICK)
    Path("out/tables").mkdir(parents=True)
    Path("out/report.html").write_text("my thesis")
    refused(command(*run), "report.html", "did not write")
    Path("out/report.html").rename("out/tables/mine.csv")
    assert command(*run).status == 0
    assert command(*run, "--seed=1").status == 0
    assert Path("out/tables/mine.csv").read_text() == "my thesis"
    Path("out/tables/models.csv").write_text("edited")
    refused(command(*run), "models.csv")
    assert Path("out/tables/models.csv").read_text() == "edited"


def test_two_runs_cannot_share_a_folder(command):
    with claim("out"):
        refused(command("run", "table.csv", "--target=outcome", "--out=out", *QUICK), "Another run")


def test_a_full_disk_leaves_no_half_file_and_the_run_goes_on_later(command, monkeypatch):
    def full(stream, **_):
        stream.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    run = ("run", "table.csv", "--target=outcome", "--out=out", *QUICK)
    with monkeypatch.context() as patch:
        patch.setattr(np, "savez", full)
        refused(command(*run), "No space left")
    assert not list(Path("out/private/cache").iterdir())
    assert command(*run).status == 0


def test_predict_keeps_rows_in_order_and_spares_its_inputs(command, finished):
    predict = ("predict", finished.folder / "model.workup", "table.csv")
    shown = command(*predict).out
    scored = pd.read_csv(io.StringIO(shown))
    assert list(scored) == ["patient", "risk", "decision", "warnings"]
    assert list(scored.patient) == list(TABLE.patient)
    assert list(scored.risk) == pytest.approx(list(finished.result.model.predict(TABLE).risk))
    for _ in range(2):
        assert command(*predict, "--out=risks.csv").status == 0
    assert Path("risks.csv").read_bytes().decode() == shown
    refused(command(*predict, "--out=table.csv"), "is an input")
    TABLE.assign(glucose=TABLE.glucose / 18).to_csv("table.csv", index=False)
    refused(command(*predict), "glucose")


def test_demo(command):
    assert command("demo", "--effort=quick", "--jobs=1").status == 0
    summary = json.loads(Path("workup-demo/summary.json").read_bytes())
    assert (summary["data"]["positive"], summary["data"]["events"]) == ("malignant", 212)
    assert len(summary["data"]["predictors"]) == 30
    assert summary["headline"]["auc"] > 0.98


def test_a_file_whose_encoding_must_be_named_can_be_scored(command):
    """Detection knows no Baltic code page, and would garble these names."""
    table = TABLE.rename(columns={"age": "amžius", "glucose": "gliukozė"})
    table.to_csv("baltic.csv", index=False, encoding="cp1257")
    named, model = "--encoding=cp1257", "results/model.workup"
    assert command("run", "baltic.csv", "--target=outcome", "--out=results", named, *QUICK).out
    refused(command("predict", model, "baltic.csv"), "gliukozė")
    other = table.assign(bmi=table.bmi + 1)  # The training table cannot be validated on.
    other.to_csv("baltic.csv", index=False, encoding="cp1257")
    other.to_csv("plain.csv", index=False)
    table.to_csv("own-baltic.csv", index=False, encoding="cp1257")
    table.to_csv("own-plain.csv", index=False)
    lines = "predict {} {file}", "explain {} {file}", "validate {} {file} --training own-{file}"
    for line in lines:
        plain = command(*line.format(model, file="plain.csv").split())
        baltic = command(*line.format(model, file="baltic.csv").split(), named)
        assert (baltic.status, baltic.out) == (0, plain.out.replace("-plain", "-baltic"))
    saved = workup.load(model)
    assert saved.predict("baltic.csv", encoding="cp1257").equals(saved.predict("plain.csv"))


def test_help_imports_no_numeric_library():
    script = (
        "import sys; from workup.cli import main; main(['--help']); main(['run', '--help']);"
        "assert not {'numpy', 'pandas', 'sklearn', 'matplotlib'} & set(sys.modules)"
    )
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert b"--positive" in shown
    assert b"Score new patients" in shown


def test_every_option_of_a_run_is_under_one_heading(command):
    shown = command("run", "--help").out
    listed = re.findall(r"(?m)^\W (--[a-z-]+)", shown)
    assert sorted(listed) == sorted(flag(field.name) for field in fields(Options))
    assert listed[0] == "--target"
    assert "Parameters" not in shown  # The heading of an option that was given none.


def test_a_value_in_brackets_is_taken_as_typed(command):
    TABLE.assign(age=["[Not Available]", *TABLE.age[1:]]).to_csv("table.csv", index=False)
    reading = ("table.csv", "--target=outcome", "--missing", "[Not Available]")
    checked = json.loads(command("check", *reading, "--json").out)
    assert checked["data"]["predictors"]["age"] == "number"
    assert command("run", *reading, *QUICK, "--out=out").status == 0
    assert '"[Not Available]"' in Path("out/config.toml").read_text()
