"""Seven models on the Wisconsin table as its columns and its outcomes are spoilt."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from statistics import median_low
from typing import Any

import numpy as np
import pandas as pd

from workup.core.arrays import rng_for
from workup.core.cohort import Cohort
from workup.core.estimate import Estimate
from workup.core.experiment import CLEAN, Predictions, Scenario
from workup.core.protocols import Learner
from workup.core.resampling import k_fold
from workup.corruptions import FalseValues, FlipLabels, Noise
from workup.models.family import Grid
from workup.models.tuning import Tuned, candidates
from workup.outcomes.classes.catalogue import by_name
from workup.outcomes.classes.networks.curves import learning_curves
from workup.outcomes.classes.networks.settings import SPACES
from workup.studies.papers import figure_data
from workup.studies.papers.arms import Arm, NotRun, PaperSetup, Run
from workup.studies.papers.claims import MARGIN, Claim, Support, above, below, gains
from workup.studies.papers.figure_data import FigureData
from workup.studies.papers.learners import unscaled, with_defaults
from workup.studies.papers.paper import Paper
from workup.studies.papers.results import Key, Results, Row
from workup.studies.papers.sources import NUCLEUS
from workup.studies.stress.importance_shift import Importances, above_average, importance_table

COLUMNS = tuple(f"{name}_mean" for name in NUCLEUS)
FALSE = {f"set {k}": FalseValues(1, COLUMNS[1 - k :], between=(0, 1)) for k in range(2, 8)}
NOISE_SD = 0.1
FLIPPED = {f"{share:.0%} of training labels flipped": share for share in (0.1, 0.2, 0.4)}
GROUPS = {
    "sets 1 to 8": [f"set {k}" for k in range(1, 9)],
    "sets n2 to n7": [f"set n{k}" for k in range(2, 8)],
    "sets t2 to t7": [f"set t{k}" for k in range(2, 8)],
}
MODELS = ("dnn-small", "xgb", "rf", "svm", "knn", "cnn", "bert")
TRAINING = {"batch": 32, "learning_rate": 0.001, "validation": 0.3, "patience": 0}
_TREES = (50, 100, 200)
GRIDS: dict[str, tuple[Grid, ...]] = {
    "xgb": ({"depth": (3, 5, 7), "rate": (0.01, 0.1, 0.2), "trees": _TREES},),
    "rf": ({"depth": (None, 10, 20), "trees": _TREES, "criterion": ("gini", "entropy")},),
    "svm": (
        {"C": (0.1, 1, 10), "kernel": ("linear",)},
        {"C": (0.1, 1, 10), "gamma": (0.1, 0.5, 1)},
    ),
    "knn": (
        {
            "neighbours": (3, 5, 7),
            "weighting": ("uniform", "distance"),
            "metric": ("manhattan", "euclidean"),
        },
    ),
}
UNTUNED: dict[str, dict[str, Any]] = {
    "xgb": {"trees": 100, "depth": 3, "rate": 0.1, "row_share": 1, "column_share": 1},
    "rf": {"trees": 100, "depth": None, "leaf": 1, "split": 2, "criterion": "gini"},
    "svm": {"C": 1.0, "gamma": "scale", "kernel": "rbf"},
    "knn": {"neighbours": 3, "weighting": "uniform", "metric": "euclidean"},
}
"""Where each search starts. It uses the catalogue's families, whose candidates share their fits."""
DRAWN = 6
"""Candidates drawn from a network's grid."""


def tables(setup: PaperSetup) -> dict[str, Cohort]:
    """Each set is spoilt once, as a whole. No draw depends on an outcome, so nothing leaks."""
    clean = setup.tables["wdbc"].select(COLUMNS)
    sets = {"set 1": clean}
    for name, damage in FALSE.items():
        sets[name] = damage(clean, clean, rng_for(setup.seed, damage.kind))
    sets["set 8"] = clean.select(COLUMNS[:4])
    for k in range(2, 8):
        noise = Noise(NOISE_SD, COLUMNS[1 - k :])
        sets[f"set n{k}"] = noise(clean, clean, rng_for(setup.seed, noise.kind))
    return sets


