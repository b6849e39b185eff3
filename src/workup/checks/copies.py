"""Duplicate rows: copies of each other, as against rows that agree by chance.

Where rows agree by chance, many more pairs differ in just one column. Those near misses say how
many exact matches to expect, however the columns depend on each other. Where that is too many
to tell, as among a few signs, copies still show in how many patterns occur once, twice and so on.
"""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from workup.core.arrays import Bools, Floats, Ints, rng_for
from workup.reading.encoded import narrow
from workup.reading.variables import Variable

_EXCESS = 3
"""Matches are copies only if they are this many times as common as chance would make them."""
_PROBES = 40
_MOST_COPIES = 12
Hashes = NDArray[np.uint64]


class InseparableError(Exception):
    """Rows were added to the table, and cannot be told from the real ones."""


def find(variables: Sequence[Variable], y: Ints) -> list[Ints]:
    """Groupings of the rows, each equal for the copies of one row and -1 for other rows."""
    if len(variables) > _PROBES and not _repeats(_rows_hashed(variables[:_PROBES])):
        return []
    hashes = _rows_hashed(variables)
    if not _repeats(hashes):
        return []
    pattern = pd.factorize(hashes)[0]
    by_class = [_by_counts(np.where(y == k, pattern, -1)) for k in range(y.max() + 1)]
    return [_by_near_misses(sorted(variables, key=_collision), hashes, pattern), *by_class]


def hidden_by(suspects: Sequence[Variable], variables: Sequence[Variable]) -> list[Variable]:
    """The one of `suspects`, if any, without which far more rows agree in all of `variables`."""
    names, variables = {v.name for v in suspects}, variables[: 5 * _PROBES]
    hashes = _rows_hashed(variables)
    repeats = {v: _repeats(hashes - _hashed(v)) for v in variables if v.name in names}
    ranked = sorted(repeats, key=repeats.__getitem__, reverse=True)
    usual = repeats[ranked[1]] if len(ranked) > 1 else 0
    return [v for v in ranked[:1] if repeats[v] > 1.5 * usual + 10]


