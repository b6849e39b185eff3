"""Whether the patients were enough."""

from functools import partial

from workup.report.blocks import Block, Figure, Folded, Section, Table, Text
from workup.report.plots import evidence as plots
from workup.studies.evidence import Evidence


def section(evidence: Evidence) -> Section:
    size, needs = evidence.size, evidence.size.frame()
    shown = needs.assign(needed=needs.needed.map("{:,}".format))
    shown["met"] = needs.met.map({True: "yes", False: "no"})
    shown.columns = ["Method", "Aim", "Patients needed", "Met"]
    blocks = [
        Table(
            "sample-size",
            f"The patients that each aim needs; there are {size.patients:,}.",
            needs,
            shown,
        ),
        Text(size.assumptions, "note"),
        *_stability(evidence),
    ]
    return Section("size", "Enough patients?", evidence.verdict, blocks)


def _stability(evidence: Evidence) -> list[Block]:
    learning, instability = evidence.learning, evidence.instability
    if not (learning or instability):
        asked = "stability" in evidence.context.options.studies
        cause = (
            "The patients were too few to measure" if asked else "Add stability to --studies for"
        )
        return [Text(f"{cause} the learning curve and the range of each risk.", "note")]
    curve, bands = learning and learning.frame(), instability and instability.bands
    captions, tables = [], []
    if learning:
        captions.append(
            "The learning curve trains the saved model’s method on part of each fold’s patients; "
            "its band is a 95% interval."
        )
        tables.append(Table("learning-curve", "AUC by number of training patients.", curve))
    if instability:
        failed = f" ({instability.failed} more failed)" if instability.failed else ""
        captions.append(
            f"Instability comes from {instability.refits} refits{failed} on bootstrap samples of "
            "patients, each scored on those that it left out. The risk_low and risk_high of a "
            "prediction are read from this summary by level of risk. They are no interval for a "
            "patient’s true risk: an error that every refit shares lies outside them."
        )
        tables.append(Table("instability", "The range of refitted risks, by level of risk.", bands))
    title = "Would other patients, or more of them, change the model?"
    return [
        *([Text(evidence.on_instability)] if instability else []),
        Figure("stability", title, " ".join(captions), partial(plots.stability, curve, bands)),
        Folded("The numbers behind this figure", tables),
    ]
