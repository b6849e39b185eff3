"""workup corrupt: a damaged copy of a table."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from workup.cli.headings import ReadFlags
from workup.core.options.reading import ReadOptions
from workup.core.words import counted

_KINDS = (
    "flip-labels, flip-labels-one-way, flip-labels-boundary, false-values, false-columns, noise, "
    "missing, missing-high, missing-low, drop-columns, drift, drift-gain, unit-error or rounding. "
    "For a time to an event, also noisy-times, missed-events or lost-to-follow-up. For a "
    "number, outcome-noise, outcome-rounding or outcome-slips. For ordered classes, level-off or "
    "level-low."
)


def corrupt(
    table: Path,
    *,
    kind: Annotated[str, Parameter(help=_KINDS)],
    level: float,
    out: Path,
    column: Annotated[tuple[str, ...], Parameter(negative=(), consume_multiple=False)] = (),
    factor: float | None = None,
    seed: int = 0,
    options: ReadFlags = None,
) -> None:
    """Write a damaged copy of a table, for testing other systems.

    Args:
        table: CSV, TSV, Excel, Parquet, SPSS, Stata, SAS or ARFF.
        level: A share, such as 0.2; for noise, drift and rounding, also of a number as the
            outcome, standard deviations.
        out: The copy: .csv, .tsv or .parquet. It still holds real patients.
        column: Damage only this column; repeat it for more.
        factor: What unit-error multiplies by. Default: 10.
        seed: Another seed damages other cells.
    """
    from workup.api.corrupt import corrupt as damaged

    reading = vars(options or ReadOptions())
    copy = damaged(
        table, kind=kind, level=level, columns=column, factor=factor, seed=seed, out=out, **reading
    )
    print(
        f"Wrote {out} with {copy.attrs['damage']}: {counted(copy.attrs['cells'], 'cell')} changed."
    )
