"""The classifiers that can be asked for by name. A new family is one entry here."""

from workup.models.family import Family, FamilyLearner, Grid
from workup.models.regression.families import regression, spline_and_lasso
from workup.models.trees.forests import BINNED
from workup.outcomes.classes.families import boosting, forests, margins, paths, simple

_BINNED = (forests.exact_rows, BINNED[1])
_SAMPLED = (simple.MOST_SEARCHED, f"a random sample of {simple.MOST_SEARCHED:,} training rows")
_LANDMARKS = (
    margins.EXACT_KERNEL_ROWS,
    f"every row, but least squares on a kernel approximated from {margins.LANDMARKS} of them",
)

_TREES, _DEPTHS, _CRITERIA = (50, 100, 200), (None, 20, 10, 5, 3), ("gini", "entropy")
_LR = ({"C": (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0)},)
_RIDGE = ({"penalty": (0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0)},)
_LDA = ({"shrinkage": (0.001, 0.03, 0.1, 0.3, 0.6, 0.9)},)
_QDA = ({"shrinkage": (0.01, 0.1, 0.3, 0.6, 0.9)},)
_NB = ({"smoothing": (1e-6, 0.001, 0.1, 1.0, 10.0)},)
_KNN: tuple[Grid] = (
    {
        "neighbours": (3, 5, 7, 11, 15, 25, 41, 75),
        "weighting": ("uniform", "distance"),
        "metric": ("euclidean", "manhattan"),
    },
)
_SVM = ({"C": (0.001, 0.01, 0.1, 1.0, 10.0)},)
_RBF = (
    {"C": (0.1, 1.0, 10.0), "gamma": ("scale", 0.01, 0.1, 0.5, 1.0)},
    {"C": (0.1, 1.0, 10.0), "kernel": ("linear",)},
)
_DT = ({"depth": (None, 6, 4, 3, 2), "leaf": (None, 5, 25), "criterion": _CRITERIA},)
_RF = ({"trees": _TREES, "depth": _DEPTHS, "criterion": _CRITERIA},)
_ET = ({"trees": _TREES, "depth": _DEPTHS, "column_share": (None, 1.0)},)
_ADA = ({"trees": (10, 25, *_TREES), "rate": (0.1, 0.4, 1.0)},)
_GBC = ({"trees": (25, *_TREES, 300), "depth": (1, 3, 5), "rate": (None, 0.1)},)
_XGB = ({"trees": (25, *_TREES), "depth": (2, 3, 5, 7), "rate": (0.01, 0.1, 0.2)},)
_LGB = ({"trees": (25, *_TREES), "leaves": (None, 4, 31), "rate": (None, 0.1)},)
_MLP = ({"units": (8, 32, 100), "penalty": (0.3, 3.0, 10.0, 30.0)},)

FAMILIES = {
    "dummy": Family("Prevalence only", simple.prevalence, 0.0005, linear=True),
    "lr": regression("Logistic regression", simple.logistic, _LR[0], path=paths.PENALTIES),
    **spline_and_lasso("logistic regression"),
    "ridge": Family("Ridge classifier", margins.ridge, 0.003, _RIDGE, linear=True),
    "lda": Family("Linear discriminant", simple.linear_discriminant, 0.002, _LDA, linear=True),
    "qda": Family("Quadratic discriminant", simple.quadratic_discriminant, 0.002, _QDA),
    "nb": Family("Naive Bayes", simple.naive_bayes, 0.001, _NB),
    "knn": Family(
        "Nearest neighbours",
        simple.nearest_neighbours,
        0.01,
        _KNN,
        paths.NEIGHBOURS,
        _SAMPLED,
        True,
    ),
    "svm": Family("Linear support vector machine", margins.linear_svm, 0.003, _SVM, linear=True),
    "svm-rbf": Family(
        "Kernel support vector machine",
        margins.kernel_svm,
        0.015,
        _RBF,
        paths.KERNELS,
        _LANDMARKS,
        True,
    ),
    "dt": Family("Decision tree", forests.decision_tree, 0.003, _DT, paths.FOREST),
    "rf": Family("Random forest", forests.random_forest, 0.02, _RF, paths.FOREST, _BINNED),
    "et": Family("Extra trees", forests.extra_trees, 0.015, _ET, paths.FOREST, _BINNED),
    "ada": Family("AdaBoost", boosting.adaboost, 0.006, _ADA, paths.BOOSTING),
    "gbc": Family("Gradient boosting", boosting.gradient_boosting, 0.007, _GBC, paths.BOOSTING),
    "xgb": Family("XGBoost", boosting.xgboost, 0.012, _XGB, paths.BOOSTING),
    "lightgbm": Family("LightGBM", boosting.lightgbm, 0.007, _LGB, paths.BOOSTING),
    "mlp": Family("Multilayer perceptron", simple.perceptron, 0.015, _MLP),
}
VOTERS = ("lr", "spline", "rf", "et", "gbc")


def by_name(name: str) -> FamilyLearner:
    """A family with its defaults; `by_name("rf").using(trees=500)` changes them."""
    return FamilyLearner(name, FAMILIES[name])
