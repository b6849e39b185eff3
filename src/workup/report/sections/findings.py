"""What the comparison's fits revealed."""

from collections import defaultdict
from collections.abc import Iterator

from workup.core.findings import Finding
from workup.core.words import counted, listing
from workup.models.calibration import Calibrated
from workup.models.family import FamilyLearner
from workup.models.own import estimators_in
from workup.models.vote import Vote
from workup.report.kinds import wording
from workup.studies import calibration
from workup.studies.candidates import keeps_rows
from workup.studies.comparison.result import ComparedModel, Comparison
from workup.studies.setup import FOLDS, Choice, rarest

WIDE_INTERVAL = 0.2


def of_comparison(found: Comparison) -> Iterator[Finding]:
    yield from _on_folds(found.choice)
    yield from _on_headline(found)
    if found.miscalibration:
        message = (
            f"The saved model's {wording(found.choice.outcome).noun}s are too "
            f"{found.miscalibration}: calibration slope {found.chosen.scores['slope']}, where 1 is "
            "ideal."
        )
        yield Finding("miscalibrated", (), message, _cure(found.choice))
    yield from _on_privacy(found.chosen)
    for entry in found.entries.values():
        if entry.failure:
            yield Finding("model-failed", (), f"{entry.name} is unranked: {entry.failure}.")
    yield from _approximations(found)


def _cure(choice: Choice) -> str:
    """For miscalibration. --recalibrate is advised only for a model that has no line."""
    learner = choice.learner
    if isinstance(learner, Vote) and learner.hard:
        return "A share of votes is no risk. Use a soft vote."
    if isinstance(learner, Calibrated) or calibration.is_wanted(choice, learner):
        return "Its calibration line mended only part of this. Try other --models, or add patients."
    if choice.options.recalibrate is False:
        return "Leave out --no-recalibrate, and it gets a calibration line."
    return "A regression with no penalty is saved as it is. Give it one, or add --recalibrate."


def _on_folds(choice: Choice) -> Iterator[Finding]:
    folds, wanted = choice.resampling.scheme.folds, choice.options.folds or FOLDS
    if folds < wanted and not choice.options.holdout:
        fewest, label = rarest(choice.cohort)
        stratum = wording(choice.outcome).of_outcome(choice.cohort).stratum.format(label)
        message = (
            f"Cross-validation used {folds} folds, not {wanted}, because only "
            f"{counted(fewest, 'patient')} had {stratum}."
        )
        yield Finding("fewer-folds", (), message)


def _on_headline(found: Comparison) -> Iterator[Finding]:
    measure, score = found.choice.outcome.primary, found.headline
    own = score.value
    name = measure.title
    if not found.shows_signal:
        message = (
            f"No signal was shown: the interval of the {name} reaches down to chance "
            f"({measure.chance:.2f})."
        )
        advice = (
            "Either these predictors say little about the outcome, or the patients are too few."
        )
        yield Finding("no-signal", (), message, advice)
    elif score.high - score.low > WIDE_INTERVAL:
        message = (
            f"The {name} is uncertain: anything from {score.low:.2f} to {score.high:.2f} fits."
        )
        yield Finding("wide-interval", (), message, "Quote the interval. More patients narrow it.")
    for columns, score in found.with_columns.items():
        message = f"With {listing(columns)} the {name} would be {score}, against {own:.2f} without."
        advice = "That score is real only if this is known at the moment of predicting."
        yield Finding("score-with-column", columns, message, advice)
    for columns, score in found.without_columns.items():
        message = f"Without {listing(columns)} the {name} is {score}, against {own:.2f} with it."
        advice = "If it is not known at the moment of predicting, leave it out with --drop."
        yield Finding("score-without-column", columns, message, advice)


def _on_privacy(chosen: ComparedModel) -> Iterator[Finding]:
    if keeps_rows(chosen.learner):
        message = f"The saved model, {chosen.name}, holds the rows of training patients."
        yield Finding("model-holds-rows", (), message, "Guard model.workup as you do the table.")
    elif estimators_in(chosen.learner):
        message = (
            f"The saved model, {chosen.name}, has an estimator of your own in it. Some, such as "
            "SVC, nearest neighbours and SMOTE, keep the rows of training patients."
        )
        yield Finding("model-holds-rows", (), message, "Check yours before you share model.workup.")


def _approximations(comparison: Comparison) -> Iterator[Finding]:
    resampling = comparison.choice.resampling
    in_a_fold = max(len(fold.train) for fold in resampling.folds)
    outputs = len(comparison.choice.outcome.outputs)
    fits = [(entry.learner, in_a_fold) for entry in comparison.entries.values()]
    methods: dict[str, dict[str, None]] = defaultdict(dict)
    for learner, rows in [*fits, (comparison.chosen.learner, len(resampling.cohort))]:
        for part in learner.members if isinstance(learner, Vote) else [learner]:
            if isinstance(part, FamilyLearner) and (method := part.approximation(rows, outputs)):
                methods[method][part.name] = None
    for method, names in methods.items():
        message = f"On a table this large, {listing(names)} used {method}."
        yield Finding("approximated", (), message, level="note")
