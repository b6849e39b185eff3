"""Where the outcome shows in the training rows, judged apart from any model under test."""

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.cohort import Cohort
from workup.corruptions.scale import Scale


def strongest_first(train: Cohort) -> list[int]:
    """Column positions, by how much of each one's variance the outcome explains."""
    strength = train.once(strongest_first, lambda: _strength(train))
    return list(map(int, np.argsort(-strength, kind="stable")))


def linear_risks(rows: Cohort, train: Cohort) -> Floats:
    """Each class's probability under a logistic regression that weighs the classes equally."""
    from sklearn.linear_model import LogisticRegression

    model = train.once(
        linear_risks,
        lambda: LogisticRegression(C=0.1, class_weight="balanced", max_iter=1000).fit(
            _standardised(train.x, train)[0], train.y
        ),
    )
    risks = np.zeros((len(rows), len(train.schema.classes)))
    risks[:, model.classes_] = model.predict_proba(_standardised(rows.x, train)[0])
    return risks


def _strength(train: Cohort) -> Floats:
    """Eta squared for a number and phi squared for a category, less what chance would give."""
    z, source = _standardised(train.x, train)
    present = np.flatnonzero(train.counts)
    between = sum(train.counts[k] * z[train.y == k].mean(axis=0) ** 2 for k in present)
    chance = (len(present) - 1) * z.var(axis=0)
    return np.asarray(np.bincount(source, between - chance, train.x.shape[1]), dtype=float)


def _standardised(x: Floats, train: Cohort) -> tuple[Floats, Ints]:
    """Centred columns, one for each category, with gaps and wild values at 0; and their sources."""
    scale = Scale.of(train)
    numbers = np.flatnonzero(~scale.is_category)
    blocks = [
        ((scale.tamed(x) - scale.mean) / np.where(scale.sd > 0, scale.sd, np.inf))[:, numbers]
    ]
    source = [numbers]
    for i in np.flatnonzero(scale.is_category):
        codes, counts = np.unique(scale.ordered[: scale.measured[i], i], return_counts=True)
        shares = counts / counts.sum()
        block = ((x[:, [i]] == codes) - shares) / np.sqrt(shares)
        blocks.append(np.where(np.isnan(x[:, [i]]), 0.0, block))
        source.append(np.full(len(codes), i))
    return np.nan_to_num(np.hstack(blocks)), np.concatenate(source)
