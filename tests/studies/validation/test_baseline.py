"""The model against an existing score."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tests.runs import studied


def test_the_gain_over_a_score_is_paired_whichever_way_the_score_runs(training):
    table = training.assign(score=training.age // 10)
    table.loc[:49, "score"] = None
    up, down = (
        studied(t, baseline="score", holdout=0.5) for t in (table, table.assign(score=-table.score))
    )
    [fold] = up.choice.resampling.folds
    held = table.iloc[fold.test].dropna()
    auc = up.baseline.measures["auc"]
    assert auc["score"].value == pytest.approx(roc_auc_score(held.outcome == "Yes", held.score))
    assert auc["difference"].error < np.hypot(auc["model"].error, auc["score"].error)
    assert down.baseline.primary["difference"].value == pytest.approx(auc["difference"].value)
    assert "The model beats score" in studied(table, baseline="score").baseline.verdict
    assert up.baseline.patients == len(held)
