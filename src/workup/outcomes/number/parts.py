"""What a saved model of a number may hold, by tag: see `workup.predictor.parts`."""

from workup.outcomes.number.calibration import IntervalLine
from workup.outcomes.number.catalogue import Regressor
from workup.outcomes.number.outcome import Continuous
from workup.outcomes.number.regression import Identity

PARTS: dict[str, type] = {
    "number": Continuous,
    "identity": Identity,
    "interval-line": IntervalLine,
    "regressor": Regressor,
}
