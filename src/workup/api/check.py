"""How a table is read and what is wrong with it, without fitting anything."""

import os
from dataclasses import fields
from typing import Any

from workup.core.errors import OptionError, OutputError, nearest
from workup.core.options.reading import ReadOptions
from workup.dataset import Dataset, prepare
from workup.reading import codebook
from workup.reading.formats import expanded


def check(
    table: Any, *, write_dictionary: str | os.PathLike[str] | None = None, **options: Any
) -> Dataset:
    """Show how a table is read and what is wrong with it, without fitting anything.

    Parameters
    ----------
    table
        A path, or a pandas or Polars frame.
    write_dictionary
        An .xlsx or .csv file for the data dictionary, to amend and give back as `dictionary`.
    **options
        `target`, `positive`, `group` and the other reading options of `workup.run`.

    Examples
    --------
    >>> workup.check("patients.csv", target="outcome").excluded
    {'patient': 'identifier'}
    """
    known = [field.name for field in fields(ReadOptions)]
    for name in options:
        if name not in known:
            raise OptionError(f"There is no reading option {name!r}.", nearest(name, known))
    if write_dictionary is not None and expanded(write_dictionary).exists():
        raise OutputError(
            f"{write_dictionary} exists already, and may hold your changes.",
            "Choose another name, or remove it first.",
        )
    dataset = prepare(table, ReadOptions(**options), need_positive=False)
    if write_dictionary is not None:
        codebook.write(dataset.dictionary, write_dictionary)
    return dataset
