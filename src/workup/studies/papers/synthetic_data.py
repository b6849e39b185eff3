"""Whether synthetic rows and columns help, on the Pima and Wisconsin tables."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from workup.core.cohort import Cohort
from workup.core.estimate import Estimate
from workup.core.protocols import Augmenter, Learner
from workup.core.resampling import Resampling, k_fold
from workup.models.tuning import Tuned
from workup.models.wrappers import Augmented, Transformed
from workup.outcomes.classes.sample_size import for_proportion
from workup.studies.papers import exhibits
from workup.studies.papers.declaration import Arm, Bench, Claim, Exhibit, NotRun, Paper, Run
from workup.studies.papers.learners import as_shipped
from workup.studies.papers.protocols import (
    SCORES_MADE_ROWS,
    PlainSmote,
    changed_first,
    folds,
    once,
    shuffled,
    zeros_filled_by_outcome,
)
from workup.studies.papers.results import Results, Row, fact
from workup.studies.papers.summaries import best_of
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


@dataclass(frozen=True)
class Condition:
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


CONDITIONS = (
    Condition("pima", "original", None, "gbc", ("dnn1", "dnn2")),
    Condition("pima", "original plus copula", Added(PooledCopula()), "lr", ("dnn1",)),
    Condition("pima", "copula", Only(PooledCopula()), "nb", ("dnn1",)),
    Condition("pima", "synthetic features", _filled_and_binned, "ada", ("dnn1", "dnn2")),
    Condition("pima", "original plus smote", TWICE, "et", ("dnn2",)),
    Condition("pima", "smote", PlainSmote(), "rf", ("dnn2",)),
    Condition("pima", NOISE, _twice_over_noise, "et", compared=False),
    Condition("pima", "copula by class", Only(Copula()), "rf", compared=False),
    Condition("wdbc", "original", None, "rf", ("dnn1",)),
    Condition("wdbc", "original plus copula", Added(PooledCopula()), "rf", ("dnn1",)),
    Condition("wdbc", "copula", Only(PooledCopula()), "lda", ("dnn1",)),
    Condition("wdbc", "copula by class", Only(Copula()), "rf", compared=False),
)


def arms(bench: Bench) -> Iterator[Arm]:
    depth, seed = bench.depth, bench.seed
    for c in CONDITIONS:
        table, times = bench.tables[c.dataset], max(5, depth.splits // 3)
        real = k_fold(table, 5, depth.repeats, seed)
        if c.name == NOISE:
            real = changed_first(table, shuffled, folds(5), times, seed)
        pycaret = changed_first(table, c.change, folds(10, 0.3), times, seed)
        for model in MODELS if c.compared else (c.best,):
            learner = as_shipped(model)
            protocol = Run(pycaret if model == c.best else pycaret.first(depth.repeats), learner)
            leak_free = Run(real, c.within_folds(learner))
            yield Arm(c.dataset, c.name, model, protocol, leak_free)
            if model == c.best and "smote" in c.name:
                whole = changed_first(table, c.change, folds(5), depth.repeats, seed)
                yield Arm(c.dataset, f"{c.name}, 5-fold", model, Run(whole, learner), leak_free)
        if c.networks:
            yield from _networks(bench, c, real)


def _networks(bench: Bench, c: Condition, real: Resampling) -> Iterator[Arm]:
    split = changed_first(real.cohort, c.change, once(0.3), bench.depth.splits, bench.seed)

    def arm(
        model: str, net: Learner | NotRun, split: Resampling = split, real: Resampling = real
    ) -> Arm:
        inside = net if isinstance(net, NotRun) else c.within_folds(net)
        return Arm(c.dataset, c.name, model, Run(split, net), Run(real, inside))

    for name in c.networks:
        yield arm(name, bench.network(name, **TRAINING))
    if "dnn1" in c.networks:
        yield arm("dnn1 as 256-8", bench.network("dnn1", layers=(256, 8), dropout=0.3, **TRAINING))
    if c.name == "original":
        searched = bench.tuning(bench.network("dnn1", **TRAINING), _searched)
        yield arm("dnn1, tuned", searched, split.first(5), real.first(1))


def _searched(learner: Learner) -> Learner:
    return Tuned(learner, (ARCHITECTURES,))


def facts(results: Results) -> Iterator[Row]:
    for c in CONDITIONS:
        if c.compared:
            yield from best_of(results, c.dataset, c.name, MODELS, BEST)
    yield fact(
        "pima", "accuracy 0.80 within 0.05", "", "patients needed", for_proportion(0.8, 0.05)
    )


def show(results: Results) -> Iterator[Exhibit]:
    for dataset in PAPER.datasets:
        table = results.bench.tables[dataset]
        yield exhibits.violins(dataset, table.select(table.schema.names[:10]), results.bench.seed)
    learners = {
        f"{c.name}: {c.best}": c.within_folds(as_shipped(c.best))
        for c in CONDITIONS
        if c.dataset == "pima" and c.compared
    }
    yield from exhibits.lime_of_each(results, results.bench.tables["pima"], learners)


def verdict(results: Results) -> Iterator[Claim]:
    def row(condition: str, model: str, metric: str = "accuracy", dataset: str = "pima") -> Row:
        return results[dataset, condition, model, metric]

    def gain(condition: str, model: str) -> Estimate:
        return row(condition, model, "auc").leak_free - row("original", model, "auc").leak_free

    def helps(what: str, condition: str, model: str, why: str) -> Claim:
        change = gain(condition, model)
        return Claim(
            change.low > 0,
            f"{what} improves the diagnosis of diabetes.",
            f"Accuracy of {model}: {row(condition, model)}. On real held-out patients its AUC "
            f"changes by {change:+.3f}. {why}",
        )

    yield helps(
        "Adding SMOTE's output to the table",
        "original plus smote",
        "et",
        "As we read the protocol, that output holds the original rows, so patients are scored "
        "after being trained on. With the outcomes shuffled, our run of it still has an accuracy "
        f"of {row(NOISE, 'et').as_published:.3f}.",
    )
    yield helps("SMOTE", "smote", "rf", SCORES_MADE_ROWS)
    yield helps(
        "Adding binned columns",
        "synthetic features",
        "ada",
        "We come near the published figure only by first filling zeros by outcome. That is our "
        "inference: the paper reports no such step.",
    )
    wisconsin, pima = row("original", "rf", dataset="wdbc"), row("original", "gbc")
    yield Claim(
        wisconsin.stands, "A forest tells malignant from benign tumours.", f"Accuracy: {wisconsin}."
    )
    yield Claim(
        pima.stands,
        "Gradient boosting diagnoses diabetes with the printed accuracy.",
        f"Accuracy: {pima}. The paper reports the best of 14 models; in our run "
        f"the best of each split averages {row('original', BEST).as_published:.3f}.",
    )
    yield Claim(
        gain("copula", "rf").high < 0,
        "The copula's rows teach less than real ones.",
        f"On real held-out patients a forest's AUC changes by {gain('copula', 'rf'):+.3f}; with "
        f"one copula for each outcome, by {gain('copula by class', 'rf'):+.3f}.",
    )


PAPER = Paper(
    "synthetic-data",
    "The Explanation and Sensitivity of AI Algorithms Supplied with Synthetic Medical Data",
    ("pima", "wdbc"),
    inferred=(
        "Synthetic rows are made from the whole table and the result is then split, so made rows "
        "are scored too. “Original and synthetic” is the table followed by the generator's output.",
        "Table 3 is read as PyCaret's mean over ten folds of the 70% kept for training; the "
        "networks use one 70/30 split. Rows marked 5-fold split the whole enlarged table instead, "
        "which leaves more twins in training and so leaks more.",
        "The only reading that we found to match the synthetic features first fills Pima's "
        "impossible zeros with the median of the patient's own class. The paper does not say that "
        "it did this.",
        "Table 2's AUC is its equation 6, which is balanced accuracy, and its kappa follows its "
        "equation 8, which is not Cohen's. Its figures take no diabetes as positive; Table 3's "
        "take benign as positive.",
        "The copula is one over all columns and the outcome, with parametric margins.",
        "The networks train for 50 epochs in batches of 32, on standardised columns. The paper "
        "gives dnn1 both as 32-16-8 and as 256-8 with dropout: both are run.",
        "LightGBM grows gbc and ada, since scikit-learn no longer has the paper's AdaBoost, and "
        "svm is solved exactly where PyCaret uses stochastic gradients.",
    ),
    headline=tuple(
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
    ),
    arms=arms,
    facts=facts,
    exhibits=show,
    verdict=verdict,
)
