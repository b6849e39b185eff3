"""No saved model holds a patient's value, however it has to be worked out."""

import io
import json
import re
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from tests.simulate import cohort
from workup.core.protocols import Job
from workup.models.encoding import Encoder
from workup.outcomes.classes.catalogue import FAMILIES, by_name
from workup.predictor.codec import Reader, Writer

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
SHAREABLE = [name for name, family in FAMILIES.items() if not family.keeps_rows]


def saved_numbers(model):
    """Every number in the model's files, as a stranger could read them."""
    write = Writer()
    texts, arrays = [json.dumps(write(model))], []
    for path, content in write.files.items():
        if path.endswith(".npy"):
            arrays.append(np.load(io.BytesIO(content)))
        elif path.endswith(".skops"):
            with zipfile.ZipFile(io.BytesIO(content)) as inner:
                names = [name for name in inner.namelist() if name.endswith(".npy")]
                arrays += [np.load(io.BytesIO(inner.read(name))) for name in names]
        elif path.endswith(".xgboost"):
            texts.append(Reader(write.files.get, ())({"file": path}).save_raw("json").decode())
        else:
            texts.append(content.decode())
    arrays.append([*map(float, re.findall(r"-?\d+\.\d+(?:[eE][-+]?\d+)?", " ".join(texts)))])
    numbers = np.concatenate([np.ravel(each).astype(float) for each in arrays])
    return np.unique(numbers[np.isfinite(numbers)])


def recovered(name, visits):
    """The largest share of the values of a column, or of their midpoints, in the file."""
    rows = cohort(100, gaps=0).take(np.arange(100).repeat(visits))
    model = by_name(name).fit(Job(rows, 0))
    numbers, shares = saved_numbers(model), []
    for x in (rows.x[:, 0], model.encoder(rows.x)[:, 0]):
        values = np.unique(x)[5:-5]
        for secrets in (values, (values[1:] + values[:-1]) / 2):
            shares.append(np.isclose(secrets[:, None], numbers, 2e-7, 0).any(axis=1).mean())
    return max(shares)


@pytest.mark.parametrize("visits", [1, 5])
@pytest.mark.parametrize("name", SHAREABLE)
def test_no_value_or_midpoint_of_two_can_be_read_from_the_file(name, visits):
    assert recovered(name, visits) < 0.03


def test_the_attack_works_on_a_model_that_holds_rows():
    assert recovered("knn", 1) == 1


@pytest.mark.parametrize("patients", [20, 60, 400])
@pytest.mark.parametrize(
    ("usual", "spread", "wild"), [(130, 20, (1400, 9000)), (130, 20, (12, 14)), (0, 0, (3, 7))]
)
def test_the_encoder_is_the_same_whatever_a_lone_wild_value_is(patients, usual, spread, wild):
    rows, encoders = cohort(patients, gaps=0), set()
    for value in wild:
        x = rows.x.copy()
        x[:, 0] = usual + spread * x[:, 0]
        x[0, 0] = value
        encoders.add(Encoder.fit(replace(rows, x=x)).content)
    assert len(encoders) == 1
