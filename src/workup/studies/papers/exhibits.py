"""The papers' kinds of figure, drawn from our run. None shows a real patient."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from workup.core.cohort import Cohort
from workup.core.experiment import Predictions
from workup.core.options.reading import ReadOptions
from workup.core.protocols import Learner
from workup.corruptions import Corruption
from workup.dataset import prepare
from workup.outcomes.classes.networks.curves import learning_curves
from workup.predictor.explanation import Explanation
from workup.report.plots import cohort, explanations, networks, papers, patient, synthetic
from workup.stats.association import correlations, v_matrix
from workup.studies.description import Description
from workup.studies.explanations.whole_model import GlobalExplanation
from workup.studies.papers.declaration import Exhibit
from workup.studies.papers.measures import LIKELIEST
from workup.studies.papers.results import ArmResult, Results
from workup.studies.stress.importance_shift import importance_table
from workup.studies.synthetic.resemblance import densities
from workup.synthesis import generator_for
from workup.synthesis.audit import Halves
from workup.synthesis.augmenters import Only


def violins(dataset: str, table: Cohort, seed: int) -> Exhibit:
    halves = Halves.of(table, seed)
    made = {name: halves.made(Only(generator_for(name))) for name in ("copula-pooled", "smote")}
    frame = pd.DataFrame(densities(halves.train, made))
    return Exhibit(
        f"violins-{dataset}",
        f"Real and synthetic values: {dataset}",
        "For each generator, its own rows on the left and their mixture with the real ones on the "
        "right. Columns can look alike one by one while their link with the outcome is lost.",
        frame,
        partial(synthetic.violins, frame),
    )


def associations(condition: str, table: Cohort, *, banded: bool = True) -> Exhibit:
    pearson, v = correlations(table), v_matrix(table, banded=banded)
    return Exhibit(
        f"associations-{condition}",
        f"Associations: {condition}",
        "Between the predictors, and in the last row with the outcome.",
        pd.concat({"pearson": pearson, "v": v}, names=["measure", "column"]).reset_index(),
        partial(cohort.matrices, pearson, v),
    )


def importances(
    fitted: Mapping[tuple[str, str], Predictions], false: Mapping[str, Corruption]
) -> Exhibit:
    """From inspected predictions by set and model, and what made each set's columns false."""
    table = pd.concat(
        importance_table(predictions, false.get(name)).assign(model=model, false=name.split()[-1])
        for (name, model), predictions in fitted.items()
    )
    return Exhibit(
        "importances",
        "Importances, set by set",
        "Each model's own importances, averaged over the splits. Bold is above average, and × "
        "marks a false column.",
        table.rename(columns={"false": "set"}),
        partial(papers.importances, table),
    )


def learning(outcomes: Mapping[str, ArmResult]) -> Iterator[Exhibit]:
    notes = {
        name: [record.notes for record in outcome.protocol.records[:3]]
        for name, outcome in outcomes.items()
        if outcome.protocol
    }
    if notes:
        curves = learning_curves(notes)
        caption = "dnn-small on three splits of each set. The paper keeps the last epoch."
        yield Exhibit(
            "learning", "Learning curves", caption, curves, partial(networks.learning, curves)
        )


def histograms(table: Cohort) -> Exhibit:
    schema = table.schema
    frame = schema.frame(table.x).assign(**{schema.target: table.y})
    reading = prepare(frame, ReadOptions(target=schema.target, keep=tuple(schema.names)))
    bars = Description(reading).histograms
    caption = "Neighbouring scores are joined until a bar holds at least five patients."
    draw = partial(cohort.histograms, bars, schema.target)
    return Exhibit("histograms", "Scores by outcome", caption, bars, draw)


def confusion(results: Results, outcome: ArmResult) -> Iterator[Exhibit]:
    if held_out := outcome.leak_free:
        table = held_out.resampling.cohort
        counts = results.scorer(table).confusion(held_out, LIKELIEST)
        classes = table.schema.classes
        frame = pd.DataFrame(
            (name, classes[true], classes[decided], share)
            for name, axis in (("true outcome", 1), ("decision", 0), ("all patients", None))
            for (true, decided), share in np.ndenumerate(counts / counts.sum(axis, keepdims=True))
        ).set_axis(["among", "true", "decided", "share"], axis=1)
        title = f"Normalised confusion matrices: {outcome.arm.model}"
        caption = "Of the leak-free held-out decisions, averaged over the repeats."
        yield Exhibit("confusion", title, caption, frame, partial(papers.confusion, frame))


def shapley_summary(name: str, portrait: GlobalExplanation) -> Exhibit:
    schema = portrait.cohort.schema
    return Exhibit(
        f"shapley-{name}",
        f"Shapley values: {name}",
        "Each dot is the mean of at least five patients with similar values of that predictor.",
        portrait.dots,
        partial(explanations.beeswarm, portrait.dots, schema, schema.classes[1]),
    )


def lime_of_each(
    results: Results, table: Cohort, learners: Mapping[str, Learner]
) -> Iterator[Exhibit]:
    """One made-up patient, as each of several models sees them."""
    portraits = {name: results.portrait(name, learner, table) for name, learner in learners.items()}
    example = next(iter(portraits.values())).examples["high risk"]
    for name, portrait in portraits.items():
        yield _example(f"LIME: {name}", replace(example, model=portrait.model, method="lime"))


def _example(title: str, example: Explanation) -> Exhibit:
    frame, subject = example.frame(), example.schema.classes[1]
    draw = partial(patient.waterfall, frame, example.base, subject)
    if example.method == "lime":
        draw = partial(patient.local_weights, frame, subject)
    return Exhibit(
        title, title, f"A made-up patient. {example.sentence} {example.quality}", frame, draw
    )


def explained(portrait: GlobalExplanation) -> Iterator[Exhibit]:
    """Two made-up patients by both methods, and then the model as a whole."""
    for name, example in portrait.examples.items():
        yield _example(f"LIME: {name}", replace(example, method="lime"))
        yield _example(f"Shapley values: {name}", example)
    schema = portrait.cohort.schema
    yield Exhibit(
        "effects",
        "Partial dependence, ICE and ALE",
        "For the leading predictors. The pale lines are made-up patients.",
        portrait.curves,
        partial(explanations.effect_curves, portrait.curves, schema, schema.classes[1]),
    )
    caption = "Friedman's H² for pairs of leading predictors, and that part's size as a risk."
    yield Exhibit("interactions", "Interactions", caption, portrait.interactions)
    caption = "Shallow trees that imitate the model: for everyone, and within clusters of patients."
    yield Exhibit("surrogates", "Surrogate trees", caption, portrait.surrogates)
