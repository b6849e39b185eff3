"""How well predictions did, in a manuscript's words and its table, wherever they were tested."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import cast

import pandas as pd

from workup.core.estimate import Estimate, Interval
from workup.core.measure import Scores
from workup.core.outcome import Outcome
from workup.core.words import capital, counted, listing, paragraph
from workup.report.blocks import Figure, Table
from workup.report.card import NEAR, subject, texts
from workup.report.cells import Number
from workup.report.journal import glossary
from workup.report.kinds import wording
from workup.report.manuscript.document import Passage, Span
from workup.report.manuscript.prose import Sentences, lowered, passage, see, sentences, shows
from workup.report.sections.groups import GroupsReport
from workup.report.sections.judgement import on_calibration
from workup.report.wording import ThresholdWording
from workup.studies.validation.result import Performance, Validation

CALIBRATION = ("slope", "intercept", "observed_to_expected", "ici", "coverage")
AT_A_THRESHOLD = ("sensitivity", "specificity", "ppv", "npv", "net_benefit")
WITHOUT_ONE = ("accuracy", "within_one", "kappa")
IN_A_SENTENCE = {
    "observed_to_expected": "ratio of observed to expected risk",
    "ici": "integrated calibration index",
    "coverage": "coverage of the 95% prediction intervals",
    "within_one": "proportion within one level",
}
"""Where a measure's title would not serve."""
GLOSSARY = {
    "CI": "confidence interval",
    "SD": "standard deviation",
    "MCC": "Matthews correlation coefficient",
    "PPV": "positive predictive value",
    "NPV": "negative predictive value",
}


def abbreviations(outcome: Outcome, used: Iterable[str]) -> str:
    """Of those in the `used` texts, which are our own."""
    words = " ".join(used)
    known = sorted(_terms(outcome).items())
    return glossary({t: m for t, m in known if re.search(rf"(?<!\w){t}(?!\w)", words)}, words)


def _terms(outcome: Outcome) -> dict[str, str]:
    return {**GLOSSARY, **wording(outcome).journal.terms}


def name_of(outcome: Outcome, measure: str) -> str:
    """Within a sentence. Only the primary measure is abbreviated."""
    title = outcome.measures[measure].title
    if measure == outcome.primary.name:
        return f"mean {title}" if len(outcome.views) > 1 else title
    spelled = _terms(outcome).get(title)
    return IN_A_SENTENCE.get(measure) or spelled or lowered(title)


def main_measures(scores: Scores) -> str:
    """For an abstract, where the primary measure is first named."""
    outcome, title = scores.cohort.schema.outcome, scores.cohort.schema.outcome.primary.title
    ways = [f"the {_terms(outcome)[title]} ({title})"]
    ways += ["calibration"] if were(scores, "slope") else []
    return f"The outcome was {subject(outcome)}. Performance was assessed by {listing(ways)}."


def in_brief(scores: Scores) -> str:
    """Beside the primary measure, in an abstract."""
    other = wording(scores.cohort.schema.outcome).main_measures[0]
    return stated(were(scores, "slope", other))


def quoted(score: Estimate | Interval, *, first: bool = False) -> str:
    """A primary measure, to the digits of the report's verdict."""
    value, low, high = texts(score.interval if isinstance(score, Estimate) else score)
    if not math.isfinite(score.low):
        return value
    return f"{value} ({'95% confidence interval ' if first else ''}{low} to {high})"


def written(scores: Scores, measure: str) -> str:
    outcome = scores.cohort.schema.outcome
    if measure == outcome.primary.name:
        return quoted(scores.primary)
    return str(Number.of(scores[measure], wording(outcome).decimals.get(measure, ".2f")))


def _known(scores: Scores, measures: Iterable[str]) -> list[str]:
    every = scores.all()
    return [m for m in dict.fromkeys(measures) if m in every and math.isfinite(every[m].value)]


def were(scores: Scores, *measures: str) -> str:
    """Such as "the calibration slope was 1.02 (0.9 to 1.1) and the Brier score 0.15 (...)"."""
    outcome, said = scores.cohort.schema.outcome, list[str]()
    for measure in _known(scores, measures):
        name = name_of(outcome, measure)
        article = "" if "’s" in name else "the "
        said.append(f"{article}{name} {'' if said else 'was '}{written(scores, measure)}")
    return listing(said)


def stated(clause: str) -> str:
    return clause and f"{capital(clause)}."


def on_chance(outcome: Outcome, score: Estimate | Interval) -> str:
    if outcome.primary.beats_chance(score):
        return ""
    chance = f"{outcome.primary.chance:g}"
    if outcome.primary.is_below_chance(score):
        return f"This was worse than chance ({chance})."
    return f"No predictive signal was shown, as the interval includes chance ({chance})."


