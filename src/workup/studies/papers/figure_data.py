"""The numbers behind the papers' kinds of figure, from our run. None shows a real patient."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from workup.core.cohort import Cohort
from workup.core.experiment import Predictions
from workup.core.options.reading import ReadOptions
from workup.dataset import prepare
from workup.outcomes.classes import measures
from workup.predictor.explanation import Explanation
from workup.stats.association import correlations, v_matrix
from workup.studies.description import Description
from workup.studies.explanations.whole_model import GlobalExplanation
from workup.studies.papers.measures import LIKELIEST
from workup.studies.papers.results import Results
from workup.studies.synthetic.resemblance import densities
from workup.synthesis.audit import Halves
from workup.synthesis.augmenters import Only
from workup.synthesis.catalogue import generator_for


@dataclass(frozen=True, eq=False)
class FigureData:
    kind: str
    values: tuple[Any, ...]
    """The frames, and whatever else that kind is drawn from."""
    label: str = ""
    """Tells apart a paper's figures of one kind."""
    explanation: Explanation | None = None


def violins(dataset: str, table: Cohort, seed: int) -> FigureData:
    halves = Halves.of(table, seed)
    made = {name: halves.made(Only(generator_for(name))) for name in ("copula-pooled", "smote")}
    return FigureData("violins", (pd.DataFrame(densities(halves.train, made)),), dataset)


def associations(condition: str, table: Cohort, *, banded: bool = True) -> FigureData:
    matrices = correlations(table), v_matrix(table, banded=banded)
    return FigureData("associations", matrices, condition)


def histograms(table: Cohort) -> FigureData:
    schema = table.schema
    frame = schema.frame(table.x).assign(**{schema.target: table.y})
    dataset = prepare(frame, ReadOptions(target=schema.target, keep=tuple(schema.names)))
    return FigureData("histograms", (Description(dataset).histograms, schema.target))


def confusion(results: Results, held_out: Predictions) -> FigureData:
    """Normalised by true outcome, by decision, and over all patients."""
    table = held_out.resampling.cohort
    counts = measures.confusion(results.scorer(table)(held_out, LIKELIEST))
    shares = [counts / counts.sum(axis, keepdims=True) for axis in (1, 0, None)]
    return FigureData("confusion", (shares, table.schema.outcome.labels))


def shapley_summary(label: str, whole: GlobalExplanation) -> FigureData:
    return FigureData("shapley", (whole.dots, whole.cohort.schema, whole.outcomes[1]), label)


def one_patient(label: str, example: Explanation) -> FigureData:
    frame, subject = example.frame(), example.schema.outcome.labels[1]
    if example.method == "lime":
        return FigureData("lime", (frame, subject), label, example)
    return FigureData("shapley values", (frame, example.base, subject), label, example)


def explained(whole: GlobalExplanation) -> Iterator[FigureData]:
    """Two made-up patients by both methods, and then the model as a whole."""
    for level, example in whole.examples:
        label = f"{level} risk"
        yield one_patient(label, replace(example, method="lime"))
        yield one_patient(label, example)
    yield FigureData("effects", (whole.curves, whole.cohort.schema, whole.outcomes[1]))
    yield FigureData("interactions", (whole.interactions,))
    yield FigureData("surrogates", (whole.surrogates,))
