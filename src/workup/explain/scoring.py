"""Score many altered rows in batches that are large enough to be fast and small enough for the
processor's cache."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from workup.core.arrays import Bools, Floats, Ints, PredictFunction

_BATCH_CELLS = 250_000
_LEAST_ROWS = 500


class Term(NamedTuple):
    """A function of these columns alone, which are in order."""

    columns: Ints
    function: PredictFunction
    weight: float = 1.0


@dataclass(frozen=True, eq=False)
class Sum:
    """A risk function, `whole`, that is also `finish` of a weighted sum of terms.

    A term need not be scored again when a column changes that it does not read.
    """

    whole: PredictFunction
    terms: Sequence[Term]
    finish: PredictFunction = np.asarray
    with_gaps: "Callable[[Bools], PredictFunction] | None" = None
    """A gap is filled from other columns. This gives the risk where these columns have gaps."""

    def __call__(self, x: Floats) -> Floats:
        return self.whole(x)

    def __reduce__(self) -> tuple[Any, ...]:
        """The terms may be closures, so a pickled copy is the plain function."""
        return partial, (self.whole,)

    def by_term(self, score: Callable[[PredictFunction, Ints], Floats]) -> Floats:
        """Risks, from what `score` gives for each term's function and columns."""
        total = np.asarray(sum(t.weight * score(t.function, t.columns) for t in self.terms))
        return self.finish(total.reshape(-1, total.shape[-1])).reshape(*total.shape[:-1], -1)


def allowing_gaps(risk: PredictFunction, *rows: Floats) -> PredictFunction:
    """`risk`, with terms that also read the columns from which these rows' gaps are filled."""
    if not (isinstance(risk, Sum) and risk.with_gaps):
        return risk
    gappy = np.asarray(np.isnan(np.vstack(rows)).any(axis=0))
    return risk.with_gaps(gappy) if gappy.any() else risk


def in_batches(
    risk: PredictFunction, build: Callable[[Ints], Floats], rows: int, width: int
) -> Floats:
    """The risks of `rows` rows, which `build` makes from their numbers only when they are due."""
    step = max(_LEAST_ROWS, _BATCH_CELLS // width)
    batches = (np.arange(start, min(start + step, rows)) for start in range(0, rows, step))
    return np.concatenate([risk(build(batch)) for batch in batches], dtype=np.float64)


def with_values(risk: PredictFunction, x: Floats, columns: Ints, values: Floats) -> Floats:
    """Risks by (setting, row, class), where setting s puts `values[s]` into column `columns[s]`.

    `values[s]` is one value for all rows, or a value for each.
    """
    values = np.broadcast_to(values.reshape(len(columns), -1), (len(columns), len(x)))

    def of_term(term: PredictFunction, own: Ints) -> Floats:
        found = np.repeat(term(x[:, own])[None], len(columns), axis=0)
        if (read := np.isin(columns, own)).any():
            found[read] = with_values(
                term, x[:, own], own.searchsorted(columns[read]), values[read]
            )
        return found

    def build(numbers: Ints) -> Floats:
        # A row's settings go together: trees are faster on rows that take the same path.
        row, setting = np.divmod(numbers, len(columns))
        altered = x.take(row, axis=0)
        altered[np.arange(len(row)), columns[setting]] = values[setting, row]
        return altered

    blanked = np.zeros((1, x.shape[1]))
    blanked[0, columns[np.isnan(values).any(axis=1)]] = np.nan
    if isinstance(risk := allowing_gaps(risk, x, blanked), Sum):
        return risk.by_term(of_term)
    risks = in_batches(risk, build, values.size, x.shape[1])
    return risks.reshape(len(x), len(columns), -1).swapaxes(0, 1)
