"""The validation scheme that a cohort can bear."""

from workup.core.cohort import Cohort
from workup.core.errors import DataError, OptionError
from workup.core.findings import Finding
from workup.core.options import Options
from workup.core.resampling import Resampling, holdout, k_fold
from workup.core.words import counted

FOLDS = 5
LARGE = 10_000
"""Patients past which another draw of the folds hardly changes a figure."""


def draw_folds(cohort: Cohort, options: Options) -> tuple[Resampling, list[Finding]]:
    """Every fold holds every class. By default it holds at least two patients of each."""
    classes = cohort.schema.classes
    for name in ("threshold", "sensitivity", "prevalence"):
        if getattr(options, name) and len(classes) > 2:
            raise OptionError(
                f"--{name} needs two outcomes, and there are {len(classes)}.",
                hint="Name the outcome of interest with --positive.",
            )
    fewest, rarest = min(zip(cohort.patients_by_class.tolist(), classes, strict=True))
    if fewest < 2:
        raise DataError(
            f"The outcome {rarest!r} occurs in {counted(fewest, 'patient')}: none can be held out.",
            hint="Check --group, or merge outcomes with --positive.",
        )
    if options.holdout:
        return holdout(cohort, options.holdout, options.repeats or 1, options.seed), []
    wanted = options.folds or FOLDS
    folds = min(wanted, fewest if options.folds else max(2, fewest // 2))
    usual = options.work.repeats
    repeats = options.repeats or (max(1, usual // 5) if cohort.patients > LARGE else usual)
    message = (
        f"Cross-validation used {folds} folds, not {wanted}, because only "
        f"{counted(fewest, 'patient')} had the outcome {rarest}."
    )
    findings = [Finding("fewer-folds", (), message)] if folds < wanted else []
    return k_fold(cohort, folds, repeats, options.seed), findings


def describe(resampling: Resampling) -> str:
    """'5-fold cross-validation, repeated 3 times'."""
    folds = len(resampling.folds) // resampling.repeats
    held = len(resampling.folds[0].test) / len(resampling.cohort)
    scheme = f"{folds}-fold cross-validation" if folds > 1 else f"a hold-out of {held:.0%}"
    return scheme + (f", repeated {resampling.repeats} times" if resampling.repeats > 1 else "")
