"""Whether synthetic rows and columns help, on the Pima and Wisconsin tables."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workup.core.cohort import Cohort
from workup.core.estimate import Estimate
from workup.core.protocols import Augmenter, Learner
from workup.core.resampling import Resampling, k_fold
from workup.models.tuning import Tuned
from workup.models.wrappers import Augmented, Transformed
from workup.stats.sample_size import for_proportion
from workup.stats.selection import select
from workup.studies.papers import figure_data
from workup.studies.papers.arms import Arm, NotRun, PaperSetup, Run
from workup.studies.papers.claims import Claim, gains
from workup.studies.papers.figure_data import FigureData
from workup.studies.papers.learners import unscaled, with_defaults
from workup.studies.papers.paper import Paper
from workup.studies.papers.protocols import (
    PlainSmote,
    changed_first,
    folds,
    once,
    shuffled,
    zeros_filled_by_outcome,
)
from workup.studies.papers.results import Key, Results, Row, fact
from workup.studies.synthetic.leaky import BesideOriginals
from workup.synthesis.augmenters import Added, Only
from workup.synthesis.bins import Bins
from workup.synthesis.copula import Copula, PooledCopula

MODELS = (
    *("rf", "et", "lightgbm", "qda", "ada", "gbc", "ridge"),
    *("lda", "dt", "lr", "nb", "knn", "svm", "dummy"),
)
TRAINING = {"epochs": 50, "batch": 32, "learning_rate": 0.001, "validation": 0}
ARCHITECTURES = {"layers": ((8,), (256, 8), (128, 64), (256, 128, 64, 32), (512, 64, 32, 16, 8))}
BEST = "best of 14"
TWICE = BesideOriginals(PlainSmote())
NOISE = "original plus smote, outcomes shuffled"


def as_in_pycaret(model: str) -> Learner:
    from sklearn.linear_model import SGDClassifier

    if model == "svm":
        return unscaled(model, SGDClassifier())
    settings: dict[str, dict[str, Any]] = {
        "lr": {"max_iter": 1000},
        "qda": {"tol": 0},  # Changes no risk. The paper's scikit-learn warned where ours refuses.
        "lightgbm": {"n_jobs": 1, "verbose": -1},
    }
    return with_defaults(model, **settings.get(model, {}))


@dataclass(frozen=True)
class Variant:
    """A table as one of the paper's conditions changes it."""

    dataset: str
    name: str
    change: Augmenter | None
    best: str
    """The model that the paper reports."""
    networks: tuple[str, ...] = ()
    compared: bool = True
    """Whether the paper ran all 14 models on it."""

    def within_folds(self, learner: Learner) -> Learner:
        if self.name == "synthetic features":
            return Transformed(learner, Bins())
        if self.name == NOISE:
            return Augmented(learner, TWICE)
        return Augmented(learner, self.change) if self.change else learner


def _filled_and_binned(train: Cohort, rng: np.random.Generator) -> Cohort:
    gaps = ("Glucose", "BloodPressure", "SkinThickness", "Insulin", "BMI")
    filled = zeros_filled_by_outcome(train, gaps)
    bins = Bins().fit(filled)
    return replace(filled, schema=bins.schema, x=bins(filled.x))


def _twice_over_noise(train: Cohort, rng: np.random.Generator) -> Cohort:
    return TWICE(shuffled(train, rng), rng)


VARIANTS = (
    Variant("pima", "original", None, "gbc", ("dnn1", "dnn2")),
    Variant("pima", "original plus copula", Added(PooledCopula()), "lr", ("dnn1",)),
    Variant("pima", "copula", Only(PooledCopula()), "nb", ("dnn1",)),
    Variant("pima", "synthetic features", _filled_and_binned, "ada", ("dnn1", "dnn2")),
    Variant("pima", "original plus smote", TWICE, "et", ("dnn2",)),
    Variant("pima", "smote", PlainSmote(), "rf", ("dnn2",)),
    Variant("pima", NOISE, _twice_over_noise, "et", compared=False),
    Variant("pima", "copula by class", Only(Copula()), "rf", compared=False),
    Variant("wdbc", "original", None, "rf", ("dnn1",)),
    Variant("wdbc", "original plus copula", Added(PooledCopula()), "rf", ("dnn1",)),
    Variant("wdbc", "copula", Only(PooledCopula()), "lda", ("dnn1",)),
    Variant("wdbc", "copula by class", Only(Copula()), "rf", compared=False),
)


