"""Seven models, with and without SMOTE, on 100 men of whom 12 have altered semen."""

from collections.abc import Iterator
from itertools import combinations

from workup.core.arrays import rng_for
from workup.core.protocols import Learner
from workup.core.resampling import k_fold
from workup.models.wrappers import Augmented
from workup.studies.explanations.whole_model import GlobalExplanation
from workup.studies.papers import figure_data
from workup.studies.papers.arms import Arm, PaperSetup, Run
from workup.studies.papers.claims import Claim, Support, above, gains
from workup.studies.papers.figure_data import FigureData
from workup.studies.papers.learners import unscaled, with_defaults
from workup.studies.papers.paper import Paper
from workup.studies.papers.protocols import PlainSmote, changed_first, folds, once
from workup.studies.papers.results import Results, Row, fact

SMOTE = PlainSmote(ratio=84 / 88)
EXPLAINED = (
    *(("smote, hold-out", "ada"), ("smote, 5-fold", "rf"), ("hold-out", "rf"), ("5-fold", "svm")),
    *(("smote, hold-out", "lr"), ("smote, 5-fold", "svm"), ("hold-out", "dt"), ("5-fold", "nb")),
)
STATISTICS = (
    *("count", "mean", "sd", "minimum"),
    *("lower quartile", "median", "upper quartile", "maximum"),
)


def models(smote: bool = False) -> dict[str, Learner]:
    from sklearn.svm import SVC

    learners = {
        "svm": unscaled("svm", SVC(kernel="linear")),
        "dt": with_defaults("dt", criterion="entropy"),
        **{name: with_defaults(name) for name in ("ada", "rf", "lr", "nb", "mlp")},
    }
    return {name: Augmented(each, SMOTE) for name, each in learners.items()} if smote else learners


def arms(setup: PaperSetup) -> Iterator[Arm]:
    table, effort, seed = setup.tables["fertility"], setup.effort, setup.seed
    real = k_fold(table, 5, 3 * effort.repeats, seed)
    for prefix, change in (("", None), ("smote, ", SMOTE)):
        plain, inside = models(), models(smote=bool(change))
        for name, split, times in (
            ("hold-out", once(0.3), 2 * effort.splits),
            ("5-fold", folds(5), effort.splits // 2),
        ):
            resampling = changed_first(table, change, split, times, seed)
            for model, learner in plain.items():
                runs = Run(resampling, learner), Run(real, inside[model])
                yield Arm("fertility", prefix + name, model, *runs)


def _explanations(results: Results) -> dict[tuple[str, str], GlobalExplanation]:
    table = results.setup.tables["fertility"]
    return {
        (condition, model): results.explain(
            f"{model}, {condition}", models("smote" in condition)[model], table
        )
        for condition, model in EXPLAINED
    }


def facts(results: Results) -> Iterator[Row]:
    table = results.setup.tables["fertility"]
    frame = table.schema.frame(table.x).assign(diagnosis=table.y + 1)
    for statistic, values in zip(STATISTICS, frame.describe().to_numpy(), strict=True):
        for name, value in zip(frame, values, strict=True):
            yield fact("fertility", "whole table", "", f"{statistic} of {name}", value)
    matrix = frame.corr()
    for one, other in combinations(frame, 2):
        metric = f"correlation of {one} and {other}"
        yield fact("fertility", "whole table", "", metric, matrix.loc[one, other])
    counts = SMOTE(table, rng_for(results.setup.seed)).counts
    for outcome, count in zip(table.schema.outcome.labels, counts, strict=True):
        yield fact("fertility", "smote", "", f"{outcome} rows", count)
    for (condition, model), explanation in _explanations(results).items():
        for rank, name in enumerate(explanation.ranking.predictor, 1):
            yield fact("fertility", condition, model, f"SHAP rank of {name}", rank)


def figures(results: Results) -> Iterator[FigureData]:
    yield figure_data.associations("whole table", results.setup.tables["fertility"])
    for (condition, model), explanation in _explanations(results).items():
        yield figure_data.shapley_summary(f"{model}, {condition}", explanation)


def claims(results: Results) -> Iterator[Claim]:
    def row(metric: str, condition: str = "smote, 5-fold", model: str = "rf") -> Row:
        return results["fertility", condition, model, metric]

    auc, accuracy, found = row("auc"), row("accuracy"), row("sensitivity").leak_free
    yield Claim("separates", auc.reached, auc=auc)
    normal = 1 - results.setup.tables["fertility"].y.mean()
    better = above(accuracy.leak_free, normal)
    yield Claim("accurate", better, accuracy=accuracy, normal=normal, sensitivity=found)
    change = auc.leak_free - row("auc", "5-fold").leak_free
    yield Claim("smote", gains(change), change=change)
    single = row("accuracy", "hold-out")
    yield Claim("hold-out", single.reached, accuracy=single)
    rank = row("SHAP rank of age").as_published
    firsts = sum(row("SHAP rank of age", *each).as_published == 1 for each in EXPLAINED)
    # It describes one forest of the whole table, so there is no interval.
    leads = Support.HOLDS if rank == 1 else Support.DOES_NOT_HOLD
    yield Claim("age", leads, rank=rank, firsts=firsts, models=len(EXPLAINED))


HEADLINE = tuple(
    ("fertility", condition, model, metric)
    for condition, model in (
        ("smote, 5-fold", "rf"),
        ("smote, hold-out", "ada"),
        ("hold-out", "rf"),
    )
    for metric in ("accuracy", "auc")
)
PAPER = Paper("male-fertility", ("fertility",), HEADLINE, arms, facts, figures, claims)
