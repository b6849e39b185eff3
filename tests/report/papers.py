"""Runs, validations and assessments of each kind of outcome, and their manuscripts as text."""

from functools import cache

import numpy as np

import workup
from tests.contracts.tables import TABLES, graded
from tests.runs import analysed
from workup.report.blocks import Heading
from workup.report.manuscript.document import Passage
from workup.report.manuscript.paper import Submission


def unordered(n, seed=0):
    names = {"none": "viral", "mild": "viral", "moderate": "fungal", "severe": "bacterial"}
    return graded(n, seed).replace({"outcome": names})


KINDS = TABLES | {"three classes": (unordered, {"target": "outcome", "models": ["lr"]})}


def table_of(kind, n=300, seed=0):
    rng, rows = np.random.default_rng(seed + 7), KINDS[kind][0](n, seed)
    rows.loc[rng.random(n) < 0.1, "crp"] = np.nan
    score = (rows.age + rng.normal(0, 15, n)).round()
    return rows.assign(centre=rng.choice(["north", "south"], n), triage=score)


@cache
def run_of(kind):
    options = KINDS[kind][1] | {"site": "centre", "studies": ["stability"]}
    options["baseline"] = () if kind == "three classes" else "triage"
    options["models"] = [*options["models"], "lasso", "dummy"]
    return analysed(table_of(kind), external=table_of(kind, 250, seed=1), **options)


@cache
def with_every_study():
    return analysed(
        table_of("two classes").drop(columns=["centre", "triage"]),
        models=["lr", "lda", "spline", "dummy"],
        studies=["stress", "synthetic", "explain"],
        stress_kinds=["noise", "missing", "flip-labels"],
        generators=["copula"],
    )


@cache
def validation_of(kind):
    return workup.validate(run_of(kind).model, table_of(kind, 250, seed=2), update=True)


@cache
def assessment_of(kind):
    rows, model = table_of(kind, 250, seed=3), run_of(kind).model
    predicted, outcome = model.predict(rows), model.schema.outcome
    given = {view.heading: predicted[view.heading] for view in outcome.supplied}
    options = {name: value for name, value in KINDS[kind][1].items() if name != "models"}
    return workup.assess(rows.assign(**given), risk=list(given), **options)


REPORTS = {"run": run_of, "validate": validation_of, "assess": assessment_of}


@cache
def paper_of(report):
    return Submission.of(report)


def passages(document):
    """The text of each, with the part and the heading that it stands under."""
    part = heading = ""
    for element in document.elements:
        if isinstance(element, Heading):
            heading = element.text
        elif isinstance(element, Passage):
            text = "".join(text for _, text in document.texts(element))
            if element.style == "Heading 1":
                part, heading = text, ""
            else:
                yield part, heading, text


def text_of(report, part):
    return " ".join(text for own, _, text in passages(paper_of(report).manuscript) if own == part)
