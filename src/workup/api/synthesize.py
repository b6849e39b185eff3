"""A synthetic table to share in place of the real one."""

from numbers import Integral
from typing import Any

from workup.core.errors import OptionError
from workup.core.options.reading import ReadOptions
from workup.dataset import prepare
from workup.files import AnyPath, refuse_overwrite
from workup.reading.writing import write_table
from workup.report.sharing import Synthesis, refusal, synthesis_notes
from workup.studies.sharing import audit, synthetic_table
from workup.synthesis.catalogue import generator_for, require_suited


def synthesize(
    table: Any,
    *,
    generator: str = "copula",
    rows: int | None = None,
    seed: int = 0,
    out: AnyPath | None = None,
    allow_disclosure: bool = False,
    **reading: Any,
) -> Synthesis:
    """New rows like those of a table, with no identifier, real row, rare category or extreme value.

    Parameters
    ----------
    table
        A path, or a pandas or Polars frame.
    generator
        "copula", "copula-parametric", "copula-pooled", "cart" or, for classes, "smote".
    rows, seed
        How many to make, by default as many as the table has. The same seed gives the same rows.
    out
        A file for them: .csv, .tsv or .parquet.
    allow_disclosure
        Make the table even if it fails the membership test, or cannot be given it. Otherwise that
        raises a `WorkupError`, and nothing is written.
    **reading
        How to read the table, as for `workup.check`.

    Examples
    --------
    >>> made = workup.synthesize("patients.csv", target="outcome", rows=50)
    >>> len(made.table), "patient" in made.table
    (50, False)
    """
    maker = generator_for(generator)
    if rows is not None and not (isinstance(rows, Integral) and rows > 0):
        raise OptionError(f"--rows is {rows!r}.", "Give a whole number from 1 up.")
    if not isinstance(allow_disclosure, bool):
        raise OptionError(f"--allow-disclosure is {allow_disclosure!r}.", "Give true or false.")
    if out is not None:
        refuse_overwrite(out, table)
    dataset = prepare(table, ReadOptions(**reading), need_positive=False)
    require_suited([generator], dataset.cohort.schema.outcome)
    audited = audit(dataset, maker, rows, seed)
    if not (audited.passes or allow_disclosure):
        raise refusal(audited)
    made = synthetic_table(dataset, audited, rows, seed)
    if out is not None:
        write_table(made.table, out)
    notes = tuple(synthesis_notes(made, dataset, generator))
    return Synthesis(made, notes, labels=dataset.cohort.schema.labels)
