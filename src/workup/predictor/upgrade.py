"""From the `model.json` of an earlier format to today's. JSON goes in, and JSON comes out."""

from typing import Any

Json = Any

_RETAGGED = {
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
"""Format 1 named its parts by import path. Any other's tag is its class's name in lower case."""


def from_format_1(stored: Json) -> Json:
    if isinstance(stored, list):
        return list(map(from_format_1, stored))
    if not isinstance(stored, dict):
        return stored
    if "part" not in stored:
        return {key: from_format_1(value) for key, value in stored.items()}
    name = stored["part"].rpartition(".")[2]
    fields = {key: from_format_1(value) for key, value in stored["fields"].items()}
    if name == "Schema":
        fields["outcome"] = _part(
            "classes", target=fields.pop("target"), labels=fields.pop("classes")
        )
    if name in ("Encoded", "RawPipeline"):
        renamed = {"classifier": "fitted", "classes": "outputs"}
        fields = {renamed.get(key, key): value for key, value in fields.items()}
    if name == "Recalibrated":
        fields["line"]["part"] = "logistic-line"
    if name == "Predictor":
        outcome, profile = (
            fields["schema"]["fields"]["outcome"]["fields"],
            fields["profile"]["fields"],
        )
        outcome |= {"rule": profile.pop("outcome"), "others": profile.pop("other_outcomes")}
        fields["card"] = _card(dict(fields["card"]["dict"]))
        if len(outcome["labels"]) > 2:
            fields["threshold"] = None
    return _part(_RETAGGED.get(name, name.lower()), **fields)


def _card(old: dict[str, Json]) -> Json:
    ends = {"value": old.pop("auc"), "low": old.pop("low"), "high": old.pop("high")}
    return _part(
        "card",
        method=old.pop("title"),
        headline=_part(
            "interval", **{k: {"float": "nan"} if v is None else v for k, v in ends.items()}
        ),
        warnings=old.pop("warnings")["list"],
        **dict(old.pop("grouping")["dict"]),
        **{name: old.pop(name) for name in ("patients", "signal", "prevalence", "libraries")},
        quoted={"dict": [list(pair) for pair in old.items()]},
    )


def _part(tag: str, /, **fields: Json) -> Json:
    return {"part": tag, "fields": fields}


UPGRADES = {1: from_format_1}
"""Each gives the next format."""
