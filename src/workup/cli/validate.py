"""`workup validate`."""

from pathlib import Path


def validate(
    model: Path,
    table: Path,
    /,
    *,
    training: Path | None = None,
    out: Path | None = None,
    subgroup: tuple[str, ...] = (),
    group: str | None = None,
    group_pattern: str | None = None,
    prevalence: float | None = None,
    sheet: str | None = None,
    trust: tuple[str, ...] = (),
) -> None:
    """Test a saved model on other patients whose outcomes are known.

    Parameters
    ----------
    model
        The model.workup of a run.
    table
        The other patients, with the outcome column.
    training
        The table that the model was made from, to find and leave out rows that overlap it.
    out
        The folder for the report. Default: validation-TABLE.
    subgroup
        Report performance and calibration by this column; repeat it for several.
    group
        The column that tells which rows belong to one patient. Default: as in training.
    group_pattern
        A regular expression for the part of that column that names the patient.
    prevalence
        The true frequency of the outcome, if this table is a case-control sample.
    sheet
        The sheet of a workbook.
    trust
        A type of your own estimator that may be loaded; repeat it for several.
    """
    from workup.api import validate as api

    out = out or Path(f"validation-{Path(table.name.removesuffix('.gz')).stem}")
    result = api.validate(
        model,
        table,
        training=training,
        out=out,
        trusted=trust,
        sheet=sheet,
        subgroup=subgroup,
        group=group,
        group_pattern=group_pattern,
        prevalence=prevalence,
    )
    print(f"{result!r}\n\nReport: {out / 'report.html'}")
