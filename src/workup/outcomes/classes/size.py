"""Whether there are enough patients, and enough in each class."""

import numpy as np

from workup.checks.crosstable import log_choose
from workup.core.cohort import Cohort
from workup.core.findings import Finding
from workup.core.words import counted


def findings(cohort: Cohort) -> list[Finding]:
    schema = cohort.schema
    sizes = cohort.patients_by_stratum
    rarest, label = int(sizes.min()), schema.outcome.labels[int(sizes.argmin())]
    found = []
    if cohort.patients < 100 or rarest < max(50, 5 * len(schema.columns)):
        message = (
            "The table is too small for a dependable model: "
            f"{counted(cohort.patients, 'patient')}, {rarest:,} of them in the rarest class, for "
            f"{counted(len(schema.columns), 'predictor')}."
        )
        advice = "Expect wide intervals, and read the result as exploratory."
        found.append(Finding("small-sample", (), message, advice))
    if rarest < 0.1 * cohort.patients:
        share = f"{rarest / cohort.patients:.1%}"
        message = f"The outcome {label!r} is rare: {share} of patients have it."
        advice = "Accuracy would mislead. Look at sensitivity, PPV and net benefit."
        found.append(Finding("rare-outcome", (schema.target,), message, advice, "note"))
    changes = np.count_nonzero(np.diff(cohort.y))
    if changes < len(schema.outcome.labels) and log_choose(cohort.patients, rarest) > 10:
        message = "The rows are sorted by outcome. Folds are shuffled, so that does no harm."
        advice = (
            "If the classes were collected apart, a model may learn the source, not the disease."
        )
        found.append(Finding("sorted-rows", (schema.target,), message, advice, "note"))
    return found