def models(setup: PaperSetup) -> dict[str, Learner | NotRun]:
    from sklearn.svm import LinearSVC

    return {
        "dnn-small": setup.network("dnn-small", epochs=200, **TRAINING),
        "xgb": with_defaults("xgb", max_depth=3, learning_rate=0.1, n_estimators=100, n_jobs=1),
        "rf": with_defaults("rf"),
        "svm": unscaled("svm", LinearSVC()),
        "knn": with_defaults("knn", n_neighbors=3),
        "cnn": setup.network("cnn", epochs=20, **TRAINING),
        "bert": setup.network("bert", epochs=20, tokens=32, headings=False, **TRAINING),
    }


def _tuned(seed: int, learner: Any) -> Learner:
    if learner.name in GRIDS:
        is_svm = learner.name == "svm"
        family = replace(by_name("svm-rbf" if is_svm else learner.name), scaled=is_svm)
        return Tuned(family.using(**UNTUNED[learner.name]), GRIDS[learner.name])
    grid = candidates(learner, [SPACES[learner.name]])[1:]
    drawn = rng_for(seed, learner.name).permutation(len(grid))[:DRAWN]
    return Tuned(learner, tuple({k: (value,) for k, value in grid[i].items()} for i in drawn))


def arms(setup: PaperSetup) -> Iterator[Arm]:
    """Each of ten folds is a 90/10 split; together they score every patient once."""
    sets, plain, seed = tables(setup), models(setup), setup.seed
    tuned = {name: setup.tuning(learner, partial(_tuned, seed)) for name, learner in plain.items()}
    random = FlipLabels(0.5)
    conditions = {name: (table, table, CLEAN) for name, table in sets.items()}
    for k in range(2, 8):
        table = sets[f"set n{k}"]
        spoilt = random(table, table, rng_for(seed, "labels", k))
        conditions[f"set t{k}"] = (spoilt, table, Scenario(train=random))
    for suffix, learners, split in (
        ("", plain, (10, setup.effort.repeats)),
        (", tuned", tuned, (5, 1)),
    ):
        for name, (printed, true, scenario) in conditions.items():
            designs = k_fold(printed, *split, seed), k_fold(true, *split, seed)
            for model, learner in learners.items():
                inspect = Importances() if _has_importances(name + suffix, model) else None
                protocol = Run(designs[0], learner, inspect=inspect)
                leak_free = Run(designs[1], learner, scenario, inspect)
                yield Arm("wdbc", name + suffix, model, protocol, leak_free, by_fold=True)
    clean = k_fold(sets["set 1"], 10, setup.effort.repeats, seed)
    for name, share in FLIPPED.items():
        for model, learner in plain.items():
            yield Arm("wdbc", name, model, None, Run(clean, learner, Scenario(FlipLabels(share))))


def _has_importances(condition: str, model: str) -> bool:
    return condition in GROUPS["sets 1 to 8"] and model in ("rf", "xgb")


def _inspected(results: Results) -> dict[tuple[str, str], Predictions]:
    return {
        (condition, model): result.protocol
        for (_, condition, model), result in results.arms.items()
        if _has_importances(condition, model) and result.protocol
    }


def across(key: Key, rows: Sequence[Row], reduce: Callable[..., Any]) -> Row:
    """The lowest, highest or mean of several rows: on each split, and on each bootstrap draw."""
    ran = [row for row in rows if len(row.splits)]
    if not ran:
        return Row(key, not_run=rows[0].not_run)
    absent = sorted({row.key.model for row in rows} - {row.key.model for row in ran})
    estimates = [[row.leak_free.value, *row.leak_free.draws] for row in ran]
    splits = reduce([row.splits for row in ran], axis=0)
    return Row(key, splits, Estimate.of(reduce(estimates, axis=0)), without=tuple(absent))


