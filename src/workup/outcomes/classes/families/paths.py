"""Many settings from one fit: fewer and shallower trees, fewer neighbours, the next penalty."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from workup.core.arrays import Floats
from workup.core.protocols import Job
from workup.models.family import (
    Encoded,
    FamilyLearner,
    FittedFamily,
    Risks,
    Settings,
    SettingsPath,
    encoded,
    fit_linear,
)
from workup.models.trees.forests import BINNED_TREES, TREES
from workup.outcomes.classes.families import forests, margins, simple

NEWTON_MOST = 100
"""Columns times classes. Past this, Newton's few steps cost more than the many of L-BFGS."""


def _each(fitted: Encoded, classifiers: Sequence[FittedFamily], x: Floats) -> list[Floats]:
    rows = fitted.encoder.filled(x)
    return [replace(fitted, fitted=classifier).of_filled(rows) for classifier in classifiers]


def _tree_counts(learner: FamilyLearner, job: Job, variants: Sequence[Settings]) -> Risks:
    fitted = learner.using(trees=max(v["trees"] for v in variants)).fit(job)
    trees: Any = fitted.fitted
    return partial(_each, fitted, [trees.first(v["trees"]) for v in variants])


def _counts_and_depths(learner: FamilyLearner, job: Job, variants: Sequence[Settings]) -> Risks:
    """Trees are grown greedily, so a deep one that is cut short is as good as a shallow one."""
    depths = list(dict.fromkeys(v["depth"] for v in variants))
    is_binned = learner.approximation(job.train.real_rows, len(np.unique(job.train.y)))
    counts = [v.get("trees", 1) or (BINNED_TREES if is_binned else TREES) for v in variants]
    most = {"trees": max(counts)} if "trees" in variants[0] else {}
    deepest = None if None in depths else max(depths)
    fitted = learner.using(depth=deepest, **most).fit(job)

    def at(depth: int | None) -> Any:
        if depth is None or depth == deepest:
            return fitted.fitted
        if isinstance(fitted.fitted, forests.Forest):
            return cut(fitted.fitted, depth)
        return learner.using(depth=depth, **most).fit(job).fitted

    grown = {depth: at(depth) for depth in depths}
    parts = [grown[v["depth"]].first(count) for v, count in zip(variants, counts, strict=True)]
    return partial(_each, fitted, parts)


def cut(forest: forests.Forest, depth: int) -> forests.Forest:
    """The forest with every node at `depth` made a leaf."""
    root = np.repeat(forest.starts[:-1], np.diff(forest.starts))
    nodes = forest.starts[:-1]
    for _ in range(depth):
        nodes = nodes[forest.left[nodes] >= 0]
        nodes = np.concatenate([side[nodes] + root[nodes] for side in (forest.left, forest.right)])
    if not len(nodes):
        return forest
    left, right = forest.left.copy(), forest.right.copy()
    left[nodes] = right[nodes] = -1
    return replace(forest, left=left, right=right)


def _neighbours(learner: FamilyLearner, job: Job, variants: Sequence[Settings]) -> Risks:
    """One search for the most neighbours that any candidate wants."""
    fitted = learner.using(neighbours=None).fit(job)
    assert isinstance(fitted.fitted, simple.Estimator)
    index = fitted.fitted.estimator
    counts = [min(v["neighbours"] or index.n_neighbors, len(job.train)) for v in variants]
    outcomes = np.eye(fitted.outputs)[job.train.y[simple.search_order(len(job.train))]]

    def side_by_side(z: Floats) -> Floats:
        distances, nearest = index.kneighbors(z, max(counts))
        # Neighbours at no distance outweigh all others, as in scikit-learn.
        weights = {"uniform": np.ones_like(distances), "distance": 1 / (distances + 1e-100)}
        votes = {name: (w[..., None] * outcomes[nearest]).cumsum(1) for name, w in weights.items()}
        tallies = (votes[v["weighting"]][:, k - 1] for v, k in zip(variants, counts, strict=True))
        return np.hstack([tally / tally.sum(axis=1, keepdims=True) for tally in tallies])

    return lambda x: np.hsplit(fitted.encoder.filled(x).average(side_by_side), len(variants))


def _penalties(learner: FamilyLearner, job: Job, variants: Sequence[Settings]) -> Risks:
    """From the strongest penalty to the weakest, each fit starting where the last one ended."""
    from sklearn.linear_model import LogisticRegression

    train, fitted = job.train, {}
    seen, width = np.unique(train.y), len(encoded(train, learner.scaled)[0].source)
    solver = "newton-cholesky" if width * len(seen) <= NEWTON_MOST else "lbfgs"
    model = LogisticRegression(solver=solver, max_iter=1000, warm_start=True)

    def learn(z: Floats) -> FittedFamily:
        model.fit(z, train.y, train.weights)
        return simple.Linear(model.coef_, model.intercept_)

    for penalty in sorted({v["C"] for v in variants}):
        model.C = penalty
        fitted[penalty] = Encoded(
            *fit_linear(train, learner.scaled, learn), seen, len(train.counts)
        )
    return lambda x: [fitted[v["C"]].predict(x) for v in variants]


def _whole_kernels(learner: FamilyLearner, job: Job, variants: Sequence[Settings]) -> Risks:
    """libsvm works a kernel out cell by cell, which takes longer than the rest of its fit."""
    from sklearn import config_context
    from sklearn.metrics.pairwise import rbf_kernel

    kernel, gamma = variants[0]["kernel"], variants[0]["gamma"]
    known: dict[tuple[bytes, bytes], Floats] = {}

    def rbf(z: Floats, training: Floats) -> Floats:
        """Every penalty asks for the same kernels."""
        if (key := (z.tobytes(), training.tobytes())) not in known:
            with config_context(assume_finite=True, skip_parameter_validation=True):
                known[key] = rbf_kernel(z, training, margins.kernel_width(gamma, training))
        return known[key]

    if job.train.real_rows <= margins.EXACT_KERNEL_ROWS and kernel in ("rbf", "linear"):
        learner = learner.using(kernel=rbf if kernel == "rbf" else np.inner)
    fitted = {C: learner.using(C=C).fit(job) for C in {v["C"] for v in variants}}
    known.clear()
    return lambda x: [fitted[v["C"]].predict(x) for v in variants]


PENALTIES = SettingsPath(("C",), _penalties)
NEIGHBOURS = SettingsPath(("neighbours", "weighting"), _neighbours)
KERNELS = SettingsPath(("C",), _whole_kernels)
FOREST = SettingsPath(("trees", "depth"), _counts_and_depths)
BOOSTING = SettingsPath(("trees",), _tree_counts)
