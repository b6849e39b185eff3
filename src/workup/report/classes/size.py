"""Whether the patients were enough for a classifier."""

from collections.abc import Mapping

from workup.core.estimate import Estimate
from workup.core.measure import Scores
from workup.core.words import counted
from workup.outcomes.classes.sample_size import SampleSize
from workup.report.blocks import Block, Table, Text
from workup.report.size import aims, verdict
from workup.report.wording import SizeReport

CRITERIA = (
    "Coefficients shrink by at most 10%",
    "Nagelkerke’s R² is flattered by at most 0.05",
    "The overall risk is known within 5 points",
)


def sample_size(scores: Scores, headline: Estimate) -> SizeReport:
    return of_classes(scores, headline, decides=True)


def of_classes(scores: Scores, headline: Estimate, *, decides: bool) -> SizeReport:
    """Where the model `decides` between these classes, with the margins of error of that."""
    size, cohort = SampleSize(scores, headline), scores.cohort
    riley, patients, parameters = size.riley, cohort.patients, counted(size.parameters, "parameter")
    enough, is_assumed = bool(patients >= riley["needed"]), riley["r2_assumed"]
    how = "assumed" if is_assumed else "estimated after the analysis"
    source = "15% of its maximum, as no signal was shown" if is_assumed else "from the held-out AUC"
    if cohort.schema.outcome.event:
        methods = (
            f"By the criteria of Riley et al., {parameters} and a Cox-Snell R² of "
            f"{riley['r2']:.2f} ({how}) call for at least {riley['needed']:,} patients."
        )
        assumptions = (
            f"The criteria take the outcome {riley['outcome']} in {riley['prevalence']:.1%} of "
            f"{'patients' if patients == len(cohort) else 'rows'} and a Cox-Snell R² of "
            f"{riley['r2']:.3f} ({source})."
        )
    else:
        pair = f"{riley['outcome']} against {riley['against']}"
        methods = (
            f"By the criteria of Riley et al., as Pate et al. (2023) extend them to a sub-model "
            f"for each pair of outcomes, {parameters} in each call for at least "
            f"{riley['needed']:,} patients. The most demanding sub-model, {pair}, had a Cox-Snell "
            f"R² of {riley['r2']:.2f} ({how})."
        )
        assumptions = (
            "Each pair of outcomes has a sub-model that learns from their patients alone (Pate et "
            f"al. 2023). Most are needed for {pair}, with a Cox-Snell R² of {riley['r2']:.3f} "
            f"({source})."
        )
    assumptions += (
        " The criteria were derived for regression; forests, boosting and networks need more "
        "patients."
    )
    shares = size.margins if decides else {}
    margins = {name: needed for name, (_, needed) in shares.items()}
    summary = {"patients": patients, "parameters": size.parameters, **riley, "enough": enough}
    blocks: list[Block] = [_needs(size, shares, patients), Text(assumptions, "note")]
    said = verdict(parameters, riley["needed"], patients)
    return SizeReport(enough, said, methods, blocks, summary | {"margin_of_error": margins})


def _needs(size: SampleSize, margins: Mapping[str, tuple[float, int]], patients: int) -> Table:
    rows = [("Riley", *pair) for pair in zip(CRITERIA, size.riley["criteria"], strict=True)]
    rows += [
        ("Margin of error", f"The {name} of {value:.0%} is known within 5 points", needed)
        for name, (value, needed) in margins.items()
    ]
    return aims(rows, patients)
