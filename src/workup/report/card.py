"""The verdict on a model, from the figures of its card. Reports and the server say the same."""

from collections.abc import Sequence

import numpy as np

from workup.core.estimate import Interval
from workup.core.outcome import Outcome
from workup.core.resampling import Resampling, Scheme
from workup.core.words import capital, counted, figure, listing, paragraph
from workup.predictor.card import Development, SiteSummary, ValidationSummary
from workup.predictor.model import RiskRange, SavedModel
from workup.report.kinds import wording

NEAR = 0.05
"""Two scores further apart are not called alike, though chance may explain the difference."""
MOST_VIEWS = 10
HOW_TO_CONFIRM = (
    "No check can tell when a value becomes known. To confirm the predictors, name them with "
    "--predictors a,b, or amend the file from workup check --write-dictionary FILE and add "
    "--dictionary FILE."
)
WHERE = {
    "external": "on another table",
    "temporal": "on the latest patients",
    "sites": "at sites that it had not seen",
}


def texts(score: Interval) -> tuple[str, str, str]:
    """With a third decimal where two would round up to perfect."""
    spec = ".3f" if score.high >= 0.995 else ".2f"
    return figure(score.value, spec), figure(score.low, spec), figure(score.high, spec)


def _quoted(score: Interval) -> str:
    return "{} (95% interval {} to {})".format(*texts(score))


def _on_chance(outcome: Outcome, score: Interval) -> str:
    if outcome.primary.beats_chance(score):
        return ""
    if outcome.predicts_risks and outcome.primary.is_below_chance(score):
        return (
            " That is clearly worse than chance: check the outcome's coding, which may be reversed."
        )
    if outcome.primary.is_below_chance(score):
        return f" That is clearly worse than {wording(outcome).chance}."
    return f" {capital(wording(outcome).chance)} could have given that."


def subject(outcome: Outcome) -> str:
    return outcome.event.subject if outcome.event else outcome.title


def scheme_in_words(scheme: Scheme) -> str:
    """'5-fold cross-validation, repeated 3 times'."""
    text = f"{scheme.folds}-fold cross-validation"
    text = text if scheme.folds > 1 else f"a hold-out of {scheme.held_out:.0%}"
    return f"{text}, repeated {scheme.repeats} times" if scheme.repeats > 1 else text


def folds_used(used: Resampling, whole: Resampling) -> list[str]:
    """A sentence, if a study needed only the first folds of the comparison."""
    if used.scheme.folds == whole.scheme.folds:
        return []
    return [
        f"Changes are measured in {used.scheme.folds} of the comparison’s {whole.scheme.folds} "
        f"folds, which hold out {len(used.held_out):,} rows; --effort thorough uses more."
    ]


def condition(model: SavedModel) -> str:
    """'if lactate and age are known when you predict', until the user has confirmed that."""
    if not (names := model.card.condition):
        return ""
    verb = "is" if len(names) == 1 else "are"
    return f"if {model.schema.labels.listing(names)} {verb} known when you predict"


def performance(
    outcome: Outcome,
    score: Interval,
    condition: str = "",
    by_view: Sequence[Interval] = (),
    *,
    fell: bool = False,
) -> str:
    """`by_view` holds the figures of which `score` is the mean, if it is one. Nobody is told to
    expect a figure that `fell` elsewhere."""
    measure, words = outcome.primary, wording(outcome)
    title = f"a mean {measure.title} of" if by_view else measure.title
    if not measure.beats_chance(score):
        return (
            f"No signal was shown: {title} {_quoted(score)}, which {words.chance} "
            f"({measure.chance:.2f}) could have given. Do not use the saved model for patients."
        )
    meaning = words.meaning(outcome, score.value)
    expect = f"{capital(condition)}, expect" if condition else "Expect"
    each = f": {_each(outcome, by_view)}" if by_view else ""
    if fell:
        return (
            f"Within its own table it reached {title} {_quoted(score)}{each}"
            f"{condition and f', {condition}'}. Plan on the lower figure for patients from another "
            "place or time."
        )
    return f"{expect} {title} {_quoted(score)} on new patients like these{each}. {meaning}"


def _each(outcome: Outcome, by_view: Sequence[Interval]) -> str:
    """Of many, the lowest and the highest."""
    pairs = list(zip(by_view, outcome.views, strict=True))
    if is_many := len(pairs) > MOST_VIEWS:
        pairs.sort(key=lambda pair: pair[0].value)
    said = ["{} ({} to {}) for {}".format(*texts(own), view.label) for own, view in pairs]
    return f"from {said[0]} to {said[-1]}" if is_many else listing(said, MOST_VIEWS)


