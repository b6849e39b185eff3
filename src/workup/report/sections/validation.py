"""The model on other patients: another table, the latest, each site, each subgroup."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from workup.core.schema import Column
from workup.core.words import figure, interval, listing
from workup.outcomes.classes import curves
from workup.report.blocks import Block, Figure, Folded, Points, Section, Table, Text
from workup.report.plots import comparison as curve_plots
from workup.report.plots import evidence as plots
from workup.report.sections.performance import curve_table, explained
from workup.stats.scorer import MEASURES
from workup.studies.evidence.baseline import Baseline
from workup.studies.evidence.groups import TO_TELL, TOO_SMALL, Groups, Sites
from workup.studies.evidence.validation import Validation

TITLES = {"external": "On another table", "temporal": "On the latest patients"}
SHIFTS_SHOWN = 40
UNTOLD = 0.9
"""A prediction interval for an AUC that is wider than this says nothing."""


def section(validation: Validation) -> Section:
    name = validation.name
    flow = pd.DataFrame(validation.flow.items(), columns=["stage", "rows"])
    blocks: list[Block] = [
        Points(validation.sentences[1:]),
        Text(_method(validation), "note"),
        *_curves(validation),
        explained(name, f"Every measure on {validation.whom}.", validation.measures),
        Text(_on_shift(validation)),
        Folded("Each predictor beside training", [_shift(validation)]),
        Folded("Which rows were scored", [Table(f"{name}-flow", "Rows.", flow[flow.rows > 0])]),
    ]
    return Section(name, TITLES[name], validation.headline, blocks)


def _method(validation: Validation) -> str:
    details = validation.details
    if validation.name == "external":
        rate = f"a prevalence of {validation.prevalence:.3g}" if validation.prevalence else ""
        return (
            "The saved model and its threshold were used as they are. Calibration and net benefit "
            f"are for {rate or 'the outcome’s frequency in this table'}."
        )
    start = f" from about {details['from']}" if details["from"] else ""
    return (
        f"The saved model’s method was trained on the {details['training_patients']:,} earlier "
        f"patients by {details['column']}, and scored on those{start or ' after them'}. The method "
        "was chosen, and the saved model trained, on all patients."
    )


def _curves(validation: Validation) -> list[Block]:
    name, calibration = validation.name, validation.calibration
    risks, roc = validation.by_outcome(curves.risk_by_outcome), validation.by_outcome(curves.roc)
    ppv = validation.by_outcome(curves.precision_recall, validation.weights)
    benefit = validation.by_outcome(partial(curves.decision_curve, validation.scorer))
    table = partial(curve_table, key="outcome")
    tables = [
        table(f"{name}-calibration", "Calibration by group.", calibration, on_page=True),
        table(f"{name}-decision-curve", "Net benefit by threshold.", benefit),
        table(f"{name}-roc", "The ROC curve.", roc),
    ]
    return [
        Figure(
            f"{name}-calibration",
            "Do its risks hold for these patients?",
            "Patients are grouped by predicted risk, with 95% intervals. Points under the diagonal "
            "mean that the risks are too high.",
            partial(curve_plots.calibration, calibration, risks, validation.cut),
        ),
        Figure(
            f"{name}-decision-curve",
            "Would acting on it help them?",
            "It helps where its line, with its 95% band, lies above both other lines.",
            partial(curve_plots.decisions, benefit, validation.cut),
        ),
        Folded(
            "ROC curve, and the numbers behind the curves",
            [
                Figure(
                    f"{name}-discrimination",
                    "Does it tell these patients apart?",
                    "Higher is better in both.",
                    partial(curve_plots.discrimination, roc, ppv, None),
                ),
                *tables,
            ],
        ),
    ]


def _on_shift(validation: Validation) -> str:
    if shifted := validation.shifted:
        return f"These predictors differ from training: {listing(shifted, 12)}."
    return "No predictor differs notably from training."


def _shift(validation: Validation) -> Table:
    data, schema = validation.shift, validation.cohort.schema
    few = data.head(SHIFTS_SHOWN)

    def values(name: str) -> list[str]:
        columns = (schema.columns[schema.index(each)] for each in few.column)
        return list(map(_compared, columns, few.what, few[name]))

    shown = {
        "Predictor": few.column,
        "Compared by": few.what,
        "Training": values("training"),
        "Here": values("new"),
        "Standardised difference": [figure(value, "+.2f") for value in few.difference],
    }
    caption = (
        "The largest differences first; marked where above 0.25 and beyond chance. A count of one "
        "to four is taken as none or five."
    )
    if validation.training_patients > len(validation.training):
        caption += " Training figures are approximate: they come from the model’s own summary."
    marked = few.index[few.shifted].tolist()
    return Table(f"{validation.name}-shift", caption, data, pd.DataFrame(shown), marked)


def _compared(column: Column, what: str, value: float) -> str:
    if what != "mean":
        return figure(value, ".0%")
    return column.show(value) if column.is_date else figure(value, ".4g")


def sites(result: Sites) -> Section:
    frame, pooled = result.frame(), result.pooled
    lines = frame
    blocks: list[Block] = [Text(result.verdict)]
    if pooled:
        row = {"group": "Pooled", "auc": pooled.value, "low": pooled.low, "high": pooled.high}
        lines = pd.concat([frame, pd.DataFrame([row | {"reading": "pooled"}])], ignore_index=True)
        spread = f"Of the spread in AUC between sites, {pooled.i2:.0%} is beyond chance (I²)."
        if pooled.next_high - pooled.next_low > UNTOLD:
            spread += " They are too few, or too unlike, to say what a new site would see."
        elif pooled.next_low < pooled.next_high:
            spread += f" A new site could see anything from {pooled.next_low:.2f} to "
            spread += f"{pooled.next_high:.2f} (95% prediction interval)."
        blocks.append(Text(spread))
    drawing = Figure(
        "sites",
        "Each site, scored by a model that never saw it",
        "Lines are 95% intervals. The dashes are the AUC with the sites mixed, and perfect "
        "calibration; an intercept below 0 means that the risks are too high. The pooled AUC "
        "comes from a random-effects meta-analysis.",
        partial(plots.forest, lines, result.expected.value),
    )
    tables = _groups("sites", frame, frame.group, result)
    return Section("sites", "At each site", result.headline, [*blocks, drawing, *tables])


def subgroups(results: Sequence[Groups], overall: float) -> Section:
    frame = pd.concat([result.frame() for result in results], ignore_index=True)
    lines = frame.assign(group=frame.column + ": " + frame.group)
    drawing = Figure(
        "subgroups",
        "The model within each group",
        "Lines are 95% intervals. The dashes are the overall AUC, and perfect calibration; an "
        "intercept below 0 means that the risks are too high. Within bands of a strong "
        "predictor the AUC is bound to be lower than overall.",
        partial(plots.forest, lines, overall),
    )
    blocks = _groups("subgroups", frame, lines.group, results[0])
    if frame.auc.notna().any():
        blocks.insert(0, drawing)
    lead = " ".join(result.verdict for result in results)
    return Section("subgroups", "For whom", lead, blocks)


def _groups(name: str, data: pd.DataFrame, labels: pd.Series, like: Groups) -> list[Block]:
    small = data.reading == TOO_SMALL
    marked = data.index[~small & (data.reading != "")].tolist()
    head = {"Group": labels.where(~small, labels + " †")}
    for count in ("patients", "events"):
        head[count.title()] = ["hidden" if pd.isna(n) else f"{n:,.0f}" for n in data[count]]

    def shown(*measures: str) -> pd.DataFrame:
        return pd.DataFrame(head | {MEASURES[each]: _intervals(data, each) for each in measures})

    caption = (
        f"Marked groups fare worse. † Too small to tell: fewer than {TO_TELL} patients have some "
        "outcome. With fewer than five there are no figures."
    )
    if not (schema := like.cohort.schema).is_binary:
        caption += (
            f" Events are {schema.target} = {schema.classes[like.event]}, the rarest outcome. The "
            "intercept is that of the outcome furthest off; the rest are means over the outcomes."
        )
    own = data.filter(regex="^(column|group|sensitivity|specificity)")
    decisions = Table(
        f"{name}-decisions", "With 95% intervals.", own, shown("sensitivity", "specificity")
    )
    return [
        Table(name, caption, data, shown("auc", "intercept", "slope"), marked),
        Folded("Its decisions in each group", [decisions]),
    ]


def _intervals(data: pd.DataFrame, measure: str) -> list[str]:
    prefix = "" if measure == "auc" else f"{measure}_"
    ends = zip(data[measure], data[f"{prefix}low"], data[f"{prefix}high"], strict=True)
    return ["" if pd.isna(value) else interval(value, low, high) for value, low, high in ends]


def baseline(result: Baseline) -> Section:
    shown = pd.DataFrame(
        [
            (MEASURES[name], f"{e['model']:.3f}", f"{e['score']:.3f}", f"{e['difference']:+.3f}")
            for name, e in result.measures.items()
        ],
        columns=["Measure", "Model", "Existing score", "Paired difference"],
    )
    note = (
        "The score was turned into a risk within each fold’s training rows, so it competes at its "
        "best. A lower Brier score is better."
    )
    if result.score.turned:
        note += f" A higher {result.score.column} means a lower risk."
    caption = "Both on the held-out patients who have the score, with 95% intervals."
    blocks: list[Block] = [Table("baseline", caption, result.frame(), shown), Text(note, "note")]
    return Section("baseline", "Against the score", result.verdict, blocks)
