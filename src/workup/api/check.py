"""How a table is read and what is wrong with it, without fitting anything."""

from dataclasses import fields
from typing import Any

from workup.core.errors import OptionError, nearest
from workup.core.options.reading import ReadOptions
from workup.dataset import Dataset, prepare


def check(table: Any, **options: Any) -> Dataset:
    """Read and check a path or a frame. The keywords are the reading options of `run`."""
    known = [field.name for field in fields(ReadOptions)]
    for name in options:
        if name not in known:
            raise OptionError(f"There is no reading option {name!r}.", nearest(name, known))
    return prepare(table, ReadOptions(**options), need_positive=False)