def on_validation(found: Validation, *, first: bool = False) -> str:
    outcome, patients = found.cohort.schema.outcome, counted(found.cohort.patients, "patient")
    figures = f"the {name_of(outcome, outcome.primary.name)} was {quoted(found.score, first=first)}"
    if not found.is_independent:
        return (
            f"In a second dataset of {patients} {figures}, but the model had been developed on "
            "these patients, so this is not a validation."
        )
    how = f"{found.change} than"
    if found.change == "similar":
        is_near = abs(found.score.value - found.expected.value) < NEAR
        how = "similar to" if is_near else "not shown to differ from"
    return paragraph(
        f"At {found.name} validation in {patients} {figures}, {how} the "
        f"{texts(found.expected)[0]} of internal validation.",
        on_chance(outcome, found.score),
    )


def leading(text: str, table: Table, figures: dict[str, Figure]) -> Sentences:
    """The primary measure's sentences, with the table and the figure that show it."""
    first, *rest = sentences(text)
    return passage(see(first, table, figures.pop("roc", None)), *rest).spans


def in_full(scores: Scores, threshold: float | None, figures: dict[str, Figure]) -> Passage:
    """Beyond the primary measure. It takes the figures that it cites out of `figures`."""
    words = wording(scores.cohort.schema.outcome)
    overall = (measure for measure in words.main_measures if measure not in CALIBRATION)
    decisions = were(scores, *WITHOUT_ONE)
    if threshold is not None and (decisions := were(scores, *AT_A_THRESHOLD[:-1])):
        decisions = f"at a risk threshold of {threshold * 100:.3g}%, {decisions}"
    benefit = "" if threshold is None else _on_benefit(scores)
    return passage(
        stated(were(scores, *overall)),
        _with_figure(stated(were(scores, *CALIBRATION)), figures, "calibration"),
        stated(decisions),
        _with_figure(benefit, figures, "decision-curve"),
    )


def _with_figure(text: str, figures: dict[str, Figure], name: str) -> list[Span]:
    return see(text, figures.pop(name, None)) if text else []


def _on_benefit(scores: Scores) -> str:
    if not (benefit := were(scores, "net_benefit")):
        return ""
    words = cast(ThresholdWording, wording(scores.cohort.schema.outcome))
    gain, is_everyone = words.gain_over_default(scores)
    how = (
        "higher than" if gain.low > 0 else "lower than" if gain.high < 0 else "not shown to exceed"
    )
    whom = "all" if is_everyone else "no"
    return f"At that threshold {benefit}, {how} that of treating {whom} patients."


def remaining(figures: dict[str, Figure]) -> Iterator[list[Span]]:
    """A sentence for each figure that no other has cited."""
    for figure in map(figures.pop, [*figures]):
        yield shows(figure, f"the {lowered(figure.title).removesuffix('.')}")


def by_subgroup(subgroups: Sequence[GroupsReport]) -> list[Span]:
    return see(paragraph(*(each.verdict for each in subgroups)), "subgroups")


def tabulated(scores: Scores, threshold: float | None) -> list[str]:
    outcome = scores.cohort.schema.outcome
    overall = (measure for measure in wording(outcome).main_measures if measure not in CALIBRATION)
    decisions = (() if outcome.event else WITHOUT_ONE) if threshold is None else AT_A_THRESHOLD
    return _known(scores, (outcome.primary.name, *overall, *CALIBRATION, *decisions))


def table(
    title: str,
    columns: Mapping[str, Scores],
    threshold: float | None,
    note: str,
    name: str = "performance",
) -> Table:
    """A column for each set of predictions."""
    first = next(iter(columns.values()))
    outcome, measures = first.cohort.schema.outcome, tabulated(first, threshold)
    titles = [outcome.measures[measure].title for measure in measures]
    cells = {head: [written(own, m) for m in measures] for head, own in columns.items()}
    data = pd.DataFrame({"Measure": titles, **cells})
    caption = paragraph(
        "Values are estimates (95% confidence intervals).",
        note,
        "" if threshold is None else f"Decisions are at a risk of {threshold * 100:.3g}%.",
        "Each outcome was set against the others, and a value is their mean."
        if len(outcome.views) > 1
        else "",
        abbreviations(outcome, titles),
    )
    return Table(name, caption, data, data, numeric=list(columns), title=title)


def on_fit(found: Validation) -> Iterator[Sentences]:
    """Of a validation: its calibration, and how its patients differed."""
    if not found.is_independent:
        return
    yield stated(were(found.scores, *CALIBRATION))
    yield on_faults(found)
    yield on_shift(found, f"{found.name}-shift")


def on_faults(found: Performance) -> str:
    return on_calibration(found, where=" in these patients") if found.miscalibration else ""


def on_shift(found: Validation, table: Table | str) -> list[Span]:
    names = found.cohort.schema.labels.listing(found.shifted, 12)
    said = f"These patients differed from those of development in {names}."
    alike = "No predictor differed notably from the development data."
    return see(said if names else alike, table)