def arms(setup: PaperSetup) -> Iterator[Arm]:
    effort, seed = setup.effort, setup.seed
    for c in VARIANTS:
        table, times = setup.tables[c.dataset], max(5, effort.splits // 3)
        real = k_fold(table, 5, effort.repeats, seed)
        if c.name == NOISE:
            real = changed_first(table, shuffled, folds(5), times, seed)
        pycaret = changed_first(table, c.change, folds(10, 0.3), times, seed)
        for model in MODELS if c.compared else (c.best,):
            learner = as_in_pycaret(model)
            protocol = Run(pycaret if model == c.best else pycaret.first(effort.repeats), learner)
            leak_free = Run(real, c.within_folds(learner))
            yield Arm(c.dataset, c.name, model, protocol, leak_free)
            if model == c.best and "smote" in c.name:
                whole = changed_first(table, c.change, folds(5), effort.repeats, seed)
                yield Arm(c.dataset, f"{c.name}, 5-fold", model, Run(whole, learner), leak_free)
        if c.networks:
            yield from _networks(setup, c, real)


def _networks(setup: PaperSetup, c: Variant, real: Resampling) -> Iterator[Arm]:
    split = changed_first(real.cohort, c.change, once(0.3), setup.effort.splits, setup.seed)

    def arm(
        model: str, net: Learner | NotRun, split: Resampling = split, real: Resampling = real
    ) -> Arm:
        inside = net if isinstance(net, NotRun) else c.within_folds(net)
        return Arm(c.dataset, c.name, model, Run(split, net), Run(real, inside))

    for name in c.networks:
        yield arm(name, setup.network(name, **TRAINING))
    if "dnn1" in c.networks:
        yield arm("dnn1 as 256-8", setup.network("dnn1", layers=(256, 8), dropout=0.3, **TRAINING))
    if c.name == "original":
        searched = setup.tuning(setup.network("dnn1", **TRAINING), _searched)
        yield arm("dnn1, tuned", searched, split.first(5), real.first(1))


def _searched(learner: Learner) -> Learner:
    return Tuned(learner, (ARCHITECTURES,))


def _best_of(results: Results, dataset: str, condition: str) -> Iterator[Row]:
    """The most accurate model of each split; leak-free, an AUC that pays for the choosing."""
    done = {model: results.arms[dataset, condition, model] for model in MODELS}
    scored = {m: each.leak_free for m, each in done.items() if each.protocol and each.leak_free}
    rows = {k: [results[dataset, condition, m, k] for m in scored] for k in ("accuracy", "auc")}
    shared = min(len(row.splits) for row in rows["auc"])
    accuracy, auc = (np.array([row.splits[:shared] for row in each]) for each in rows.values())
    winners = accuracy.argmax(axis=0), np.arange(shared)
    scorer = results.scorer(next(iter(scored.values())).resampling.cohort)
    corrected = select({name: scorer(own) for name, own in scored.items()}, None).score
    yield Row(Key(dataset, condition, BEST, "accuracy"), accuracy[winners])
    yield Row(Key(dataset, condition, BEST, "auc"), auc[winners], corrected)


def facts(results: Results) -> Iterator[Row]:
    for c in VARIANTS:
        if c.compared:
            yield from _best_of(results, c.dataset, c.name)
    needed = for_proportion(0.8, 0.05)
    yield fact("pima", "accuracy 0.80 within 0.05", "", "patients needed", needed)


def figures(results: Results) -> Iterator[FigureData]:
    tables, seed = results.setup.tables, results.setup.seed
    for dataset in PAPER.datasets:
        table = tables[dataset]
        yield figure_data.violins(dataset, table.select(table.schema.names[:10]), seed)
    example = None  # One made-up patient, as each model sees them.
    for c in VARIANTS:
        if c.dataset == "pima" and c.compared:
            label = f"{c.name}: {c.best}"
            whole = results.explain(label, c.within_folds(as_in_pycaret(c.best)), tables["pima"])
            example = example or whole.examples[0][1]
            yield figure_data.one_patient(label, replace(example, model=whole.model, method="lime"))


def claims(results: Results) -> Iterator[Claim]:
    def row(condition: str, model: str, metric: str = "accuracy", dataset: str = "pima") -> Row:
        return results[dataset, condition, model, metric]

    def gain(condition: str, model: str) -> Estimate:
        return row(condition, model, "auc").leak_free - row("original", model, "auc").leak_free

    def helps(condition: str, model: str, **figures: float) -> Claim:
        change, accuracy = gain(condition, model), row(condition, model)
        return Claim(condition, gains(change), accuracy=accuracy, change=change, **figures)

    yield helps("original plus smote", "et", shuffled=row(NOISE, "et").as_published)
    yield helps("smote", "rf")
    yield helps("synthetic features", "ada")
    wisconsin, pima = row("original", "rf", dataset="wdbc"), row("original", "gbc")
    yield Claim("wdbc", wisconsin.reached, accuracy=wisconsin)
    yield Claim("pima", pima.reached, accuracy=pima, best=row("original", BEST).as_published)
    loss = row("original", "rf", "auc").leak_free - row("copula", "rf", "auc").leak_free
    pooled, by_class = gain("copula", "rf"), gain("copula by class", "rf")
    yield Claim("copula", gains(loss), pooled=pooled, by_class=by_class)


HEADLINE = tuple(
    (dataset, condition, model, metric)
    for dataset, condition, model in (
        ("wdbc", "original", "rf"),
        ("pima", "original", "gbc"),
        ("pima", "smote", "rf"),
        ("pima", "original plus smote", "et"),
        ("pima", NOISE, "et"),
        ("pima", "synthetic features", "ada"),
        ("pima", "copula", "nb"),
    )
    for metric in ("accuracy", "auc")
)
PAPER = Paper("synthetic-data", ("pima", "wdbc"), HEADLINE, arms, facts, figures, claims)
