"""workup synthesize: a synthetic table to share."""

from pathlib import Path

from workup.cli.headings import ReadFlags
from workup.core.options.reading import ReadOptions


def synthesize(
    table: Path,
    *,
    out: Path,
    generator: str = "copula",
    rows: int | None = None,
    seed: int = 0,
    allow_disclosure: bool = False,
    options: ReadFlags = None,
) -> None:
    """Write a synthetic table to share, and print its fidelity and privacy.

    Args:
        table: The real patients.
        out: The file to write: .csv, .tsv or .parquet.
        generator: copula (the default), copula-parametric, copula-pooled, cart or, for classes,
            smote.
        rows: How many rows to make. Default: as many as the table has.
        seed: The same seed gives the same rows.
        allow_disclosure: Write the table even if it shows who was in the real one.
    """
    from workup.api.synthesize import synthesize as make

    reading = vars(options or ReadOptions())
    made = make(
        table,
        generator=generator,
        rows=rows,
        seed=seed,
        out=out,
        allow_disclosure=allow_disclosure,
        **reading,
    )
    print(f"Wrote {out}.\n{made}")
