"""Whether the patients were enough for a model of a number."""

import numpy as np

from workup.core.estimate import Estimate
from workup.core.measure import Scores
from workup.core.words import counted
from workup.outcomes.classes.sample_size import SampleSize
from workup.outcomes.number.sample_size import riley
from workup.report.blocks import Block, Text
from workup.report.size import aims, verdict
from workup.report.wording import SizeReport
from workup.stats.sample_size import USUAL_SHARE

CRITERIA = (
    "Coefficients shrink by at most 10%",
    "R² is flattered by at most 0.05",
    "The spread of the errors is known within 10%",
    "The mean is known within 10%",
)


def sample_size(scores: Scores, headline: Estimate) -> SizeReport:
    """A share of the mean says nothing where values have both signs, so that aim is left out."""
    y, patients = scores.cohort.y, scores.cohort.patients
    count, is_assumed = SampleSize(scores, headline).parameters, not headline.low > 0
    r2 = USUAL_SHARE if is_assumed else float(np.clip(headline.value, 0.001, 0.999))
    criteria = riley(r2, count, float(y.mean()) if y.min() >= 0 else None, float(y.std()))
    needed, parameters = max(criteria), counted(count, "parameter")
    enough = patients >= needed
    methods = (
        f"By the criteria of Riley et al. for a continuous outcome, {parameters} and an R² of "
        f"{r2:.2f} ({'assumed' if is_assumed else 'estimated after the analysis'}) call for at "
        f"least {needed:,} patients."
    )
    assumptions = (
        f"The criteria take an R² of {r2:.2f} "
        f"({'assumed, as no signal was shown' if is_assumed else 'the held-out one'}). They were "
        "derived for regression; forests and boosting need more patients."
    )
    rows = (("Riley", *pair) for pair in zip(CRITERIA, criteria, strict=False))
    blocks: list[Block] = [aims(rows, patients), Text(assumptions, "note")]
    summary = {"patients": patients, "parameters": count, "r2": r2, "r2_assumed": is_assumed}
    found = {"criteria": criteria, "needed": needed, "enough": enough}
    said = verdict(parameters, needed, patients)
    return SizeReport(enough, said, methods, blocks, summary | found)
