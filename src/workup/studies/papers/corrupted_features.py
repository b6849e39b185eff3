"""Seven models on the Wisconsin table as its columns and its outcomes are spoilt."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from workup.core.arrays import rng_for
from workup.core.cohort import Cohort
from workup.core.experiment import CLEAN, Predictions, Scenario
from workup.core.protocols import Learner
from workup.core.resampling import k_fold
from workup.core.words import listing
from workup.corruptions import FalseValues, FlipLabels, Noise
from workup.models.family import Grid
from workup.models.tuning import Tuned, candidates
from workup.outcomes.classes.catalogue import by_name
from workup.outcomes.classes.networks.settings import SPACES
from workup.studies.papers import exhibits
from workup.studies.papers.declaration import Arm, Bench, Claim, Exhibit, NotRun, Paper, Run
from workup.studies.papers.learners import as_shipped, family
from workup.studies.papers.results import Key, Results, Row
from workup.studies.papers.sources import NUCLEUS
from workup.studies.papers.summaries import across
from workup.studies.stress.importance_shift import Importances, above_average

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
DRAWN = 6
"""Candidates drawn from a network's grid."""


def tables(bench: Bench) -> dict[str, Cohort]:
    """Each set is spoilt once, as a whole. No draw depends on an outcome, so nothing leaks."""
    clean = bench.tables["wdbc"].select(COLUMNS)
    sets = {"set 1": clean}
    for name, damage in FALSE.items():
        sets[name] = damage(clean, clean, rng_for(bench.seed, damage.kind))
    sets["set 8"] = clean.select(COLUMNS[:4])
    for k in range(2, 8):
        noise = Noise(NOISE_SD, COLUMNS[1 - k :])
        sets[f"set n{k}"] = noise(clean, clean, rng_for(bench.seed, noise.kind))
    return sets


def models(bench: Bench) -> dict[str, Learner | NotRun]:
    return {
        "dnn-small": bench.network("dnn-small", epochs=200, **TRAINING),
        "xgb": family("xgb", depth=3, rate=0.1, trees=100, row_share=1, column_share=1),
        "rf": as_shipped("rf"),
        "svm": as_shipped("svm"),
        "knn": family("knn", neighbours=3),
        "cnn": bench.network("cnn", epochs=20, **TRAINING),
        "bert": bench.network("bert", epochs=20, tokens=32, headings=False, **TRAINING),
    }


def _tuned(seed: int, learner: Any) -> Learner:
    if learner.name in GRIDS:
        return Tuned(by_name("svm-rbf") if learner.name == "svm" else learner, GRIDS[learner.name])
    grid = candidates(learner, [SPACES[learner.name]])[1:]
    drawn = rng_for(seed, learner.name).permutation(len(grid))[:DRAWN]
    return Tuned(learner, tuple({k: (value,) for k, value in grid[i].items()} for i in drawn))


def arms(bench: Bench) -> Iterator[Arm]:
    """Each of ten folds is a 90/10 split; together they score every patient once."""
    sets, plain, seed = tables(bench), models(bench), bench.seed
    tuned = {name: bench.tuning(learner, partial(_tuned, seed)) for name, learner in plain.items()}
    random = FlipLabels(0.5)
    conditions = {name: (table, table, CLEAN) for name, table in sets.items()}
    for k in range(2, 8):
        table = sets[f"set n{k}"]
        spoilt = random(table, table, rng_for(seed, "labels", k))
        conditions[f"set t{k}"] = (spoilt, table, Scenario(train=random))
    for suffix, learners, split in (
        ("", plain, (10, bench.depth.repeats)),
        (", tuned", tuned, (5, 1)),
    ):
        for name, (printed, true, scenario) in conditions.items():
            designs = k_fold(printed, *split, seed), k_fold(true, *split, seed)
            for model, learner in learners.items():
                inspect = Importances() if _has_importances(name + suffix, model) else None
                protocol = Run(designs[0], learner, inspect=inspect)
                leak_free = Run(designs[1], learner, scenario, inspect)
                yield Arm("wdbc", name + suffix, model, protocol, leak_free, by_fold=True)
    clean = k_fold(sets["set 1"], 10, bench.depth.repeats, seed)
    for name, share in FLIPPED.items():
        for model, learner in plain.items():
            yield Arm("wdbc", name, model, None, Run(clean, learner, Scenario(FlipLabels(share))))


def _has_importances(condition: str, model: str) -> bool:
    return condition in GROUPS["sets 1 to 8"] and model in ("rf", "xgb")


def _inspected(results: Results) -> dict[tuple[str, str], Predictions]:
    return {
        (condition, model): outcome.protocol
        for (_, condition, model), outcome in results.outcomes.items()
        if _has_importances(condition, model) and outcome.protocol
    }


def facts(results: Results) -> Iterator[Row]:
    for (condition, model), fitted in _inspected(results).items():
        shares = np.array([record.inspected["importances"] for record in fitted.records])
        for name, above in zip(NUCLEUS, above_average(shares).T, strict=False):
            metric = f"{name.replace('_', ' ')} above average importance"
            yield Row(Key("wdbc", condition, model, metric), above * 1.0)
    for group, sets in GROUPS.items():
        every = [results["wdbc", name, model, "accuracy"] for name in sets for model in MODELS]
        yield across(Key("wdbc", group, "all", "mean accuracy"), every, np.mean)
        for model in MODELS:
            rows = [results["wdbc", f"{name}, tuned", model, "accuracy"] for name in sets]
            yield across(Key("wdbc", f"{group}, tuned", model, "lowest accuracy"), rows, np.min)
            yield across(Key("wdbc", f"{group}, tuned", model, "highest accuracy"), rows, np.max)