def added_rows(variables: Sequence[Variable], y: Ints) -> Bools:
    """The copies in a class whose unusual rows repeat far more than those of another class do.

    Chance repeats common patterns. Random oversampling repeats the unusual ones just as often.
    """
    added, variables = np.zeros(len(y), dtype=bool), variables[: 5 * _PROBES]
    hashes = _rows_hashed(variables)
    members = [rows for k in np.unique(y) if len(rows := np.flatnonzero(y == k)) >= 20]
    if len(members) < 2 or _repeats(hashes) < 10:
        return added
    found = [_unusual_repeats(variables, hashes, rows) for rows in members]
    least = int(np.argmin([repeats.mean() for repeats, _ in found]))
    for rows, (repeats, chance) in zip(members, found, strict=True):
        share, expected = repeats.mean(), max(chance, found[least][0].mean(), 0.005)
        if share < 1.5 * expected + 0.15 or _surprise(share, expected) * len(repeats) < 10:
            continue
        # Oversampling evens the classes out. Matched controls may agree too, but outnumber cases.
        if len(rows) > 1.25 * len(members[least]):
            continue
        pattern = pd.factorize(hashes[rows])[0]
        counts, turn = np.bincount(pattern), pd.Series(pattern).groupby(pattern).cumcount()
        times = np.gcd.reduce(counts)
        # Rows drawn at random get like numbers of copies; those of real clusters vary far more.
        if times == 1 and counts.var() > 2 * (counts.mean() - 1) + 0.05 * counts.mean() ** 2:
            continue
        # Real rows may agree too: about as often as that many rows of the other class do.
        others = rng_for("copies").permutation(hashes[members[least]])[: len(counts)]
        if times == 1 and len(pd.unique(others)) < 0.85 * len(others):
            raise InseparableError
        added[rows] = turn >= (counts[pattern] // times if times > 1 else 1)
    return added


def _unusual_repeats(
    variables: Sequence[Variable], hashes: Hashes, rows: Ints
) -> tuple[Bools, float]:
    """Whether each of a class's less likely patterns repeats, and the share that chance would."""
    _, first, counts = np.unique(hashes[rows], return_index=True, return_counts=True)
    likelihood = np.zeros(len(first))
    for v in variables:
        codes = v.narrow_codes[rows] + 1
        likelihood += np.log(np.bincount(codes).clip(1) / len(rows)).take(codes[first])
    # Copies raise the shares of their own values, so the whole table says what is unusual.
    usual = _log_likelihood(variables, rows[first])
    unusual = np.argsort(usual, kind="stable")[: max(int(0.7 * len(first)), 10)]
    mean = (len(rows) * np.exp(likelihood[unusual])).clip(1e-9, 50)
    return counts[unusual] > 1, float(np.mean(1 - mean / np.expm1(mean)))


def _surprise(share: float, expected: float) -> float:
    """Minus the log of the chance of such a share, for each trial (Chernoff's bound)."""
    rest = (1 - share) * math.log((1 - share) / (1 - expected)) if share < 1 else 0
    return share * math.log(share / expected) + rest


def _by_counts(pattern: Ints) -> Ints:
    """By chance, k! times the number of patterns seen k times is log-convex in k.

    That holds for any mixture of Poisson counts. Copying makes a peak.
    """
    known = pattern >= 0
    counts = np.bincount(pattern[known])
    seen = np.bincount(counts, minlength=_MOST_COPIES + 2)[: _MOST_COPIES + 2]
    low, high = (np.maximum(np.sqrt(seen + 1) + step, 0) ** 2 for step in (-1.2, 1.0))
    k = np.arange(2, _MOST_COPIES + 1)
    if not (low[k] ** 2 > high[k - 1] * high[k + 1] * (k + 1) / k).any():
        return np.full(len(pattern), -1)
    if (times := np.gcd.reduce(counts)) > 1:
        turn = pd.Series(pattern).groupby(pattern).cumcount().to_numpy()
        turn = turn % (counts[pattern] // times).clip(1)
        return np.where(known, pd.factorize(pattern * len(pattern) + turn)[0], -1)
    # A very common pattern is many patients' anyway, and its copies tell a model nothing new.
    return np.where(known & (counts[pattern.clip(0)] <= _MOST_COPIES), pattern, -1)


def _by_near_misses(variables: Sequence[Variable], hashes: Hashes, pattern: Ints) -> Ints:
    repeats = np.bincount(pattern) > 1
    example = np.empty(len(repeats), dtype=np.int64)
    example[pattern] = np.arange(len(pattern))
    # How many twins chance would give each pattern: by its values, and by its near misses.
    alone = len(pattern) * np.exp(_log_likelihood(variables, example))
    hashes = hashes[example]
    misses = [(_near_misses(hashes - _hashed(v, example)), _odds(v)) for v in variables[:_PROBES]]
    near = sum((count * odds for count, odds in misses), np.zeros(len(example)))
    filled = sum(v.narrow_codes[example] >= 0 for v in variables)
    telling = filled >= max(np.median(filled) / 2, 1)
    # Without a finely measured column, a few matches are never more than a coincidence.
    floor = 2.0 if _collision(variables[0]) > 0.1 else 0.0
    # Common patterns, such as rows of zeros, can hide the copies among the rest.
    for most in (np.inf, 0.05, 0.001):
        chosen = telling & (alone < most) & (near < 2 * most)
        twins = chain([alone[chosen], near[chosen] / 3], (n[chosen] * odds for n, odds in misses))
        expected = max(-np.expm1(-each[each > 0] / 2).sum() for each in twins) + floor
        if _beyond_chance(int(repeats[chosen].sum()), expected):
            return np.where(chosen[pattern], pattern, -1)
    return np.full(len(pattern), -1)


def _rows_hashed(variables: Sequence[Variable]) -> Hashes:
    return sum(map(_hashed, variables[1:]), _hashed(variables[0]))


def _hashed(variable: Variable, rows: Ints | slice = slice(None)) -> Hashes:
    """A random number for each value. A row's hash is the sum over its columns."""
    rng = rng_for("copies", variable.name)
    numbers = rng.integers(2**64, size=len(variable.distinct) + 1, dtype=np.uint64)
    return numbers.take(variable.narrow_codes[rows])


def _repeats(hashes: Hashes) -> int:
    """How many are equal to an earlier one. On long tables, sorting is quicker than hashing."""
    ordered = np.sort(hashes)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))


def _near_misses(others: Hashes) -> NDArray[Any]:
    """How many patterns differ from each in one column only; `others` hashes the other columns."""
    order = np.argsort(others)
    ordered = others[order]
    sizes = np.diff(np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1], True]))
    counts = narrow(sizes - 1, int(sizes.max())).repeat(sizes)
    counts[order] = counts.copy()
    return counts


def _odds(variable: Variable) -> float:
    """The twins that chance gives for each near miss in this column."""
    collision = min(_collision(variable), 0.6)
    return collision / (1 - collision)


def _log_likelihood(variables: Sequence[Variable], rows: Ints) -> Floats:
    """Of each row's values, were the columns independent."""
    logs = (np.log(_shares(v)).take(v.narrow_codes[rows]) for v in variables)
    return sum(logs, np.zeros(len(rows)))


def _beyond_chance(repeated: int, expected: float) -> bool:
    if not repeated or repeated < _EXCESS * expected:
        return False
    log_poisson = repeated * math.log(expected + 1e-300) - expected - math.lgamma(repeated + 1)
    return log_poisson < math.log(0.005)


def _shares(variable: Variable) -> Floats:
    """Of the rows with each value, and last of those with a gap."""
    rows = len(variable.cells)
    return np.append(variable.counts / rows, max(1 - variable.filled / rows, 1e-12))


def _collision(variable: Variable) -> float:
    """The chance that two rows agree in this column."""
    return float(np.square(_shares(variable)).sum())
