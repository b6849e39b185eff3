"""For each kind of outcome, a wide model taken apart gives what the whole gives."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from tests.contracts.kinds import SAMPLES
from workup.core.protocols import Job
from workup.core.schema import Column
from workup.explain.scoring import Sum, with_values
from workup.explain.shapley import sampled
from workup.models.calibration import with_line
from workup.models.vote import Vote

WIDTH = 400
KINDS = ["a time", "competing events", "a number", "ordered classes"]


@cache
def wide(kind):
    """Its first columns have gaps."""
    rows = SAMPLES[kind](70)
    noise = np.random.default_rng(0).normal(size=(70, WIDTH - rows.x.shape[1]))
    columns = (*rows.schema.columns, *(Column(f"g{j}") for j in range(noise.shape[1])))
    return replace(rows, schema=replace(rows.schema, columns=columns), x=np.hstack([rows.x, noise]))


def learner(outcome, name):
    if name == "vote":
        return Vote(
            tuple(learner(outcome, each) for each in ("regression", "et", "gbc")), (3, 1, 2)
        )
    if name == "regression":
        return outcome.learner(name, outcome.regression, "cpu")
    return outcome.learner(name, name, "cpu", trees=5 if name == "gbc" else 30)


@pytest.mark.parametrize("name", ["regression", "et", "gbc", "vote"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_terms_give_the_figures_of_the_whole(kind, name):
    rows = wide(kind)
    outcome, gappy = rows.schema.outcome, np.isnan(rows.x).any(axis=1)
    model = learner(outcome, name).fit_many([Job(rows, 0)])[0]
    model = with_line(model, outcome.calibration(model.predict(rows.x), rows.y))
    split = outcome.explainable(model, WIDTH)
    assert isinstance(split, Sum)
    for x in (rows.x[~gappy][:3], rows.x[gappy][:3]):
        found, truth = (
            (
                sampled(predict, x[:1], x[1:2]).values,
                with_values(predict, x, np.arange(3), x[::-1, :3].T),
            )
            for predict in (split, model.predict)
        )
        assert np.abs(truth[0]).max() > 1e-4
        for own, true in zip(found, truth, strict=True):
            np.testing.assert_allclose(own, true, atol=1e-9)
