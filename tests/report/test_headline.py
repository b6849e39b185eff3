"""The saved model has one AUC and one interval, wherever they appear."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from tests import simulate
from tests.runs import analysed
from workup.report.blocks import Table


def test_every_figure_of_the_saved_model_is_the_headline():
    result = analysed(
        simulate.patients(200),
        models=["lr", "lda", "nb"],
        repeats=2,
        baseline="crp",
        studies=["stability", "stress"],
        stress_kinds=["noise"],
    )
    summary, name = result.summary(), result.model.name
    headline = [summary["headline"][key] for key in ("auc", "low", "high")]
    assert headline[0] < result.comparison.chosen.scores.primary.value  # Choosing cost something.
    blocks = [block for section in result.comparison.sections for block in section.blocks]
    tables = {block.name: block for block in blocks if isinstance(block, Table)}
    row = next(each for each in summary["models"] if each["chosen"])
    card = result.model.card.development.measures["auc"]
    for figures in (
        [row["auc"], row["low"], row["high"]],
        tables["saved-model"].data.iloc[0, 1:].tolist(),
        result.evidence.baseline.frame().iloc[0, 2:].tolist(),
        list(summary["learning_curve"]["points"][-1].values())[1:],
        [card.value, card.low, card.high],
    ):
        assert figures == pytest.approx(headline)
    shown = tables["models"].shown.set_index("Short name").AUC[name]
    assert str(shown) == "{:.3f} ({:.3f} to {:.3f})".format(*headline)
    clean = result.stress.frame().query("model == @name and level == 0").auc
    assert np.allclose(clean, headline[0])


def test_with_three_classes_the_headline_is_a_mean_and_gives_each():
    table = simulate.patients(300)
    noisy = table.glucose + np.random.default_rng(0).normal(0, 12, 300)
    table["outcome"] = pd.cut(noisy, [0, 105, 125, 999], labels=["a", "b", "c"], ordered=False)
    result = analysed(table, holdout=0.5)
    held, sentence = result.predictions, result.sentences[1]
    each = {k: roc_auc_score(held.outcome == k, held[f"risk_{k}"]) for k in "abc"}
    assert f"a mean AUC of {np.mean(list(each.values())):.2f}" in sentence
    by_class = result.model.card.development.by_view
    for (label, auc), own in zip(each.items(), by_class, strict=True):
        assert f"{auc:.2f} ({own.low:.2f} to {own.high:.2f}) for {label}" in sentence
