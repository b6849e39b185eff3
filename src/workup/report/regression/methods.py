"""For the methods section: how the predictors were chosen, and what the user specified."""

from workup.core.words import counted, listing, paragraph
from workup.studies.final import FinalModel

FORWARD = "by forward selection in a spline regression (score tests on whole predictors)"


def specified(final: FinalModel) -> str:
    options, labels = final.choice.options, final.choice.cohort.schema.labels
    pairs = listing((f"{labels[a]} × {labels[b]}" for a, b in options.interaction), 40)
    kept = []
    if options.screen is not None and options.screen < 1:
        least = f"a bias-corrected Cramér’s V above {options.screen:g} for the outcome"
        kept.append(f"the predictors (at least one) with {least}")
    elif options.screen:
        kept.append(
            f"{counted(int(options.screen), 'predictor')}, {FORWARD} while the AIC fell and then "
            "by their own strength"
        )
    if options.max_predictors:
        most = counted(options.max_predictors, "predictor")
        kept.append(f"at most {most}, {FORWARD} while the AIC fell")
    is_narrower = len(final.used) < len(final.choice.cohort.schema.columns)
    return paragraph(
        pairs and f"The regressions included the prespecified interactions {pairs}.",
        "The prespecified regression was fitted without a penalty, to numbers that were neither "
        "limited nor transformed."
        if options.unpenalised
        else "",
        f"Within each set of training rows, we kept {'; and of those, '.join(kept)}."
        if kept
        else "",
        f"The final model kept {labels.listing(final.used, 100)}." if kept or is_narrower else "",
    )