def facts(results: Results) -> Iterator[Row]:
    for (condition, model), fitted in _inspected(results).items():
        shares = np.array([record.inspected["importances"] for record in fitted.records])
        for name, is_above in zip(NUCLEUS, above_average(shares).T, strict=False):
            metric = f"{name.replace('_', ' ')} above average importance"
            yield Row(Key("wdbc", condition, model, metric), is_above.astype(float))
    for group, sets in GROUPS.items():
        every = [results["wdbc", name, model, "accuracy"] for name in sets for model in MODELS]
        yield across(Key("wdbc", group, "all", "mean accuracy"), every, np.mean)
        for model in MODELS:
            rows = [results["wdbc", f"{name}, tuned", model, "accuracy"] for name in sets]
            yield across(Key("wdbc", f"{group}, tuned", model, "lowest accuracy"), rows, np.min)
            yield across(Key("wdbc", f"{group}, tuned", model, "highest accuracy"), rows, np.max)


def figures(results: Results) -> Iterator[FigureData]:
    sets, first = tables(results.setup), GROUPS["sets 1 to 8"]
    for name in first:
        yield figure_data.associations(name, sets[name])
    importances = pd.concat(
        importance_table(fitted, FALSE.get(name)).assign(model=model, false=name.split()[-1])
        for (name, model), fitted in _inspected(results).items()
    )
    yield FigureData("importances", (importances,))
    networks = {name: results.arms["wdbc", name, "dnn-small"].protocol for name in first}
    if notes := {n: [r.notes for r in each.records[:3]] for n, each in networks.items() if each}:
        yield FigureData("learning", (learning_curves(notes),))


def claims(results: Results) -> Iterator[Claim]:
    def row(condition: str, model: str = "rf") -> Row:
        return results["wdbc", condition, model, "accuracy"]

    def change(condition: str, model: str = "rf") -> Estimate:
        return row(condition, model).leak_free - row("set 1", model).leak_free

    def cnn_leads(condition: str) -> Support:
        cnn = row(condition, "cnn").leak_free
        others = (row(condition, model) for model in MODELS if model != "cnn")
        return min(above(cnn - other.leak_free, 0) for other in others if not other.not_run)

    ran = [m for m in MODELS if not (row("set 1", m).not_run or row("set 7", m).not_run)]
    changes = {model: change("set 7", model) for model in ran}
    any_gains = max(map(gains, changes.values()))
    yield Claim("false columns", any_gains, changes=changes, clean=row("set 1"), false=row("set 7"))
    noise = change("set n7")
    yield Claim("noise", above(noise, -MARGIN), sd=NOISE_SD, change=noise)
    sets = [*GROUPS["sets 1 to 8"], *GROUPS["sets n2 to n7"]]
    scores = np.array([[row(name, model).leak_free.value for model in MODELS] for name in sets])
    wins = Counter(MODELS[place] for place in np.nanargmax(scores, axis=1))
    if np.isfinite(row("set 1", "cnn").leak_free.value):
        leads = median_low(map(cnn_leads, sets))
        yield Claim("cnn", leads, sets=len(sets), wins=wins, false=row("set 7", "cnn"))
    knn = change("set 7", "knn")
    unmoved = min(above(knn, -MARGIN), below(knn, MARGIN))
    yield Claim("knn", unmoved, change=knn, clean=row("set 1", "knn"))
    flipped = [row(name).leak_free for name in FLIPPED]
    yield Claim("wrong labels", gains(row("set 7").leak_free - flipped[-1]), flipped=flipped)
    chance = 1 - results.setup.tables["wdbc"].y.mean()
    at_chance = below(flipped[1], chance + MARGIN)
    yield Claim("chance", at_chance, flipped=flipped[1], random=row("set t2"))


HEADLINE = tuple(
    ("wdbc", condition, model, "accuracy")
    for model, conditions in (
        ("rf", ("set 1", "set 7", "set 8", "set t2", *FLIPPED)),
        ("knn", ("set 1", "set 7")),
        ("cnn", ("set 1", "set 7")),
        ("bert", ("set 1", "set 7")),
    )
    for condition in conditions
)
PAPER = Paper("corrupted-features", ("wdbc",), HEADLINE, arms, facts, figures, claims)
