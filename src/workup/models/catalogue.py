"""The models that can be asked for by name. A new family is one entry here."""

from workup.models.families import boosting, forests, margins, simple
from workup.models.learner import Family, Learner

_BINNED = (forests.EXACT_SPLIT_ROWS, "every row, but binned values and at most 128 leaves a tree")
_SAMPLED = (simple.MOST_SEARCHED, f"a random sample of {simple.MOST_SEARCHED:,} training rows")
_LANDMARKS = (
    margins.EXACT_KERNEL_ROWS,
    f"every row, but least squares on a kernel approximated from {margins.LANDMARKS} of them",
)

FAMILIES = {
    "dummy": Family("Prevalence only", simple.prevalence, 0.0005),
    "lr": Family("Logistic regression", simple.logistic, 0.002),
    "ridge": Family("Ridge classifier", margins.ridge, 0.003),
    "lda": Family("Linear discriminant", simple.linear_discriminant, 0.002),
    "qda": Family("Quadratic discriminant", simple.quadratic_discriminant, 0.002),
    "nb": Family("Naive Bayes", simple.naive_bayes, 0.001),
    "knn": Family("Nearest neighbours", simple.nearest_neighbours, 0.02, True, _SAMPLED),
    "svm": Family("Linear support vector machine", margins.linear_svm, 0.003),
    "svm-rbf": Family("Kernel support vector machine", margins.kernel_svm, 0.03, True, _LANDMARKS),
    "dt": Family("Decision tree", forests.decision_tree, 0.003),
    "rf": Family("Random forest", forests.random_forest, 0.06, approximate_above=_BINNED),
    "et": Family("Extra trees", forests.extra_trees, 0.04, approximate_above=_BINNED),
    "ada": Family("AdaBoost", boosting.adaboost, 0.006),
    "gbc": Family("Gradient boosting", boosting.gradient_boosting, 0.016),
    "xgb": Family("XGBoost", boosting.xgboost, 0.02),
    "lightgbm": Family("LightGBM", boosting.lightgbm, 0.018),
    "mlp": Family("Multilayer perceptron", simple.perceptron, 0.03),
}
VOTE = "vote"
VOTERS = ("lr", "rf", "et", "gbc")
CORE = (*FAMILIES, VOTE)


def learner(name: str) -> Learner:
    """A family with its defaults; `learner("rf").using(trees=500)` changes them."""
    return Learner(name, FAMILIES[name])
