"""The classical models as the papers run them: library defaults, on numbers that are not scaled.

The catalogue's faster families serve wherever settings make them the same kind of model.
"""

from dataclasses import replace
from typing import Any

from workup.core.protocols import Learner
from workup.outcomes.classes.catalogue import by_name
from workup.outcomes.classes.own import own_classifier


def family(name: str, **settings: Any) -> Learner:
    return replace(by_name(name), scaled=False).using(**settings)


def with_defaults(name: str, **settings: Any) -> Learner:
    """What scikit-learn, or LightGBM, does when it is given no other settings."""
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.neural_network import MLPClassifier

    estimators = {"lda": LinearDiscriminantAnalysis(), "mlp": MLPClassifier()}
    if name in estimators:
        return own_classifier(name, estimators[name], scaled=False)
    return family(name, **_SETTINGS[name], **settings)


_SETTINGS: dict[str, dict[str, Any]] = {
    "rf": {"leaf": 1},
    "et": {"leaf": 1},
    "dt": {"depth": None, "leaf": 1},
    "gbc": {"trees": 100, "rate": 0.1, "leaf": 1},
    "ada": {"trees": 50, "rate": 1.0},
    "lightgbm": {"leaves": 31, "rate": 0.1, "leaf": 20},
    "lr": {"C": 1.0},
    "ridge": {"penalty": 1.0},
    "svm": {"C": 1.0},
    "qda": {"shrinkage": 1e-11},
    "nb": {"smoothing": 1e-9},
    "knn": {"neighbours": 5},
    "dummy": {},
}
