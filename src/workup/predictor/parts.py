"""The classes that a saved model may hold, by the tags under which it holds them.

A tag and the names of its class's fields are the file format. The class may move or be renamed.
"""

from workup.core.estimate import Interval
from workup.core.resampling import Scheme
from workup.core.schema import Column, Schema
from workup.explain.background import Background
from workup.models.calibration import AtPrevalence, PlattScaler, Recalibrated
from workup.models.encoding import Encoder
from workup.models.family import Encoded
from workup.models.imputation import Imputer
from workup.models.own import RawPipeline
from workup.models.regression.basis import Basis
from workup.models.regression.families import Regression
from workup.models.regression.links import Logistic
from workup.models.screening import SelectedFeatures
from workup.models.trees.arrays import Trees
from workup.models.trees.boosters import Boosters
from workup.models.tuning.search import TunedModel
from workup.models.vote import Voters
from workup.models.wrappers import AfterTransform
from workup.outcomes import kinds
from workup.predictor import card
from workup.predictor.model import RiskRange, SavedModel
from workup.reading.profile import Covariation, Criterion, Profile, Range, Rule
from workup.synthesis.bins import Binned

PARTS: dict[str, type] = {
    "model": SavedModel,
    "risk-range": RiskRange,
    "card": card.Card,
    "development": card.Development,
    "validation": card.ValidationSummary,
    "update": card.UpdateSummary,
    "sites": card.SiteSummary,
    "drop": card.PerformanceDrop,
    "interval": Interval,
    "scheme": Scheme,
    "schema": Schema,
    "column": Column,
    "profile": Profile,
    "rule": Rule,
    "criterion": Criterion,
    "range": Range,
    "covariation": Covariation,
    "background": Background,
    "encoder": Encoder,
    "imputer": Imputer,
    "encoded": Encoded,
    "vote": Voters,
    "tuned": TunedModel,
    "transformed": AfterTransform,
    "selected-features": SelectedFeatures,
    "bins": Binned,
    "pipeline": RawPipeline,
    "platt-scaler": PlattScaler,
    "recalibrated": Recalibrated,
    "regression": Regression,
    "logistic": Logistic,
    "basis": Basis,
    "trees": Trees,
    "boosters": Boosters,
    "at-prevalence": AtPrevalence,
    **kinds.PARTS,
}
TAGS = {part: tag for tag, part in PARTS.items()}
