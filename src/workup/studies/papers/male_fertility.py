"""Seven models, with and without SMOTE, on 100 men of whom 12 have altered semen."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from workup.core.arrays import rng_for
from workup.core.protocols import Learner
from workup.core.resampling import k_fold
from workup.models.own import own_learner
from workup.models.wrappers import Augmented
from workup.studies.explanations.whole_model import GlobalExplanation
from workup.studies.papers import exhibits
from workup.studies.papers.declaration import Arm, Bench, Claim, Exhibit, Paper, Run
from workup.studies.papers.learners import as_shipped
from workup.studies.papers.protocols import SCORES_MADE_ROWS, PlainSmote, changed_first, folds, once
from workup.studies.papers.results import Results, Row, fact

SMOTE = PlainSmote(ratio=84 / 88)
EXPLAINED = (
    *(("smote, hold-out", "ada"), ("smote, 5-fold", "rf"), ("hold-out", "rf"), ("5-fold", "svm")),
    *(("smote, hold-out", "lr"), ("smote, 5-fold", "svm"), ("hold-out", "dt"), ("5-fold", "nb")),
)
STATISTICS = (
    "count",
    "mean",
    "sd",
    "minimum",
    "lower quartile",
    "median",
    "upper quartile",
    "maximum",
)


def models(smote: bool = False) -> dict[str, Learner]:
    from sklearn.ensemble import AdaBoostClassifier
    from sklearn.svm import SVC

    learners = {
        "svm": own_learner("svm", SVC(kernel="linear"), scaled=False),
        "dt": as_shipped("dt", criterion="entropy"),
        "ada": own_learner("ada", AdaBoostClassifier(), scaled=False),
        **{name: as_shipped(name) for name in ("rf", "lr", "nb", "mlp")},
    }
    return {name: Augmented(each, SMOTE) for name, each in learners.items()} if smote else learners


def arms(bench: Bench) -> Iterator[Arm]:
    table, depth, seed = bench.tables["fertility"], bench.depth, bench.seed
    real = k_fold(table, 5, 3 * depth.repeats, seed)
    for prefix, change in (("", None), ("smote, ", SMOTE)):
        plain, inside = models(), models(smote=bool(change))
        for name, split, times in (
            ("hold-out", once(0.3), 2 * depth.splits),
            ("5-fold", folds(5), depth.splits // 2),
        ):
            resampling = changed_first(table, change, split, times, seed)
            for model, learner in plain.items():
                yield Arm(
                    "fertility",
                    prefix + name,
                    model,
                    Run(resampling, learner),
                    Run(real, inside[model]),
                )


def _portraits(results: Results) -> dict[tuple[str, str], GlobalExplanation]:
    table = results.bench.tables["fertility"]
    return {
        (condition, model): results.portrait(
            f"{model}, {condition}", models("smote" in condition)[model], table
        )
        for condition, model in EXPLAINED
    }


def facts(results: Results) -> Iterator[Row]:
    table = results.bench.tables["fertility"]
    frame = table.schema.frame(table.x).assign(diagnosis=table.y + 1)
    for statistic, values in zip(STATISTICS, frame.describe().to_numpy(), strict=True):
        for name, value in zip(frame, values, strict=True):
            yield fact("fertility", "whole table", "", f"{statistic} of {name}", value)
    matrix = frame.corr()
    for one, other in combinations(frame, 2):
        metric = f"correlation of {one} and {other}"
        yield fact("fertility", "whole table", "", metric, matrix.loc[one, other])
    counts = SMOTE(table, rng_for(results.bench.seed)).counts
    for outcome, count in zip(table.schema.classes, counts, strict=True):
        yield fact("fertility", "smote", "", f"{outcome} rows", count)
    for (condition, model), portrait in _portraits(results).items():
        for rank, name in enumerate(portrait.ranking.predictor, 1):
            yield fact("fertility", condition, model, f"SHAP rank of {name}", rank)


def show(results: Results) -> Iterator[Exhibit]:
    yield exhibits.associations("whole table", results.bench.tables["fertility"])
    for (condition, model), portrait in _portraits(results).items():
        yield exhibits.shapley_summary(f"{model}, {condition}", portrait)


def verdict(results: Results) -> Iterator[Claim]:
    def row(condition: str, metric: str, model: str = "rf") -> Row:
        return results["fertility", condition, model, metric]

    normal = 1 - results.bench.tables["fertility"].y.mean()
    auc, accuracy = row("smote, 5-fold", "auc"), row("smote, 5-fold", "accuracy")
    yield Claim(
        auc.stands,
        "A forest with SMOTE separates the men almost perfectly.",
        f"AUC: {auc}. {SCORES_MADE_ROWS}",
    )
    yield Claim(
        accuracy.leak_free.low > normal,
        "The forest with SMOTE is an accurate test of fertility.",
        f"Accuracy: {accuracy}. Calling every man normal scores {normal:.2f}, which a test must "
        "beat. Of the men with "
        f"altered semen the forest finds {row('smote, 5-fold', 'sensitivity').leak_free:.2f}.",
    )
    change = auc.leak_free - row("5-fold", "auc").leak_free
    yield Claim(change.low > 0, "SMOTE improves the forest.", f"Its AUC changes by {change:+.3f}.")
    single = row("hold-out", "accuracy")
    yield Claim(
        single.stands,
        "Without SMOTE the forest has the printed accuracy on a hold-out.",
        f"Accuracy: {single}. We infer that the paper scored one split of 30 men.",
    )
    rank = row("smote, 5-fold", "SHAP rank of age").as_published
    firsts = sum(np.equal([row(c, "SHAP rank of age", m).as_published for c, m in EXPLAINED], 1))
    yield Claim(
        rank == 1,
        "The forest leans most on age.",
        f"Age has rank {rank:g} there, and leads in {firsts} of the {len(EXPLAINED)} models "
        "explained. That describes the models, and says little about fertility while they "
        "predict it this poorly.",
    )


PAPER = Paper(
    "male-fertility",
    "Unboxing Industry-Standard AI Models for Male Fertility Prediction with SHAP",
    ("fertility",),
    inferred=(
        "SMOTE is applied to the whole table before it is split, which gives the paper's 88 and 84 "
        "rows.",
        "The paper gives the hold-out both as 80/20 and as 65/20/15. Table 5's accuracies imply "
        "30 test patients, two of them altered, so we use 70/30 without stratifying.",
        "Its sensitivity and F1 take normal as positive. Here altered is positive, so its "
        "sensitivity is listed as specificity, and the reverse.",
        "Its equation 9 defines AUC as balanced accuracy, but the printed values do not follow "
        "from its sensitivities and specificities. They are compared with ROC AUC.",
        "The models have scikit-learn's defaults, with a linear SVM and a tree split by entropy.",
        "Shapley values are of the risk, from each model trained on all the patients. The "
        "leak-free figures of both schemes come from the same repeated five folds.",
    ),
    headline=tuple(
        ("fertility", condition, model, metric)
        for condition, model in (
            ("smote, 5-fold", "rf"),
            ("smote, hold-out", "ada"),
            ("hold-out", "rf"),
        )
        for metric in ("accuracy", "auc")
    ),
    arms=arms,
    facts=facts,
    exhibits=show,
    verdict=verdict,
)
