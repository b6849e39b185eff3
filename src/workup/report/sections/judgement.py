"""What is said of any predictions that are judged as they are: a saved model's, or another's."""

from collections.abc import Iterator
from typing import Any

from workup.core.estimate import as_columns
from workup.core.findings import Finding
from workup.core.outcome import Outcome
from workup.core.words import counted
from workup.report.kinds import wording
from workup.studies.validation.result import Miscalibration, Performance

PRECISE = 100
"""Patients, as `Outcome.fewest` counts them, that a validation should have."""


def predictions(outcome: Outcome) -> str:
    return "risks" if outcome.predicts_risks else "predictions"


def on_calibration(found: Performance, subject: str = "The model", where: str = " there") -> str:
    scores = found.scores
    if found.miscalibration:
        how = "miscalibrated" if found.is_miscalibrated else "slightly miscalibrated"
        said: dict[str, list[str]] = {}
        for fault in found.miscalibration:
            what, wrong = _fault(found.cohort.schema.outcome, fault)
            said.setdefault(what, []).append(wrong)
        faults = (f"its {what} {' and '.join(wrong)}" for what, wrong in said.items())
        return f"{subject} is {how}{where}: {'; '.join(faults)}."
    if len(scores.views) > 1:
        return "No miscalibration was shown for any outcome."
    level = f"intercept {scores['intercept']}"
    if ratio := scores.of("observed_to_expected").get("observed_to_expected"):
        level = f"observed over expected {ratio}"
    return f"No miscalibration was shown: slope {scores['slope']}, {level}."


def _fault(outcome: Outcome, fault: Miscalibration) -> tuple[str, str]:
    """What is wrong, and how."""
    nouns, (first, *rest) = predictions(outcome), fault.figures
    slightly = "" if fault.is_notable else "a little "
    show = "{:.1%}".format if outcome.predicts_risks else wording(outcome).prediction
    of = f" of {fault.view.subject}" if len(outcome.views) > 1 else ""
    if fault.way == "narrow":
        return "95% prediction intervals", f"hold only {first:.0%} of the true values"
    if fault.way == "bent":
        gap = f"{100 * first:.1f} percentage points" if outcome.predicts_risks else show(first)
        return f"{nouns}{of}", f"are off by {gap} on average, along a bent calibration curve"
    figures = f"calibration slope {first:.2f}"
    if rest:
        figures = f"{show(first)} on average, against {show(rest[0])} observed"
        if outcome.predicts_risks and not (outcome.event or of):  # One view stands for several.
            figures = f"for {fault.view.subject}, {figures}"
    return f"{nouns}{of} are", f"{slightly}too {fault.way} ({figures})"


def on_size(found: Performance, whom: str) -> Iterator[Finding]:
    cohort, outcome = found.cohort, found.cohort.schema.outcome
    if (fewest := cohort.fewest) >= PRECISE:
        return
    sizes = cohort.scorable_by_stratum
    if outcome.decides and fewest == sizes.min():
        label = outcome.labels[int(sizes.argmin())]
        message = f"Of {whom}, only {fewest} are known to have the rarest outcome ({label})."
        needed = f"{PRECISE} of those"
    else:
        message = f"The figures rest on only {whom}."
        needed = f"{round(cohort.patients * PRECISE / fewest, -1):,.0f}"
    advice = f"A precise validation needs about {needed}: mind the intervals."
    yield Finding("small-validation", (), message, advice, "note")


def on_rows(found: Performance) -> Iterator[Finding]:
    if (rows := len(found.cohort)) > (patients := found.cohort.patients):
        message = (
            f"The {rows:,} rows that were scored are of {counted(patients, 'patient')}: rows that "
            "share an identifier, or are copies, count as one patient in the intervals."
        )
        yield Finding("rows-joined", (), message, level="note")


def counts(found: Performance) -> dict[str, Any]:
    cohort = found.cohort
    events = cohort.schema.outcome.event and cohort.cases.sum()
    return {"rows": len(cohort), "patients": cohort.patients, "events": events}


def details(found: Performance) -> dict[str, Any]:
    """The figures of its sentences that are no measure."""
    faults = [
        {"outcome": fault.view.label, "way": fault.way, "figures": fault.figures}
        for fault in found.miscalibration
    ]
    occurrence = wording(found.cohort.schema.outcome).occurrence(found.scores)
    return {"occurrence": occurrence.summary, "miscalibration": faults}


def measures(found: Performance) -> dict[str, float]:
    return as_columns(found.scores.all(), found.cohort.schema.outcome.primary.name)


def headline(found: Performance, model: str) -> dict[str, Any]:
    """As a run's summary has it."""
    outcome = found.cohort.schema.outcome
    primary, error = outcome.primary.name, outcome.squared_error.name
    return {
        "model": model,
        **as_columns({primary: found.score}, primary),
        error: found.scores[error].value,
        "signal": found.beats_chance,
        "threshold": found.threshold,
    }
