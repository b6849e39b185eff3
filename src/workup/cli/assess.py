"""`workup assess`."""

from pathlib import Path

from workup.cli.headings import ReadFlags
from workup.cli.results import folder_for, show_paths
from workup.core.options.reading import ReadOptions


def assess(
    table: Path,
    /,
    *,
    risk: tuple[str, ...] = (),
    out: Path | None = None,
    subgroup: tuple[str, ...] = (),
    threshold: float | None = None,
    prevalence: float | None = None,
    seed: int = 0,
    options: ReadFlags = None,
) -> None:
    """Judge risks, a score or predicted numbers that something else produced.

    Args:
        table: The patients, with their outcomes and the predictions.
        risk: The column of predictions; repeat it for each --horizon, or for each of more than two
            outcomes.
        out: The folder for the report. Default: assessment-TABLE.
        subgroup: Report performance and calibration by this column; repeat it for several.
        threshold: The risk at which one would act, such as 0.2, or a score's cut-off. Default: the
            outcome's frequency.
        prevalence: The true frequency of the outcome, if this table is a case-control sample.
        seed: Seeds the bootstrap.
    """
    from workup.api import assess as api

    out = out or folder_for("assessment", table)
    result = api.assess(
        table,
        risk=risk,
        out=out,
        subgroup=subgroup,
        threshold=threshold,
        prevalence=prevalence,
        seed=seed,
        **vars(options or ReadOptions()),
    )
    print(repr(result))
    show_paths(out)
