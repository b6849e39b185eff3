"""The kinds of outcome that workup has. A new kind is entered here."""

from workup.core.arrays import Ints
from workup.core.outcome import Outcome
from workup.outcomes.classes.calibration import Recalibrated
from workup.outcomes.classes.families import boosting, forests, margins, simple
from workup.outcomes.classes.networks.learner import TrainedNetwork
from workup.outcomes.classes.networks.text import TextEncoder, Weights
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.classes.reading import read_classes
from workup.outcomes.column import OutcomeColumn
from workup.reading.choices import Choices
from workup.reading.table import RawTable

KINDS: tuple[type[Outcome], ...] = (Classes,)

PARTS: dict[str, type] = {
    "classes": Classes,
    "recalibrated": Recalibrated,
    "constant": simple.Constant,
    "linear": simple.Linear,
    "estimator": simple.Estimator,
    "projected": simple.Projected,
    "perceptron": simple.Perceptron,
    "margin": margins.Margin,
    "landmarks": margins.Landmarks,
    "forest": forests.Forest,
    "lightgbm": boosting.LightTrees,
    "xgboost": boosting.XgbTrees,
    "network": TrainedNetwork,
    "text-encoder": TextEncoder,
    "text-weights": Weights,
}
"""What their saved models may hold, by tag: see `workup.predictor.parts`."""


def read_outcome(
    table: RawTable, choices: Choices, patient: Ints, need_positive: bool
) -> OutcomeColumn:
    """As whichever kind it is. `patient` tells which rows are known to be one patient's."""
    return read_classes(table, choices, patient, need_positive)
