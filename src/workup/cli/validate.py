"""`workup validate`."""

from pathlib import Path

from workup.cli.results import folder_for, show_paths
from workup.cli.saved import Differs, Encoding, Model, Sheet, Trust


def validate(
    model: Model,
    table: Path,
    /,
    *,
    training: Path | None = None,
    out: Path | None = None,
    update: bool = False,
    subgroup: tuple[str, ...] = (),
    group: str | None = None,
    group_pattern: str | None = None,
    prevalence: float | None = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    differs: Differs = (),
    trust: Trust = (),
) -> None:
    """Test a saved model on other patients whose outcomes are known.

    Args:
        table: The other patients, with the outcome column.
        training: The table that the model was made from, to leave out rows that overlap it.
        out: The folder for the report. Default: validation-TABLE.
        update: Also write updated.workup there: the model, recalibrated for these patients.
        subgroup: Report performance and calibration by this column; repeat it for several.
        group: The column that tells which rows belong to one patient. Default: as in training.
        group_pattern: A regular expression for the part of that column that names the patient.
        prevalence: The true frequency of the outcome, if this table is a case-control sample.
    """
    from workup.api import validate as api

    out = out or folder_for("validation", table)
    result = api.validate(
        model,
        table,
        training=training,
        out=out,
        update=update,
        trusted=trust,
        sheet=sheet,
        encoding=encoding,
        subgroup=subgroup,
        group=group,
        group_pattern=group_pattern,
        prevalence=prevalence,
        differs=differs,
    )
    print(repr(result))
    show_paths(out, "updated.workup" if update else None)
