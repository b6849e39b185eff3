"""New patients: read like training, warned about by row, and refused by file."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import mahalanobis
from sklearn.datasets import load_breast_cancer

from tests.reading.helpers import outcomes, read, score
from tests.simulate import patients
from workup.checks import novelty
from workup.core.errors import DataError
from workup.predictor.patients import stream_patients


def clinic(n, seed):
    rng = np.random.default_rng(seed)
    return patients(n, seed).assign(
        weight=lambda t: (t.bmi * 2.9 + rng.normal(0, 3, n)).round(1), side=rng.integers(1, 3, n)
    )


NEW = clinic(40, 1).drop(columns="outcome")


@pytest.fixture(scope="module")
def model():
    return read(clinic(300, 0))


def test_columns_are_matched_by_name(model):
    moved = NEW[NEW.columns[::-1]].rename(columns=str.upper).assign(ward="B")
    np.testing.assert_array_equal(score(model, moved).x, score(model, NEW).x)
    assert list(score(model, moved).ids) == ["PATIENT"]


def test_odd_rows_keep_their_places(model, tmp_path):
    odd = NEW.astype(object).assign(patient=[f"{n:04}" for n in range(40)])
    odd.loc[0, "bmi"], odd.loc[2, "age"], odd.loc[3, "smoker"] = "?", 430, "vapes"
    odd.loc[4, "age"], odd.loc[5, "glucose"], odd.loc[6, "crp"] = 99, 5.5, "high"
    odd.loc[1] = ""
    odd.loc[7, ["bmi", "weight"]] = 19, 100
    odd.to_csv(path := tmp_path / "new.csv", index=False)
    new = score(model, path)
    assert new.ids.patient.tolist() == odd.patient.tolist()
    assert np.flatnonzero(~new.scorable).tolist() == [1, 2, 5]
    expected = [
        "measured: bmi",
        "nothing",
        "age is 430",
        "'vapes'",
        "outside",
        "glucose",
        "'high'",
        "unlike",
    ]
    for warning, words in zip(new.warnings, expected, strict=False):
        assert words in warning
    assert np.isnan(new.x[3, model.cohort.schema.index("smoker")])
    assert sum(map(bool, new.warnings[8:])) <= 1


def test_a_row_is_read_the_same_alone_as_a_record_or_as_a_file(model, tmp_path):
    whole = score(model, NEW)
    for row in range(8):
        NEW[row:][:1].to_csv(path := tmp_path / "one.csv", index=False, sep=";", decimal=",")
        for source in (path, NEW[row:][:1].to_dict("records"), NEW.iloc[row]):
            alone = score(model, source)
            np.testing.assert_array_equal(alone.x[0], whole.x[row])
            assert (alone.warnings, alone.ids.patient[0]) == (
                [whole.warnings[row]],
                NEW.patient[row],
            )


def test_a_lone_empty_patient_is_a_row(model, tmp_path):
    pd.DataFrame([dict.fromkeys(NEW)]).to_csv(path := tmp_path / "one.csv", index=False)
    assert score(model, path).scorable.tolist() == [False]


@pytest.mark.parametrize(
    ("name", "factor"),
    [("glucose", 1 / 18), ("weight", 2.2), ("crp", 0.1), ("crp", 10), ("age", 12)],
)
def test_other_units_are_refused_with_both_ranges(model, name, factor):
    with pytest.raises(DataError, match=f"'{name}' seems to be in other units.* here, and from"):
        score(model, NEW.assign(**{name: NEW[name] * factor}))


def test_a_sicker_or_older_population_is_not_refused(model):
    sicker = NEW.assign(age=NEW.age // 5 + 78, glucose=NEW.glucose + 50, crp=NEW.crp * 2.5)
    assert score(model, sicker).scorable.all()


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (NEW.drop(columns="glucose"), "lacks 'glucose'"),
        (NEW.rename(columns={"glucose": "glucos"}), "Did you mean 'glucos'"),
        (pd.concat([NEW, NEW.bmi + 1], axis=1), "two columns named 'bmi'"),
        (NEW.assign(side=NEW.side - 1), "coded differently"),
        (NEW.assign(sex=NEW.side), "'sex' seems to be coded differently"),
        (NEW.assign(bmi=NEW.smoker), "held numbers"),
        (NEW[:0], "no rows"),
    ],
)
def test_refusals(model, table, cause):
    with pytest.raises(DataError, match=cause):
        score(model, table)


def test_one_height_in_inches_gets_no_risk_and_stated_units_are_read():
    height = np.random.default_rng(0).normal(170, 9, 300).round()
    model = read(clinic(300, 0).assign(height_cm=height))
    new = score(model, NEW[:3].assign(height_cm=["71", "135 cm", "70 in"]))
    assert new.scorable.tolist() == [False, True, True]
    np.testing.assert_array_equal(new.x[:, -1], [71, 135, 177.8])


def test_codes_and_spellings_of_training_apply():
    table = clinic(300, 0)
    model = read(table.assign(bmi=table.bmi.mask(table.index < 9, 0), side=table.side == 1))
    new = score(model, NEW[:2].assign(bmi=[0, 25], side=["yes", 0], sex=["M", "f"]))
    names = model.cohort.schema.names
    assert new.warnings[0] == "Not measured: bmi."
    assert new.x[:, [names.index("side"), names.index("sex")]].tolist() == [[1, 1], [0, 0]]


def test_files_without_a_header_go_by_position(model, tmp_path):
    table = clinic(300, 0)
    table.to_csv(path := tmp_path / "bare.csv", index=False, header=False)
    bare = read(path, target="column8")
    table.drop(columns="outcome").to_csv(path, index=False, header=False)
    np.testing.assert_array_equal(score(bare, path).x, bare.cohort.x)
    with pytest.raises(DataError, match="no header"):
        score(model, path)


def test_an_external_outcome_in_other_words_is_refused(model):
    with pytest.raises(DataError, match="'ill'"):
        outcomes(model, NEW.assign(outcome="ill"))


def test_a_stream_gives_the_same_rows_and_judges_the_whole_file(model, tmp_path, monkeypatch):
    monkeypatch.setattr("workup.reading.formats.grid.block_rows", lambda columns: 100)
    table = clinic(3000, 2).sort_values("crp")
    table.to_csv(path := tmp_path / "long.csv", index=False)
    blocks = list(stream_patients(path, model.cohort.schema, model.profile))
    assert len(blocks) > 20
    np.testing.assert_array_equal(np.vstack([b.x for b in blocks]), score(model, table).x)
    assert sum((~block.scorable).sum() for block in blocks) < 3000 / 500
    table.assign(weight=table.weight * 2.2).to_csv(path, index=False)
    with pytest.raises(DataError, match="other units"):
        list(stream_patients(path, model.cohort.schema, model.profile))


def test_real_held_out_patients_are_scored_and_seldom_called_unusual():
    frame = load_breast_cancer(as_frame=True).frame
    fold = np.arange(len(frame)) % 3
    held = [score(read(frame[fold != k], target="target"), frame[fold == k]) for k in range(3)]
    assert sum((~part.scorable).sum() for part in held) <= 1
    assert sum("unlike" in warning for part in held for warning in part.warnings) < 0.02 * len(
        frame
    )


def test_with_gaps_the_distance_is_that_of_the_measured_values(model):
    shape = model.profile.shape
    x = score(model, NEW[:1].assign(age=None, bmi=15, weight=110)).x
    z = (novelty._compressed(x[0, shape.columns], shape.knee) - shape.mean) / shape.scale
    seen = ~np.isnan(z)
    exact = mahalanobis(z[seen], 0 * z[seen], np.linalg.inv(shape.correlation[np.ix_(seen, seen)]))
    assert novelty.distances(shape, x)[0] == pytest.approx(exact**2)


def test_reading_loads_no_heavy_library():
    code = "import sys, workup.dataset; sys.exit(bool({'scipy', 'sklearn'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
