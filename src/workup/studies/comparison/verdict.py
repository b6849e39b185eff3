"""The comparison in plain sentences."""

from collections import defaultdict
from collections.abc import Iterator

from workup.core.findings import Finding
from workup.core.protocols import Learner
from workup.core.words import counted, listing
from workup.models.family import FamilyLearner
from workup.models.own import estimators_in
from workup.models.vote import Vote
from workup.studies.candidates import keeps_rows, title
from workup.studies.comparison.result import Comparison
from workup.studies.comparison.scheme import describe

WIDE_INTERVAL = 0.2


def question(comparison: Comparison) -> str:
    cohort = comparison.resampling.cohort
    schema = cohort.schema
    source = f"from {counted(len(schema.columns), 'predictor')} in "
    source += counted(cohort.patients, "patient")
    if len(cohort) != cohort.patients:
        source += f" ({counted(len(cohort), 'row')})"
    if not schema.is_binary:
        return f"The model predicts {schema.target} ({listing(schema.classes)}) {source}."
    events, among, unit = int(cohort.patients_by_class[1]), cohort.patients, "them"
    if cohort.patients_by_class.sum() > cohort.patients:  # Some patients had both outcomes.
        events, among, unit = int(cohort.counts[1]), len(cohort), "the rows"
    return (
        f"The model predicts whether {schema.target} is {schema.classes[1]}, {source}. "
        f"It was for {events:,} of {unit} ({events / among:.0%})."
    )


def performance(comparison: Comparison) -> str:
    auc = comparison.headline
    figures = "AUC {} (95% interval {} to {})".format(*auc.texts)
    if not comparison.shows_signal:
        return (
            f"No signal was shown: {figures}, which a coin toss (0.50) could have given. "
            "Do not use the saved model for patients."
        )
    return (
        f"Expect {figures} on new patients like these. Of two patients, one with "
        f"{'the' if comparison.resampling.cohort.schema.is_binary else 'a given'} outcome and one "
        f"without, the model gives the higher risk to the right one {_times_in_100(auc.value)}."
    )


def _times_in_100(share: float) -> str:
    return f"{share * 100:.0f} times in 100" if share < 0.995 else "more than 99 times in 100"


def certainty(comparison: Comparison, subject: str = "That figure") -> str:
    scored = len(comparison.selection.candidates)
    paid = f", and allows for having chosen among {scored} models" if scored > 1 else ""
    return (
        f"{subject} comes from patients whom the model had not seen "
        f"({describe(comparison.resampling)}){paid}. Another hospital or a later year may give less."
    )


def in_words(learner: Learner) -> str:
    """A model's name within a sentence: "a random forest"."""
    if isinstance(learner, Vote):
        kind = "a majority vote" if learner.hard else "an average"
        return f"{kind} of {listing(map(in_words, learner.members))}"
    name = title(learner)
    if name.endswith(("classifier", "discriminant", "machine", "tree", "forest", "perceptron")):
        name = f"A {name.lower()}"
    return name[0].lower() + name[1:] if name[1:].islower() or name.startswith("Your") else name


def choice(comparison: Comparison) -> str:
    chosen, ties = comparison.chosen, comparison.ties
    text = f"The saved model, {chosen.name}, is {in_words(chosen.learner)}."
    if better := comparison.better:
        text += (
            f" {listing(better)} did better, but a model that holds patients' rows is saved only "
            "when it is named in --models."
        )
    if not ties:
        alone = better or len(comparison.ranking) == 1
        return text if alone else f"{text} Every other model did worse."
    text += f" These cannot be told from it: {listing(ties, most=30)}."
    plain = [name for name in ties if comparison.entries[name].title == "Logistic regression"]
    if plain and comparison.shows_signal:
        text += " Plain logistic regression is among them, and is easier to publish and to check."
    return text


def per_hundred(comparison: Comparison) -> dict[str, int] | None:
    """What acting at the threshold does to 100 patients. Each pair adds up."""
    if not comparison.resampling.cohort.schema.is_binary:
        return None
    chosen = comparison.chosen
    counts = comparison.scorer.confusion(chosen.held_out, chosen.threshold)
    rate = counts[1].sum() / counts.sum()
    out_of = 100 if 0.1 <= rate <= 0.9 else 1000 if rate >= 0.005 else 100_000
    cases = round(rate * out_of)
    found = round(cases * chosen.measures["sensitivity"].value)
    cleared = round((out_of - cases) * chosen.measures["specificity"].value)
    return {
        "patients": out_of,
        "cases": cases,
        "found": found,
        "missed": cases - found,
        "false_alarms": out_of - cases - cleared,
        "cleared": cleared,
    }


