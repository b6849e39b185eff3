"""What is shared names no folder and shows no wild value."""

import shutil
import tomllib
import zipfile

import pytest

import workup
from tests.simulate import patients
from workup.api.config import LOCATIONS, resolve, run_config
from workup.core.options import Options
from workup.core.options.reading import ReadOptions
from workup.dataset import prepare
from workup.studies.description import Description
from workup.studies.validation.shift import shifts
from workup.synthesis.disclosure import shared_ranges

QUICK = {"models": "lr", "studies": "compare", "effort": "quick", "jobs": 1}


def test_the_config_names_no_folder_and_repeats_the_run_for_owner_and_stranger(tmp_path):
    table, external = (tmp_path / f"DrQuux{seed}" / "data.csv" for seed in (0, 1))
    for seed, path in enumerate((table, external)):
        path.parent.mkdir()
        patients(150, seed).to_csv(path, index=False)
    out, sent = tmp_path / "out", tmp_path / "sent"
    first = workup.run(table, "outcome", external=external, out=out, **QUICK).summary()
    shutil.copytree(out, sent, ignore=shutil.ignore_patterns("private"))
    with zipfile.ZipFile(sent / "model.workup") as model:
        assert b"DrQuux" not in model.read("model.json")
    assert not [p for p in sent.rglob("*") if p.is_file() and b"DrQuux" in p.read_bytes()]
    assert workup.run(config=out / "config.toml", jobs=1).summary() == first
    with pytest.raises(workup.WorkupError, match="Put the file there"):
        workup.run(config=sent / "config.toml")
    shutil.copy(table, sent)
    assert workup.run(config=sent / "config.toml", external=external, jobs=1).summary() == first


@pytest.mark.parametrize(
    "form",
    [
        lambda p: f"bert.weights={p}",
        lambda p: {"bert.weights": p},
        lambda p: {"bert": {"weights": p}},
    ],
)
def test_a_folder_of_weights_is_not_named_and_is_found_again(tmp_path, form):
    (weights := tmp_path / "DrQuux").mkdir()
    (tmp_path / "out" / "private").mkdir(parents=True)
    config = run_config(patients(5), Options(set=form(str(weights))), tmp_path / "out")
    assert "DrQuux" not in config.shared
    assert tomllib.loads(config.shared)["set"]
    (tmp_path / "out" / "config.toml").write_text(config.shared)
    (tmp_path / "out" / LOCATIONS).write_text(config.locations)
    assert "DrQuux" in str(resolve("t.csv", {"config": tmp_path / "out" / "config.toml"})[1].set)


@pytest.mark.parametrize(("rows", "count"), [(40, 1), (600, 1), (600, 6)])
@pytest.mark.parametrize("wild", [(2614, 7391), (1.2, 1.7)])
def test_no_summary_depends_on_what_a_wild_value_is(rows, count, wild):
    shared = []
    for value in wild:
        table = patients(rows)
        table.loc[: count - 1, "bmi"] = value
        dataset = prepare(table, ReadOptions(target="outcome"))
        described, cohort = Description(dataset), dataset.cohort
        assert [column.name for column in described.wild] == ["bmi"]
        shift = shifts(cohort.schema, cohort.x, cohort.x[:20], (rows, 20))
        frames = [frame.to_csv() for frame in (described.histograms, *described.matrices, shift)]
        shared.append((described.characteristics, frames, shared_ranges(cohort).tobytes()))
    assert shared[0] == shared[1]