def certainty(development: Development, subject: str = "That figure") -> str:
    scored = development.candidates
    paid = f", and allows for having chosen among {scored} models" if scored > 1 else ""
    return (
        f"{subject} comes from patients whom the model had not seen "
        f"({scheme_in_words(development.scheme)}){paid}. "
        "Another hospital or a later year may give less."
    )


def whom(found: ValidationSummary) -> str:
    count = f"{found.patients:,}"
    return f"the latest {count} patients" if found.name == "temporal" else f"{count} new patients"


def on_validation(outcome: Outcome, found: ValidationSummary) -> str:
    figures = f"the {outcome.primary.title} is {_quoted(found.score)}"
    if not found.is_independent:
        return f"This is no validation, as the model was trained on these patients: {figures}."
    how = f"{found.change} than"
    if found.change == "similar":
        is_near = abs(found.score.value - found.expected) < NEAR
        how = "in line with" if is_near else "not shown to differ from"
    doubt = _on_chance(outcome, found.score)
    rows = f" ({found.rows:,} rows)" if found.rows > found.patients else ""
    return f"On {whom(found)}{rows} {figures}, {how} the {found.expected:.2f} expected.{doubt}"


def on_sites(outcome: Outcome, found: SiteSummary) -> str:
    title, scores = outcome.primary.title, found.scores
    against = f"{found.overall}, against {found.expected:.2f} with the sites mixed."
    if len(scores) < 2:
        return f"At the one site large enough to be left out, the {title} was {against}"
    return (
        f"With each of {len(scores)} sites left out in turn, the {title} ran from "
        f"{figure(min(scores))} to {figure(max(scores))}; pooled, it is {against}"
    )


def instability(outcome: Outcome, moves: RiskRange, threshold: float | None) -> str:
    """At the threshold, where a moving risk changes a decision. It has no full stop."""
    risk = 0.7 if threshold is None else threshold
    (low,), (high,) = moves(np.array([risk]))
    spec = ".1%" if risk < 0.1 else ".0%"
    whose = "" if outcome.event or outcome.views[1:] else f" for {outcome.views[0].subject}"
    return (
        f"With other patients to learn from, a risk of {risk:{spec}}{whose} could have been "
        f"anything from {low:{spec}} to {high:{spec}}"
    )


def _on_prevalence(prevalence: float | None) -> str:
    if prevalence is None:
        return ""
    return (
        f"Its true prevalence was given as {prevalence * 100:.3g}%, so the risks and the figures "
        "below are moved to that."
    )


def statements(model: SavedModel) -> dict[str, str]:
    """Every sentence of the card, by its subject."""
    card, schema, outcome = model.card, model.schema, model.schema.outcome
    if not (development := card.development):
        question = {name: text for name, text in card.quoted.items() if name == "question"}
        return question | _on_update(model) if card.updates else dict(card.quoted)
    source = (
        f"from {counted(len(schema.columns), 'predictor')} in {counted(card.patients, 'patient')}"
    )
    if (rows := sum(development.rows)) != card.patients:
        source += f" ({counted(rows, 'row')})"
    said = {
        "question": paragraph(
            wording(outcome).question(schema, development, card.patients, source),
            _on_prevalence(card.prevalence),
        ),
        "performance": performance(
            outcome, card.headline, condition(model), development.by_view, fell=bool(card.drop)
        ),
        "certainty": certainty(development, "The higher figure" if card.drop else "That figure"),
        "practice": wording(outcome).in_practice(development, card.patients, model.threshold),
        **{each.name: on_validation(outcome, each) for each in card.validations},
    }
    if model.range:
        said["instability"] = f"{instability(outcome, model.range, model.threshold)}."
    if card.sites:
        said["sites"] = on_sites(outcome, card.sites)
    if drop := card.drop:
        figures = f"{outcome.primary.title} {_quoted(drop.score)}.{_on_chance(outcome, drop.score)}"
        said["setback"] = f"The model did worse {WHERE[drop.name]}: {figures}"
    return said | _on_update(model) if card.updates else said


def _on_update(model: SavedModel) -> dict[str, str]:
    """In place of the sentences about the risks that it gave before."""
    card, outcome, last = model.card, model.schema.outcome, model.card.updates[-1]
    tables = (f"the {counted(u.patients, 'patient')} of {u.table}" for u in card.updates)
    return {
        "performance": performance(
            outcome, card.headline, condition(model), last.development.by_view
        ),
        "certainty": (
            f"The model was recalibrated on {', and then on '.join(tables)}, and is for patients "
            "like those. Its figures come from them, each through a line that had not seen that "
            f"patient ({scheme_in_words(last.development.scheme)})."
        ),
        "practice": wording(outcome).in_practice(last.development, last.patients, model.threshold),
    }
