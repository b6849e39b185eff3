"""How a table is read and what is wrong with it, without fitting anything."""

from dataclasses import fields
from typing import Any

from workup.core.errors import OptionError, nearest
from workup.core.options.reading import ReadOptions
from workup.dataset import Dataset, prepare


def check(table: Any, **options: Any) -> Dataset:
    """Show how a table is read and what is wrong with it, without fitting anything.

    Parameters
    ----------
    table
        A path, or a pandas or Polars frame.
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
    return prepare(table, ReadOptions(**options), need_positive=False)
