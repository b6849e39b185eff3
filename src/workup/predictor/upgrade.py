"""From the `model.json` of an earlier format to today's. JSON goes in, and JSON comes out."""

from typing import Any

Json = Any

_TAGS_OF_FORMAT_1 = {
    **{name: name.lower() for name in ("Schema", "Column", "Profile", "Rule", "Range")},
    **{name: name.lower() for name in ("Background", "Encoder", "Encoded", "Recalibrated")},
    **{name: name.lower() for name in ("Constant", "Linear", "Estimator", "Projected")},
    **{name: name.lower() for name in ("Margin", "Landmarks", "Forest")},
    "Predictor": "model",
    "RiskRange": "risk-range",
    "Shape": "covariation",
    "Voters": "vote",
    "Chosen": "tuned",
    "AfterTransform": "transformed",
    "Kept": "selected-features",
    "Binned": "bins",
    "RawPipeline": "pipeline",
    "Line": "platt-scaler",
    "AtPrevalence": "at-prevalence",
    "LightTrees": "lightgbm",
    "XgbTrees": "xgboost",
    "TrainedNetwork": "network",
    "TextEncoder": "text-encoder",
    "Weights": "text-weights",
}


def from_format_1(stored: Json) -> Json:
    """Format 1 named its parts by import path."""
    if isinstance(stored, list):
        return list(map(from_format_1, stored))
    if not isinstance(stored, dict):
        return stored
    if "part" not in stored:
        return {key: from_format_1(value) for key, value in stored.items()}
    tag = _TAGS_OF_FORMAT_1[stored["part"].rpartition(".")[2]]
    return {"part": tag, "fields": {k: from_format_1(v) for k, v in stored["fields"].items()}}


UPGRADES = {1: from_format_1}
"""Each gives the next format."""