def in_practice(comparison: Comparison) -> str:
    count = per_hundred(comparison)
    cohort = comparison.resampling.cohort
    unit = "rows" if cohort.patients < 0.9 * len(cohort) else "patients"
    if count is None:
        accuracy = comparison.chosen.measures["accuracy"]
        return f"The likeliest outcome was the right one for {accuracy:.0%} of the {unit}."
    return (
        f"Acting from a risk of {comparison.threshold * 100:.3g}%: of {count['patients']:,} "
        f"{unit}, {count['cases']:,} have the outcome. The model finds {count['found']:,} of "
        f"them, misses {count['missed']:,}, and raises "
        f"{counted(count['false_alarms'], 'false alarm')}."
    )


def findings(comparison: Comparison) -> Iterator[Finding]:
    """What the fits themselves revealed."""
    auc, chosen = comparison.headline, comparison.chosen
    if not comparison.shows_signal:
        message = "No signal was shown: the interval of the AUC reaches down to chance (0.50)."
        advice = (
            "Either these predictors say little about the outcome, or the patients are too few."
        )
        yield Finding("no-signal", (), message, advice)
    elif auc.high - auc.low > WIDE_INTERVAL:
        message = f"The AUC is uncertain: anything from {auc.low:.2f} to {auc.high:.2f} fits."
        yield Finding("wide-interval", (), message, "Quote the interval. More patients narrow it.")
    yield from _other_columns(comparison)
    slope = chosen.measures["slope"]
    if comparison.shows_signal and (slope.high < 0.8 or slope.low > 1.25):
        fault = "too extreme" if slope.value < 1 else "too cautious"
        message = (
            f"The saved model's risks are {fault}: calibration slope {slope}, where 1 is ideal."
        )
        advice = (
            "" if comparison.options.recalibrate else "--recalibrate corrects this in the folds."
        )
        yield Finding("miscalibrated", (), message, advice)
    if keeps_rows(chosen.learner):
        message = f"The saved model, {chosen.name}, holds the rows of training patients."
        yield Finding("model-holds-rows", (), message, "Guard model.workup as you do the table.")
    elif estimators_in(chosen.learner):
        message = (
            f"The saved model, {chosen.name}, has an estimator of your own in it. Some, such as "
            "SVC, nearest neighbours and SMOTE, keep the rows of training patients."
        )
        yield Finding("model-holds-rows", (), message, "Check yours before you share model.workup.")
    for entry in comparison.entries.values():
        if entry.failure:
            yield Finding("model-failed", (), f"{entry.name} is unranked: {entry.failure}.")
    yield from _approximations(comparison)


def _other_columns(comparison: Comparison) -> Iterator[Finding]:
    own = comparison.chosen.auc.value
    for columns, auc in comparison.with_columns.items():
        message = f"With {listing(columns)} the AUC would be {auc}, against {own:.2f} without."
        advice = "That score is real only if this is known at the moment of predicting."
        yield Finding("score-with-column", columns, message, advice)
    for columns, auc in comparison.without_columns.items():
        message = f"Without {listing(columns)} the AUC is {auc}, against {own:.2f} with it."
        advice = "If it is not known at the moment of predicting, leave it out with --drop."
        yield Finding("score-without-column", columns, message, advice)


def _approximations(comparison: Comparison) -> Iterator[Finding]:
    resampling = comparison.resampling
    in_a_fold = max(len(fold.train) for fold in resampling.folds)
    fits = [(entry.learner, in_a_fold) for entry in comparison.entries.values()]
    methods: dict[str, dict[str, None]] = defaultdict(dict)
    for learner, rows in [*fits, (comparison.chosen.learner, len(resampling.cohort))]:
        for part in learner.members if isinstance(learner, Vote) else [learner]:
            limit = part.family.approximate_above if isinstance(part, FamilyLearner) else None
            if limit and rows > limit[0]:
                methods[limit[1]][part.name] = None
    for method, names in methods.items():
        message = f"On a table this large, {listing(names)} used {method}."
        yield Finding("approximated", (), message, level="note")
