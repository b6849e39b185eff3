"""Many settings from one fit: fewer and shallower trees, fewer neighbours, the next penalty."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from workup.core.arrays import Floats
from workup.core.protocols import Fitted, Job
from workup.models.catalogue import FAMILIES
from workup.models.families import boosting, forests, margins, simple
from workup.models.learner import Classifier, Encoded, Learner
from workup.models.tuning.spaces import Settings
from workup.models.wrappers import Wrapper

SWEEP_COST = 3
"""In plain fits, roughly: the largest candidate is grown, and all of them are scored."""
NEWTON_MOST = 100
"""Columns times classes. Past this, Newton's few steps cost more than the many of L-BFGS."""

Risks = Callable[[Floats], list[Floats]]
"""From raw rows to their risks under each of several settings."""


@dataclass(frozen=True)
class Path:
    shared: tuple[str, ...]
    """Candidates that differ in these settings alone come from one call of `fit`."""
    fit: Callable[[Learner, Job, Sequence[Settings]], Risks]


@dataclass(frozen=True)
class Several(Fitted):
    """The risks of every candidate side by side, which wrappers pass on like any others."""

    risks: Risks

    def risk(self, x: Floats) -> Floats:
        return np.hstack(self.risks(x))


@dataclass(frozen=True)
class Sweep(Wrapper):
    """Stands in for a learner, and fits it under all of `variants` at once."""

    recipe: Learner
    path: Path
    variants: tuple[Settings, ...]

    def seconds(self, rows: int, columns: int) -> float:
        return SWEEP_COST * super().seconds(rows, columns)

    def fit_many(self, jobs: Sequence[Job]) -> list[Several]:
        return [Several(self.path.fit(self.recipe, job, self.variants)) for job in jobs]


def sweeps(learner: Learner, candidates: Sequence[Settings]) -> Iterator[tuple[list[int], Sweep]]:
    """The candidates that each fit serves, by their places. The family must be in `PATHS`."""
    path = PATHS[learner.family.learn]
    full = [{**learner.family.defaults, **learner.using(**c).settings} for c in candidates]
    branches: dict[str, list[int]] = {}
    for place, settings in enumerate(full):
        rest = {name: value for name, value in settings.items() if name not in path.shared}
        branches.setdefault(repr(rest), []).append(place)
    for places in branches.values():
        variants = tuple(full[place] for place in places)
        yield places, Sweep(learner.using(**variants[0]), path, variants)


def _each(fitted: Encoded, classifiers: Sequence[Classifier], x: Floats) -> list[Floats]:
    return [replace(fitted, classifier=classifier).risk(x) for classifier in classifiers]


def _tree_counts(learner: Learner, job: Job, variants: Sequence[Settings]) -> Risks:
    fitted = learner.using(trees=max(v["trees"] for v in variants)).fit(job)
    trees: Any = fitted.classifier
    return partial(_each, fitted, [trees.first(v["trees"]) for v in variants])


def _counts_and_depths(learner: Learner, job: Job, variants: Sequence[Settings]) -> Risks:
    """Trees are grown greedily, so a deep one that is cut short is as good as a shallow one."""
    depths = list(dict.fromkeys(v["depth"] for v in variants))
    most = {"trees": max(v["trees"] for v in variants)} if "trees" in variants[0] else {}
    deepest = None if None in depths else max(depths)
    fitted = learner.using(depth=deepest, **most).fit(job)

    def at(depth: int | None) -> Any:
        if depth is None or depth == deepest:
            return fitted.classifier
        if isinstance(fitted.classifier, forests.Forest):
            return cut(fitted.classifier, depth)
        return learner.using(depth=depth, **most).fit(job).classifier

    grown = {depth: at(depth) for depth in depths}
    return partial(_each, fitted, [grown[v["depth"]].first(v.get("trees", 1)) for v in variants])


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


def _neighbours(learner: Learner, job: Job, variants: Sequence[Settings]) -> Risks:
    """One search for the most neighbours that any candidate wants."""
    fitted = learner.using(neighbours=None).fit(job)
    assert isinstance(fitted.classifier, simple.Estimator)
    index = fitted.classifier.estimator
    counts = [min(v["neighbours"] or index.n_neighbors, len(job.train)) for v in variants]
    outcomes = np.eye(fitted.classes)[job.train.y[simple.search_order(len(job.train))]]

    def risks(x: Floats) -> list[Floats]:
        distances, nearest = index.kneighbors(fitted.encoder(x), max(counts))
        # Neighbours at no distance outweigh all others, as in scikit-learn.
        weights = {"uniform": np.ones_like(distances), "distance": 1 / (distances + 1e-100)}
        votes = {name: (w[..., None] * outcomes[nearest]).cumsum(1) for name, w in weights.items()}
        tallies = (votes[v["weighting"]][:, k - 1] for v, k in zip(variants, counts, strict=True))
        return [tally / tally.sum(axis=1, keepdims=True) for tally in tallies]

    return risks


def _penalties(learner: Learner, job: Job, variants: Sequence[Settings]) -> Risks:
    """From the strongest penalty to the weakest, each fit starting where the last one ended."""
    from sklearn.linear_model import LogisticRegression

    fitted, train = Learner("", FAMILIES["dummy"], scaled=learner.scaled).fit(job), job.train
    z, lines = fitted.encoder(train.x), {}
    solver = "newton-cholesky" if z.shape[1] * len(fitted.seen) <= NEWTON_MOST else "lbfgs"
    model = LogisticRegression(solver=solver, max_iter=1000, warm_start=True)
    for penalty in sorted({v["C"] for v in variants}):
        model.C = penalty
        model.fit(z, train.y, train.weights)
        lines[penalty] = simple.Linear(model.coef_, model.intercept_)
    return partial(_each, fitted, [lines[v["C"]] for v in variants])


def _whole_kernels(learner: Learner, job: Job, variants: Sequence[Settings]) -> Risks:
    """libsvm works a kernel out cell by cell, which takes longer than the rest of its fit."""
    kernel, gamma = variants[0]["kernel"], variants[0]["gamma"]
    if len(job.train) <= margins.EXACT_KERNEL_ROWS and kernel in ("rbf", "linear"):
        learner = learner.using(kernel=partial(_rbf, gamma) if kernel == "rbf" else np.inner)
    fitted = {C: learner.using(C=C).fit(job) for C in {v["C"] for v in variants}}
    return lambda x: [fitted[v["C"]].risk(x) for v in variants]


def _rbf(gamma: float | str, z: Floats, training: Floats) -> Floats:
    """scikit-learn's `rbf_kernel` spends longer on checking a small table than on this."""
    width = margins.kernel_width(gamma, training)
    kernel = z @ (2 * width * training.T)
    kernel -= width * np.square(z).sum(axis=1, keepdims=True)
    kernel -= width * np.square(training).sum(axis=1)
    return np.exp(kernel, out=kernel)


_FOREST = Path(("trees", "depth"), _counts_and_depths)
_BOOSTING = Path(("trees",), _tree_counts)
PATHS: dict[Callable[..., Classifier], Path] = {
    simple.logistic: Path(("C",), _penalties),
    simple.nearest_neighbours: Path(("neighbours", "weighting"), _neighbours),
    margins.kernel_svm: Path(("C",), _whole_kernels),
    forests.decision_tree: _FOREST,
    forests.random_forest: _FOREST,
    forests.extra_trees: _FOREST,
    boosting.adaboost: _BOOSTING,
    boosting.gradient_boosting: _BOOSTING,
    boosting.lightgbm: _BOOSTING,
    boosting.xgboost: _BOOSTING,
}
