import io
import json
import re
import zipfile
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import workup
from tests.outcomes.time.estimators import Hazard, Survival
from tests.simulate import patients
from workup.predictor.archive import FORMAT
from workup.predictor.parts import PARTS
from workup.predictor.upgrade import UPGRADES, from_format_1
from workup.serve.views import about

GOLDEN = Path(__file__).parent / "golden"


class Homemade(LogisticRegression):
    pass


def stored(path):
    with zipfile.ZipFile(path) as archive:
        return archive.read("model.json").decode()


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return target


def test_loaded_equals_in_memory(finished):
    new = patients(50, seed=3)
    loaded = workup.load(finished.folder / "model.workup")
    assert loaded.predict(new).equals(finished.result.model.predict(new))


def test_the_default_model_holds_only_json_arrays_and_trees(finished):
    with zipfile.ZipFile(finished.folder / "model.workup") as archive:
        assert {Path(name).suffix for name in archive.namelist()} == {".json", ".npy", ".lightgbm"}


@pytest.mark.parametrize("path", sorted(GOLDEN.glob("*.workup")), ids=lambda path: path.stem)
def test_models_saved_by_earlier_releases_open_whole(path, monkeypatch):
    """Never remake these files: a change that fails here needs a migration."""
    monkeypatch.setenv("WORKUP_BERT", str(GOLDEN / "tiny-bert"))
    model = workup.load(path, trusted=[Hazard, Survival])
    expected = pd.read_csv(path.with_suffix(".csv"))
    scored = model.predict(GOLDEN / "new.csv")
    numbers = expected.select_dtypes("number").columns.drop(["risk_low", "risk_high"], "ignore")
    pd.testing.assert_frame_equal(scored[numbers], expected[numbers], atol=1e-5)
    if "decision" in expected:
        assert list(scored.decision.fillna("")) == list(expected.decision.fillna(""))
    assert model.explain(GOLDEN / "new.csv", row=1).summary()["contributions"]


def test_the_current_format_has_a_golden_model():
    assert list(GOLDEN.glob(f"format-{FORMAT}-*.workup"))


def test_the_saved_parts_and_their_fields_are_those_of_this_format():
    """A change here is a change of format: see docs/architecture.md."""
    parts = {tag: sorted(field.name for field in fields(part)) for tag, part in PARTS.items()}
    assert parts == json.loads((GOLDEN / f"format-{FORMAT}-parts.json").read_text())


def test_every_part_is_in_a_golden_model():
    upgraded = [from_format_1(json.loads(stored(p))) for p in GOLDEN.glob("format-1-*.workup")]
    text = json.dumps(upgraded) + "".join(map(stored, GOLDEN.glob("format-2-*.workup")))
    assert set(re.findall(r'"part": "([^"]*)"', text)) == PARTS.keys()


def test_the_upgrade_changes_nothing_that_it_is_given():
    before = json.loads(stored(GOLDEN / "format-1-wrapped.workup"))
    after = from_format_1(before)
    assert before == json.loads(stored(GOLDEN / "format-1-wrapped.workup"))
    assert "workup." not in json.dumps(after)


def test_an_upgrade_that_moved_a_risk_would_be_refused(monkeypatch):
    def careless(old):
        return json.loads(json.dumps(from_format_1(old)).replace('"true": 0.1', '"true": 0.2'))

    monkeypatch.setitem(UPGRADES, 1, careless)
    with pytest.raises(workup.WorkupError, match="no longer gives the risks"):
        workup.load(GOLDEN / "format-1-wrapped.workup")


def test_an_old_model_keeps_its_card_and_its_outcome_when_saved_again(tmp_path):
    path = GOLDEN / "format-1-three-classes.workup"
    old = dict(json.loads(stored(path))["dict"][0][1]["fields"]["card"]["dict"])
    workup.load(path).save(tmp_path / "again.workup")
    model = workup.load(tmp_path / "again.workup")
    told = about(model)
    assert {"setback", "sites", "external"} <= old.keys() <= told.keys()
    assert all(told[key] == value for key, value in old.items() if not isinstance(value, dict))
    assert told["warnings"] == old["warnings"]["list"]
    later = patients(90, seed=4).assign(outcome=["MILD", "moderate", "Severe"] * 30)
    assert workup.validate(model, later).summary()["data"]["rows"] == 90


def test_a_model_holds_no_import_path_and_no_verdict(finished):
    text = stored(finished.folder / "model.workup")
    assert "workup." not in text
    assert not any(json.dumps(sentence) in text for sentence in finished.result.sentences)


def test_risks_that_have_moved_are_refused(finished, monkeypatch):
    monkeypatch.setattr(
        "workup.models.regression.links.sigmoid", lambda s: 1 / (1 + np.exp(-1.01 * s))
    )
    with pytest.raises(workup.WorkupError, match=r"no longer gives the risks.*numpy \d"):
        workup.load(finished.folder / "model.workup")


def test_a_damaged_file_is_refused_or_unharmed(finished, tmp_path):
    whole = (finished.folder / "model.workup").read_bytes()
    path = tmp_path / "damaged.workup"
    for place in np.random.default_rng(0).integers(len(whole) // 2, size=10):
        path.write_bytes(whole[:place] + bytes(64) + whole[place + 64 :])
        with pytest.raises(workup.WorkupError, match="damaged"):
            workup.load(path)


def test_a_newer_format_asks_for_an_upgrade(finished, tmp_path):
    def newer(name, content):
        return json.dumps({"format": FORMAT + 1}) if name == "manifest.json" else content

    with pytest.raises(workup.WorkupError, match="Upgrade workup"):
        workup.load(rewritten(finished.folder / "model.workup", tmp_path / "new", newer))


def test_a_file_can_name_only_parts_of_a_model(finished, tmp_path):
    def foreign(name, content):
        return content.replace(b'"part": "column"', b'"part": "fractions.Fraction"')

    with pytest.raises(workup.WorkupError, match="no part of a model"):
        workup.load(rewritten(finished.folder / "model.workup", tmp_path / "odd", foreign))


def test_a_tree_that_points_outside_itself_is_refused(finished, tmp_path):
    def astray(name, content):
        array = np.load(io.BytesIO(content)) if name.endswith(".npy") else np.zeros(0)
        if array.dtype.kind == "i" and array.size > 1000:
            np.save(stream := io.BytesIO(), np.where(array > 0, 10**6, array))
            return stream.getvalue()
        return content

    with pytest.raises(workup.WorkupError, match="damaged"):
        workup.load(rewritten(finished.folder / "model.workup", tmp_path / "odd", astray))


def test_own_types_load_only_when_trusted(tmp_path):
    options = {"models": {"mine": Homemade()}, "studies": "compare", "effort": "quick", "jobs": 1}
    model = workup.run(patients(), "outcome", **options).model
    model.save(tmp_path / "own.workup")
    with pytest.raises(workup.WorkupError, match=r"--trust \S+Homemade"):
        workup.load(tmp_path / "own.workup")
    loaded = workup.load(tmp_path / "own.workup", trusted=[Homemade])
    assert loaded.predict(patients(5)).equals(model.predict(patients(5)))
