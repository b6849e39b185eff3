"""The models side by side."""

from collections import Counter
from functools import partial

import pandas as pd

from workup.core.words import figure
from workup.report.blocks import Block, Figure, Folded, Section, Table, Text
from workup.report.plots import comparison as plots
from workup.stats.scorer import MEASURES
from workup.studies.comparison import Comparison, verdict
from workup.studies.evidence.tables import applicable

MAIN = ("auc", "brier", "slope")
OF_RISKS = ("average_precision", "intercept", "net_benefit")
OF_CLASSES = ("sensitivity", "specificity", "ppv", "npv")
OVERALL = ("accuracy", "balanced_accuracy", "f1", "mcc", "kappa")
FINE = {"auc": ".3f", "brier": ".3f", "net_benefit": ".3f"}


def section(comparison: Comparison) -> Section:
    frame, headline = comparison.frame(), comparison.headline
    blocks: list[Block] = [
        Figure(
            "models",
            "The models side by side",
            "Lines are 95% intervals. The band is the headline, which allows for having chosen "
            "among the models and so is wider. Every model met the same patients, so a difference "
            "is surer than the overlap on the left suggests. A model counts as worse only if it "
            "is behind by more than chance would give to one of so many.",
            partial(plots.models, frame, headline.value, headline.low, headline.high),
        ),
        _measures(
            comparison,
            "models",
            "Each model on held-out patients, with 95% intervals. A lower Brier score is better; "
            "a calibration slope of 1 is ideal. The best AUC in this table is flattered by luck: "
            "quote the headline.",
            MAIN,
            whole=frame,
        ),
        Folded(
            "Every other measure",
            [
                Text("These describe a model. None of them was used to choose one.", "note"),
                _measures(comparison, "models-risks", "Of the risks.", OF_RISKS),
                _measures(comparison, "models-decisions", "Of the decisions.", OF_CLASSES),
                _measures(comparison, "models-agreement", "Of the decisions, in all.", OVERALL),
            ],
        ),
        Folded("Training beside held-out error, and times", [_fit(frame)]),
    ]
    if comparison.options.tunes:
        blocks.append(Folded("The settings that tuning chose", [_tuned(comparison)]))
    return Section("models", "Which model", verdict.choice(comparison), blocks)


def _measures(
    comparison: Comparison,
    name: str,
    caption: str,
    measures: tuple[str, ...],
    whole: pd.DataFrame | None = None,
) -> Table:
    entries = [e for e in comparison.entries.values() if whole is not None or not e.failure]
    known = applicable(comparison.chosen.measures, comparison.resampling.cohort.schema)
    measures = tuple(measure for measure in measures if measure in known)
    shown = pd.DataFrame({"Model": [entry.name for entry in entries]})
    if whole is not None:
        shown["Method"] = [e.title + (": failed" if e.failure else "") for e in entries]
    for measure in measures:
        spec = FINE.get(measure, ".2f")
        shown[MEASURES[measure]] = [format(entry.measures[measure], spec) for entry in entries]
    columns = ["model", *(f"{m}{end}" for m in measures for end in ("", "_low", "_high"))]
    data = comparison.frame()[columns] if whole is None else whole
    return Table(name, caption, data, shown, [entries.index(comparison.chosen)])


def _tuned(comparison: Comparison) -> Table:
    rows = []
    for name, entry in comparison.entries.items():
        chosen = [r.notes["tuned"] for r in entry.held_out.records if "tuned" in r.notes]
        texts = Counter(", ".join(f"{k}={v}" for k, v in each.items()) for each in chosen)
        rows += [(name, text or "the defaults", folds) for text, folds in texts.most_common(3)]
    caption = (
        "Each fold searched within its own training rows, and kept the defaults unless other "
        "settings were clearly better. Shown are each model's three commonest choices."
    )
    return Table(
        "models-tuned", caption, pd.DataFrame(rows, columns=["Model", "Settings", "Folds"])
    )


def _fit(frame: pd.DataFrame) -> Table:
    formats = {
        "training_auc": ("Training AUC", ".3f"),
        "auc": ("Held-out AUC", ".3f"),
        "training_error": ("Training error", ".1%"),
        "held_out_error": ("Held-out error", ".1%"),
        "fit_seconds": ("Fit, s", ".3f"),
        "predict_seconds": ("Predict, s", ".4f"),
    }
    data = frame.loc[frame.failure == "", ["model", *formats]]
    shown = {
        title: [figure(v, spec) for v in data[name]] for name, (title, spec) in formats.items()
    }
    caption = (
        "A model that does far better on its training rows has learned their noise; only the "
        "held-out figures count. Training figures use up to 1,000 rows a fold. Times are a fold's."
    )
    return Table("models-fit", caption, data, pd.DataFrame({"Model": list(data.model), **shown}))
