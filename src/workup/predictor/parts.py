"""The classes that a saved model may hold, by the tags under which it holds them.

A tag and the names of its class's fields are the file format. The class may move or be renamed.
"""

from workup.core.schema import Column, Schema
from workup.explain.background import Background
from workup.models.calibration import AtPrevalence, PlattScaler, Recalibrated
from workup.models.encoding import Encoder
from workup.models.family import Encoded
from workup.models.own import RawPipeline
from workup.models.screening import SelectedFeatures
from workup.models.tuning.search import TunedModel
from workup.models.vote import Voters
from workup.models.wrappers import AfterTransform
from workup.outcomes.classes.families import boosting, forests, margins, simple
from workup.outcomes.classes.networks.learner import TrainedNetwork
from workup.outcomes.classes.networks.text import TextEncoder, Weights
from workup.predictor.model import Predictor, RiskRange
from workup.reading.profile import Covariation, Profile, Range, Rule
from workup.synthesis.bins import Binned

PARTS: dict[str, type] = {
    "model": Predictor,
    "risk-range": RiskRange,
    "schema": Schema,
    "column": Column,
    "profile": Profile,
    "rule": Rule,
    "range": Range,
    "covariation": Covariation,
    "background": Background,
    "encoder": Encoder,
    "encoded": Encoded,
    "vote": Voters,
    "tuned": TunedModel,
    "transformed": AfterTransform,
    "selected-features": SelectedFeatures,
    "bins": Binned,
    "pipeline": RawPipeline,
    "platt-scaler": PlattScaler,
    "recalibrated": Recalibrated,
    "at-prevalence": AtPrevalence,
    "constant": simple.Constant,
    "linear": simple.Linear,
    "estimator": simple.Estimator,
    "projected": simple.Projected,
    "margin": margins.Margin,
    "landmarks": margins.Landmarks,
    "forest": forests.Forest,
    "lightgbm": boosting.LightTrees,
    "xgboost": boosting.XgbTrees,
    "network": TrainedNetwork,
    "text-encoder": TextEncoder,
    "text-weights": Weights,
}
TAGS = {part: tag for tag, part in PARTS.items()}
