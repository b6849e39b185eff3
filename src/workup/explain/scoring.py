"""Score many altered rows in batches that are large enough to be fast and small enough for the
processor's cache."""

from collections.abc import Callable

import numpy as np

from workup.core.arrays import Floats, Ints, RiskFunction

_BATCH_CELLS = 250_000
_LEAST_ROWS = 500


def in_batches(
    risk: RiskFunction, build: Callable[[Ints], Floats], rows: int, width: int
) -> Floats:
    """The risks of `rows` rows, which `build` makes from their numbers only when they are due."""
    step = max(_LEAST_ROWS, _BATCH_CELLS // width)
    batches = (np.arange(start, min(start + step, rows)) for start in range(0, rows, step))
    return np.concatenate([risk(build(batch)) for batch in batches], dtype=np.float64)


def with_values(risk: RiskFunction, x: Floats, columns: Ints, values: Floats) -> Floats:
    """Risks by (setting, row, class), where setting s puts `values[s]` into column `columns[s]`.

    `values[s]` is one value for all rows, or a value for each.
    """
    values = np.broadcast_to(values.reshape(len(columns), -1), (len(columns), len(x)))

    def build(numbers: Ints) -> Floats:
        setting, row = np.divmod(numbers, len(x))
        altered = x.take(row, axis=0)
        altered[np.arange(len(row)), columns[setting]] = values[setting, row]
        return altered

    return in_batches(risk, build, values.size, x.shape[1]).reshape(*values.shape, -1)
