"""Columns that give away an outcome with an order, which its strata alone would not show.

Either one column restates it (a copy, its logarithm, its bands), or a formula of a few gives it
(eGFR from creatinine, age and sex; a stay from two day numbers; the sum of a scale's items).
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from workup.checks.derived import sample
from workup.checks.timing_names import Name
from workup.core.arrays import Floats, Ints
from workup.core.words import listing
from workup.reading.names import words
from workup.reading.variables import Variable

DISCORDANT = 0.01
"""Of the pairs of patients. Two measurements with a correlation of 0.999 disagree on more."""
UNEXPLAINED = 0.01
"""Of the outcome's variance, by a formula."""
MOST_PARTS = 12
FEWEST_ROWS = 20
_GIVEN = re.compile(r"age|alter|edad|sex[eo]?|gender|geschlecht|(fe)?male|race|black|ethnic\w*")
"""Formulas take these, but they are known before anything is measured."""


def find(
    variables: Sequence[Variable], y: Floats, rows: Ints, names: Mapping[str, Name]
) -> dict[str, str]:
    """Each column that gives `y` away, and how. `rows` are one for each patient."""
    rows = sample(rows, 1000)
    y, ranks = y[rows], pd.Series(y[rows]).rank().to_numpy()
    columns = {v.name: x for v in variables if (x := _as_number(v, rows, ranks)) is not None}
    found = {name: "by its values" for name, x in columns.items() if _restates(x, ranks)}
    for _ in range(3):  # A second formula may hide behind the first.
        parts = _formula({name: x for name, x in columns.items() if name not in found}, y)
        measured = [name for name in parts if not any(map(_GIVEN.fullmatch, words(name)))]
        # A change is the later value less the baseline, and only the later one is unknown.
        if not (telling := [name for name in measured if not names[name].is_earlier] or measured):
            break
        for name in telling:
            found[name] = f"together with {listing((n for n in parts if n != name), most=3)}"
    return found


def _as_number(v: Variable, rows: Ints, ranks: Floats) -> Floats | None:
    """A category with no order takes the mean rank of its patients' outcomes."""
    x = v.values[rows]
    if np.count_nonzero(~np.isnan(x)) < FEWEST_ROWS or np.nanmin(x) == np.nanmax(x):
        return None
    if v.kind == "number" or v.ordered or len(v.distinct) == 2:
        return x
    if len(v.distinct) > len(rows) / 10:
        return None
    return np.asarray(pd.Series(ranks).groupby(x).transform("mean"), dtype=np.float64)


def _restates(x: Floats, ranks: Floats) -> bool:
    """In the outcome's order, and one of the two all but settles the other."""
    known = ~np.isnan(x)
    x, y = x[known], ranks[known]
    _, codes, counts = np.unique(x, return_inverse=True, return_counts=True)
    if len(x) - counts.max() < 8 or not np.ptp(y):
        return False
    is_fine = counts.max() < len(x) / 10
    if abs(np.corrcoef(counts.cumsum()[codes], y)[0, 1]) < (0.7 if is_fine else 4 / len(x) ** 0.5):
        return False
    own, theirs = (np.sign(np.subtract.outer(a, a)).astype(np.int8) for a in (codes, y))
    agreement = own * theirs
    same, opposite = np.count_nonzero(agreement > 0), np.count_nonzero(agreement < 0)
    if min(same, opposite) > DISCORDANT * (same + opposite):
        return False
    # A sign that only those at one end can have is in order too, but is not made from the outcome.
    tied_own, tied_theirs, tied_both = (
        np.count_nonzero(signs == 0) - len(x) for signs in (own, theirs, own | theirs)
    )
    fewer = min(tied_own, tied_theirs)
    return bool(fewer - tied_both <= 0.05 * fewer + 0.01 * (same + opposite))


def _formula(columns: dict[str, Floats], y: Floats) -> list[str]:
    """The fewest columns, if two or more, whose curves add up to `y` or to its logarithm."""
    if len(columns) < 2 or len(np.unique(y)) < 5:
        return []
    names, raw = list(columns), np.column_stack(list(columns.values()))
    is_positive = ~(raw <= 0).any(axis=0)
    scales = [(raw, y)]
    if y.min() > 0:
        scales.append(
            (np.where(is_positive, np.log(np.where(is_positive, raw, 1)), raw), np.log(y))
        )
    for x, target in scales:
        order = _strongest(x, target)[:MOST_PARTS]
        tries = (order[:count] for count in range(2, len(order) + 1))
        parts = next((own for own in tries if _unexplained(x[:, own], target) <= UNEXPLAINED), [])
        if not parts:
            continue
        parts = order if _unexplained(x[:, order], target) < 1e-6 else parts
        allowed = 2 * _unexplained(x[:, parts], target) + 1e-6
        for k in parts[::-1]:
            fewer = [other for other in parts if other != k]
            parts = fewer if fewer and _unexplained(x[:, fewer], target) <= allowed else parts
        # A baseline value may all but settle the outcome, and is no formula.
        if len(parts) > 1 and min(_unexplained(x[:, [k]], target) for k in parts) > 2 * allowed:
            return [names[k] for k in parts]
    return []


def _strongest(x: Floats, y: Floats) -> list[int]:
    """By their t in one regression, since neither term of a difference need show alone."""
    spread = np.nanstd(x, axis=0)
    z = np.nan_to_num((x - np.nanmean(x, axis=0)) / np.where(spread > 0, spread, 1))
    y = y - y.mean()
    kept = np.argsort(-np.abs(y @ z), kind="stable")[: min(len(y) // 3, 200)]
    inverse = np.linalg.inv(z[:, kept].T @ z[:, kept] + 1e-6 * len(y) * np.eye(len(kept)))
    coefficients = inverse @ (y @ z[:, kept])
    # Copies of one column have no t beside each other, but share its coefficient.
    strength = np.abs(coefficients) / np.sqrt(np.minimum(np.diag(inverse), 100 / len(y)))
    return list(kept[np.argsort(-strength, kind="stable")].tolist())


def _unexplained(x: Floats, y: Floats) -> float:
    """By a bent line in each column, on the complete rows but for a few typing errors."""
    complete = ~np.isnan(x).any(axis=1)
    x, y = x[complete], y[complete]
    if complete.mean() < 0.3 or len(y) < max(FEWEST_ROWS, 5 * x.shape[1]) or not np.ptp(y):
        return 1.0
    z = (x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-300)
    bends = [
        np.maximum(column - knot, 0)
        for column in z.T
        if len(y) >= 20 * x.shape[1] and len(np.unique(column)) > 10
        for knot in np.quantile(column, [0.15, 0.4, 0.65, 0.9])
    ]
    terms = np.column_stack([np.ones(len(y)), z, *bends])
    for _ in range(2):
        squares = terms.T @ terms + 1e-9 * np.eye(terms.shape[1])
        errors = y - y.mean() - terms @ np.linalg.solve(squares, (y - y.mean()) @ terms)
        share = errors @ errors / (len(y) - terms.shape[1]) / max(y.var(), 1e-300)
        kept = np.argsort(np.abs(errors))[: len(y) - len(y) // 50]
        terms, y = terms[kept], y[kept]
    return float(share)
