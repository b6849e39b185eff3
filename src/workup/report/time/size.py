"""Whether the patients were enough for a model of a time to an event."""

from workup.core.estimate import Estimate
from workup.core.measure import Scores
from workup.core.words import counted
from workup.outcomes.classes.sample_size import SampleSize
from workup.outcomes.time.sample_size import needs
from workup.report.blocks import Block, Text
from workup.report.classes.size import CRITERIA
from workup.report.size import aims, verdict
from workup.report.time.performance import first_horizon, outcome_of
from workup.report.wording import SizeReport


def sample_size(scores: Scores, headline: Estimate) -> SizeReport:
    count, patients = SampleSize(scores, headline).parameters, scores.cohort.patients
    riley, parameters = needs(scores, headline, count), counted(count, "parameter")
    enough, is_assumed = bool(patients >= riley["needed"]), riley["r2_assumed"]
    methods = (
        "By the criteria of Riley et al. for a time to an event, "
        f"{parameters} and a Cox-Snell R² of {riley['r2']:.2f} "
        f"({'assumed' if is_assumed else 'estimated after the analysis'}) call for at least "
        f"{riley['needed']:,} patients."
    )
    outcome = outcome_of(scores)
    source = "15% of its maximum, as no signal was shown" if is_assumed else "from Harrell’s C"
    mean = outcome.followup.span(float(f"{riley['mean_follow_up']:.3g}"))
    assumptions = (
        f"The criteria take the follow-up until {first_horizon(outcome)}: a mean of {mean}, with "
        f"the event seen in {scores.cohort.cases.mean():.1%}, and a Cox-Snell R² of "
        f"{riley['r2']:.3f} ({source}). They were derived for regression; forests and boosting "
        "need more patients."
    )
    rows = (("Riley", *pair) for pair in zip(CRITERIA, riley["criteria"], strict=True))
    blocks: list[Block] = [aims(rows, patients), Text(assumptions, "note")]
    summary = {"patients": patients, "parameters": count, **riley, "enough": enough}
    said = verdict(parameters, riley["needed"], patients)
    return SizeReport(enough, said, methods, blocks, summary)
