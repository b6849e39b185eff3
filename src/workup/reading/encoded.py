"""Dictionary encoding: a long column holds each value once, and a byte or two for each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from workup.core.arrays import Floats, Ints

SHORT = 2000
"""Up to this many cells, a call into a library costs more than the work that it does."""
LONG = 2**15
"""From this many on, the copies that a library makes are worth saving."""


@dataclass(frozen=True, eq=False)
class Indexed:
    dictionary: Any
    """Numbers, or Arrow text in the order of the rows and with no repeats. All are in use."""
    indices: NDArray[Any]
    """Each row's position there, in a narrow type: arithmetic on it may overflow."""

    @classmethod
    def of_text(cls, text: Any) -> "Indexed":
        return cls._of_arrow(text.dictionary_encode())

    @classmethod
    def joined(cls, parts: Sequence["Indexed"]) -> "Indexed":
        """Consecutive parts of one column of text."""
        arrays = [
            pa.DictionaryArray.from_arrays(part.indices.astype(np.int32), part.dictionary)
            for part in parts
        ]
        return cls._of_arrow(pa.concat_arrays(arrays))

    @classmethod
    def _of_arrow(cls, array: Any) -> "Indexed":
        return cls(array.dictionary, narrow(array.indices.to_numpy(), len(array.dictionary)))

    def __len__(self) -> int:
        return len(self.indices)

    def take(self, rows: Ints) -> "Indexed":
        indices, used = pd.factorize(self.indices[rows])
        return Indexed(self.dictionary.take(used), narrow(indices, len(used)))

    def recoded(self, values: Any) -> "Indexed":
        """The same rows, with one of `values` for each entry of the dictionary."""
        if isinstance(values, np.ndarray):
            return Indexed(values, self.indices)
        merged = Indexed.of_text(values)
        return Indexed(merged.dictionary, merged.indices[self.indices])


def decoded(column: Any) -> Any:
    """A value for each row, whether or not the column is `Indexed`."""
    return column.dictionary.take(column.indices) if isinstance(column, Indexed) else column


def narrow(numbers: NDArray[Any], most: int) -> NDArray[Any]:
    """Whole numbers from -1 to `most`, in the smallest type that holds one more."""
    return numbers.astype(np.min_scalar_type(-most - 2))


def factorize(column: Floats | Indexed) -> tuple[NDArray[Any] | Indexed, Floats]:
    """Each row's position among the sorted distinct numbers (-1 for NaN), narrow; and those.

    Hashing keeps the time in step with the rows; sorting is quicker for a few.
    """
    if isinstance(column, Indexed):
        codes, distinct = factorize(column.dictionary)
        return Indexed(codes, column.indices), distinct
    if len(column) > SHORT:
        codes, distinct = cast(tuple[Ints, Floats], pd.factorize(column, sort=True))
    else:
        known = ~np.isnan(column)
        ordered = np.sort(column[known])
        distinct = np.concatenate([ordered[:1], ordered[1:][ordered[1:] > ordered[:-1]]])
        codes = np.where(known, distinct.searchsorted(column), -1)
    return narrow(codes, len(distinct)), distinct