def show(results: Results) -> Iterator[Exhibit]:
    sets, first = tables(results.bench), GROUPS["sets 1 to 8"]
    for name in first:
        yield exhibits.associations(name, sets[name])
    yield exhibits.importances(_inspected(results), FALSE)
    yield from exhibits.learning({n: results.outcomes["wdbc", n, "dnn-small"] for n in first})


def verdict(results: Results) -> Iterator[Claim]:
    def row(condition: str, model: str = "rf") -> Row:
        return results["wdbc", condition, model, "accuracy"]

    false = {
        model: row("set 7", model).leak_free - row("set 1", model).leak_free
        for model in MODELS
        if not (row("set 1", model).not_run or row("set 7", model).not_run)
    }
    yield Claim(
        any(change.low > 0 for change in false.values()),
        "Some models do better as more columns turn false.",
        "With six false columns, accuracy changes by "
        f"{listing(f'{change:+.3f} for {model}' for model, change in false.items())}. The forest "
        f"on the clean set: {row('set 1')}. With the false columns: {row('set 7')}. Its published "
        "gain is one patient in 57.",
    )
    noise = row("set n7").leak_free - row("set 1").leak_free
    yield Claim(
        noise.low > -0.03,
        "Slight noise in six columns does little harm.",
        f"With noise of {NOISE_SD} SD, the forest's accuracy changes by {noise:+.3f}.",
    )
    sets = [*GROUPS["sets 1 to 8"], *GROUPS["sets n2 to n7"]]
    scores = np.array([[row(name, model).leak_free.value for model in MODELS] for name in sets])
    wins = Counter(MODELS[place] for place in np.nanargmax(scores, axis=1))
    if np.isfinite(row("set 1", "cnn").leak_free.value):
        yield Claim(
            2 * wins["cnn"] > len(sets),
            "The CNN is the most accurate model on most sets.",
            f"Of the {len(sets)} sets with true outcomes, "
            f"{listing(f'{model} leads in {count}' for model, count in wins.most_common())}. With "
            f"six false columns its accuracy is: {row('set 7', 'cnn')}.",
        )
    blind = row("set 7", "knn").leak_free - row("set 1", "knn").leak_free
    yield Claim(
        abs(blind.value) < 0.01,
        "Nearest neighbours is unmoved by false columns.",
        f"Its accuracy changes by {blind:+.3f}. We infer that the paper did not scale, and "
        f"then these small columns hardly count in a distance. On the clean set: "
        f"{row('set 1', 'knn')}.",
    )
    flipped = [row(name).leak_free for name in FLIPPED]
    yield Claim(
        flipped[-1].high < row("set 7").leak_free.low,
        "Enough wrong labels do more harm than false columns.",
        "With 10%, 20% and 40% of the training labels flipped, the forest's accuracy on the true "
        f"outcomes is {', '.join(f'{each:.3f}' for each in flipped)}.",
    )
    yield Claim(
        flipped[1].low < 1 - results.bench.tables["wdbc"].y.mean(),
        "Label noise leaves the models at chance.",
        f"With 20% of the training labels flipped the forest still scores {flipped[1]:.3f}. The "
        "paper does not give the size of its noise, and we come nearest to its figures with wholly "
        f"random labels, in the test rows too. Set t2: {row('set t2')}.",
    )


PAPER = Paper(
    "corrupted-features",
    "Impact on Classification Process Generated by Corrupted Features",
    ("wdbc",),
    inferred=(
        "The paper scores one split of 57 patients, and by its confusion matrices another for cnn "
        "and bert. Here every fold of ten is such a split, and the leak-free figure pools them.",
        f"The size of the noise is not stated. We use {NOISE_SD} of each column's SD.",
        "Sets t2 to t7 are read as n2 to n7 with random outcomes, in the test rows too. Their "
        "leak-free figure trains on random outcomes and is scored on the true ones.",
        "Its AUC is balanced accuracy for cnn and bert, and the mean of PPV and NPV for the rest, "
        "whose F1 takes benign as positive. From set 4 on, k-NN and SVM look swapped; the "
        "published values are as printed.",
        "The networks' columns are standardised and the other models' are not. The linear SVM "
        "uses the squared hinge loss, which fits unscaled columns far faster.",
        "BERT reads the values alone, cut at 32 tokens, which is about eight of the ten columns. "
        "We average its last layer over the tokens.",
        "Tuning is judged by Brier score in three inner folds of five outer ones. It tries "
        f"{DRAWN} random points of each network's grid, and standardises for the SVM.",
    ),
    headline=tuple(
        ("wdbc", condition, model, "accuracy")
        for model, conditions in (
            ("rf", ("set 1", "set 7", "set 8", "set t2", *FLIPPED)),
            ("knn", ("set 1", "set 7")),
            ("cnn", ("set 1", "set 7")),
            ("bert", ("set 1", "set 7")),
        )
        for condition in conditions
    ),
    arms=arms,
    facts=facts,
    exhibits=show,
    verdict=verdict,
)
