"""The linear classifiers of a wide table, in stretches of columns. See `outcomes/terms.py`."""

from dataclasses import replace

import numpy as np

from workup.core.arrays import Bools, PredictFunction
from workup.core.protocols import Fitted
from workup.explain.scoring import Sum
from workup.models.family import Encoded
from workup.outcomes import terms
from workup.outcomes.classes.families.margins import Margin
from workup.outcomes.classes.families.simple import Linear

_LINEAR_MARGINS = ("LinearSVC", "RidgeClassifier")


def in_terms(model: Fitted, width: int) -> PredictFunction:
    return terms.in_terms(model, width, _own)


def _own(model: Encoded, gappy: Bools) -> Sum | None:
    match model.fitted:
        case Linear(coefficients=slopes) as linear if not model.draws:
            link = replace(linear, coefficients=np.eye(len(slopes))).predict
            return terms.in_stretches(model, slopes, link, gappy)
        case Margin(own, line) if not model.draws and type(own).__name__ in _LINEAR_MARGINS:
            slopes = np.atleast_2d(own.coef_)
            return terms.in_stretches(model, slopes, lambda s: line(s + own.intercept_), gappy)
    return None
