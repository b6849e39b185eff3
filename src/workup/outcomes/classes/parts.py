"""What a saved model of classes may hold, by tag: see `workup.predictor.parts`."""

from workup.outcomes.classes.calibration import LogisticLine
from workup.outcomes.classes.families import boosting, forests, margins, simple
from workup.outcomes.classes.multinomial import MultinomialLine
from workup.outcomes.classes.networks.learner import TrainedNetwork
from workup.outcomes.classes.networks.text import TextEncoder, Weights
from workup.outcomes.classes.outcome import Classes

PARTS: dict[str, type] = {
    "classes": Classes,
    "logistic-line": LogisticLine,
    "multinomial-line": MultinomialLine,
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
