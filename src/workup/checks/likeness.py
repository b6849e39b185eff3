"""Repeated measurements: whether rows are as alike as one patient's, and which rows those are.

Rows with the same identifier resemble each other, and rows with the next identifier do not. Rows
with the same measurement resemble those with the next just as much, so that is the reference.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from workup.core.arrays import Bools, Floats, Ints, rng_for

Coordinates = NDArray[np.float32]

_LEAST_PAIRS = 10
_MOST_PAIRS = 2000
_PROBES = 100
_BLOCK = 2048
_FAR = 20
"""Rows this far apart in a file are seldom one patient's."""
_NEIGHBOURS = 12
_MOST_ROWS = 20_000
"""Each row is compared with every other only in tables up to this long."""


class Visits(NamedTuple):
    patient: Ints
    fixed: list[int]
    """The columns in which a patient's rows agree, if those are what tells."""


def alike(key: Ints, columns: Sequence[Ints]) -> int:
    """How many columns are far closer within a value of `key` than from one value to the next."""
    pairs, same = _pairs(key)
    reference = pairs[~same]
    if 0 < len(reference) < 2 * _LEAST_PAIRS:  # Few values, so each must give many pairs.
        rows = np.append(pairs[:, 0], pairs[-1, 1])
        reference = np.column_stack([rows, np.roll(rows, -(len(rows) // (len(reference) + 1)))])
        reference = reference[key[reference[:, 0]] < key[reference[:, 1]]]
    return sum(_is_closer(column, pairs[same], reference) for column in columns)


def pairs_within(key: Ints) -> Ints:
    """Some pairs of rows that agree in `key`."""
    pairs, same = _pairs(key)
    return _some(pairs[same], _MOST_PAIRS)


def count_constant(key: Ints, columns: Sequence[Ints]) -> int:
    """How many columns stay the same within a value of `key`, where chance would not do it."""
    first, second = pairs_within(key).T
    constant = 0
    for column in columns:
        both = (column[first] >= 0) & (column[second] >= 0)
        shares = np.bincount(column[column >= 0], minlength=1) / max((column >= 0).sum(), 1)
        expected = both.sum() * (1 - shares @ shares)
        changes = (column[first] != column[second])[both].sum()
        if expected >= 7 and changes <= 0.05 * expected:
            constant += 1
    return constant


def counts_visits(key: Ints, codes: Ints) -> bool:
    """Whether a column rises within each run of `key`, and falls back at the next."""
    steps, is_within = np.diff(codes), np.diff(key) == 0
    if is_within.all() or not is_within.any():
        return False
    return bool(np.mean(steps[is_within] > 0) > 0.9 and np.mean(steps[~is_within] < 0) > 0.5)


def resemble(key: Ints, columns: Sequence[Ints]) -> bool:
    """Whether `key` explains a tenth or more of half of the columns, and two at least."""
    return sum(_explains(key, column) for column in columns) >= max(2, len(columns) / 2)


def _explains(key: Ints, codes: Ints) -> bool:
    """By the intraclass correlation of ranks, which must also be well beyond chance."""
    known = (key >= 0) & (codes >= 0)
    ranks, key = _ranks(codes)[known], pd.factorize(key[known])[0]
    sizes = np.bincount(key)
    if not 2 <= len(sizes) <= len(key) - _LEAST_PAIRS:
        return False
    means = np.bincount(key, ranks) / sizes
    between = sizes @ np.square(means - ranks.mean()) / (len(sizes) - 1)
    within = np.square(ranks - means[key]).sum() / (len(key) - len(sizes))
    error = np.sqrt(2 / (len(sizes) - 1) + 2 / (len(key) - len(sizes)))
    return bool(between > within * (1 + max(3 * error, sizes.mean() / 9)) + 1e-12)


def follow_on(rows: Ints, reference: Ints, columns: Sequence[Ints]) -> bool:
    """Whether `rows` are more like the row above them than the rows of `reference` are."""
    steps = np.array([np.abs(np.diff(np.where(c < 0, np.nan, _ranks(c)))) for c in columns])
    # A column that is filled in on the first rows only says nothing either way.
    centred = np.nan_to_num(steps - np.array(pd.DataFrame(steps).mean(axis=1))[:, None])
    ranks = pd.Series(centred.sum(axis=0)[np.append(rows, reference) - 1]).rank().to_numpy()
    ours, theirs = len(rows), len(reference)
    farther = (ranks[:ours].mean() - (ours + 1) / 2) / theirs  # Mann and Whitney's test.
    return bool(0.5 - farther > max(0.1, 2.5 * np.sqrt((ours + theirs + 1) / (12 * ours * theirs))))


def neighbours_are_alike(columns: Sequence[Ints]) -> bool:
    """In most columns, each row is like the next but not like those further down."""
    apart = np.clip(len(columns[0]) // 20, 6, _FAR)
    rows = np.arange(max(len(columns[0]) - apart, 0))
    near, far = (np.column_stack([rows, rows + step]) for step in (1, apart))
    closer = sum(_is_closer(column, near, far) and not _is_sorted(column) for column in columns)
    return closer >= max(3, len(columns) / 2)


def _is_sorted(codes: Ints) -> bool:
    """Within classes or sites, perhaps: most steps go one way."""
    steps = np.sign(np.diff(codes))
    return bool(abs(steps.sum()) > 0.4 * np.abs(steps).sum())


def restated(columns: Sequence[Ints]) -> set[int]:
    """The places of fine columns that rank the rows as an earlier one does, as a later risk will.

    Rows lie close together and in line in such columns, whoever they are.
    """
    fine = [j for j, codes in enumerate(columns[:_PROBES]) if _is_fine(codes)]
    if len(fine) < 2:
        return set()
    ranks = [_ranks(_some(columns[j], _MOST_PAIRS)) for j in fine]
    with np.errstate(invalid="ignore"):
        is_twin = np.triu(np.abs(np.corrcoef(ranks)) > 0.99, 1).any(axis=0)
    return {fine[place] for place in np.flatnonzero(is_twin).tolist()}


def visits(columns: Sequence[Ints], y: Ints) -> Visits | None:
    """Patients who cannot be told apart become one, which errs on the safe side."""
    if len(y) < 2 * _FAR:
        return None
    points = np.fromiter(map(_ranks, columns), (np.float32, len(y)), len(columns))
    # A side or the number of the visit would keep a patient's rows apart.
    fine = points if all(are_fine := list(map(_is_fine, columns))) else points[are_fine]
    return (
        _by_runs(columns, _FAR)
        or _by_fixed(columns, points, y, points)
        or (_by_fixed(columns, points, y, fine) if 0 < len(fine) < len(points) else None)
        or _by_distance(fine)
        or _by_long_runs(columns)
    )


def _by_long_runs(columns: Sequence[Ints]) -> Visits | None:
    """With dozens of rows each, the next patient is much further down."""
    rows = len(columns[0])
    found = _by_runs(columns, rows // 20) if rows > 40 * _FAR else None
    return found if found and found.patient.max() < 2 * rows / _FAR else None


def _by_runs(columns: Sequence[Ints], apart: int) -> Visits | None:
    """A patient's rows follow each other, and age, sex and the like change only between them."""
    near, far = (np.array([np.mean(c[k:] != c[:-k]) for c in columns]) for k in (1, apart))
    rate = np.where(far > 0.2, near / far.clip(0.2), 1)
    fixed = np.flatnonzero(rate < min(1.25 * rate.min(), 0.8)).tolist()
    if len(fixed) < 2 or np.prod(1 - far[fixed]) > 0.05 or not neighbours_are_alike(columns):
        return None
    breaks = np.any([np.diff(columns[j]) != 0 for j in fixed], axis=0)
    is_together = breaks.mean() < 1.1 * rate[fixed].mean()
    return Visits(np.append(0, np.cumsum(breaks)), fixed) if is_together else None


def _by_fixed(
    columns: Sequence[Ints], points: Coordinates, y: Ints, space: Coordinates
) -> Visits | None:
    """Rows closest in `space` agree in some columns, and any that do are alike in the others."""
    rows = np.arange(len(y))
    probes = _some(rows, _PROBES)
    nearest, distances = _nearest(space, probes, rows)
    agree = (points[:, probes] == points[:, nearest])[:, distances <= np.median(distances)]
    fixed = np.flatnonzero(agree.mean(axis=1) >= 0.8).tolist()
    if not any(_is_fine(columns[j]) for j in fixed):
        return None
    key = _joined([columns[j] for j in fixed])
    if not max(15, len(y) / 500) <= key.max() + 1 <= len(y) - _LEAST_PAIRS:
        return None
    pairs, same = _pairs(key)
    pairs = _some(pairs[same], 2 * _PROBES)
    reference = np.column_stack([pairs[:, 0], _nearest(points[fixed], pairs[:, 0], key)[0]])
    others = [column for j, column in enumerate(columns) if j not in fixed]
    closer = sum(_is_closer(column, pairs, reference) for column in (y, *others))
    if closer < max(2, len(others) / 3):
        return None
    # Once patients are told apart, a further column can only split one, as a changing flag does.
    chances = np.cumprod([_collision(columns[j]) for j in fixed]) * (key.max() + 1)
    fixed = fixed[: np.count_nonzero(chances > 0.05) + 1]
    return Visits(_joined([columns[j] for j in fixed]), fixed)


def _joined(columns: Sequence[Ints]) -> Ints:
    key = np.zeros(len(columns[0]), dtype=np.int64)
    for codes in columns:
        key = pd.factorize(key * (codes.max() + 2) + codes + 1)[0]
    return key


def _collision(codes: Ints) -> float:
    return float(np.square(np.bincount(codes + 1) / len(codes)).sum())


def _by_distance(points: Coordinates) -> Visits | None:
    """Rows lie in tight clusters, which chance does not make among several fine measurements."""
    rows = np.arange(points.shape[1])
    if len(rows) > _MOST_ROWS or len(points) < 4:
        return None
    if np.mean(_clusters(points, _some(rows, _PROBES)) >= 0) < 0.3:
        return None
    first = _clusters(points, rows)
    is_many = len(np.unique(first)) > _LEAST_PAIRS  # A few clusters are small classes, far apart.
    return Visits(np.where(first < 0, rows, first), []) if is_many else None


def _clusters(points: Coordinates, rows: Ints) -> Ints:
    """For each of `rows`, the first of the rows that are far closer to it than the rest; or -1."""
    first = np.full(len(rows), -1)
    for k, squared in enumerate(_distances(points, rows)):
        closest = np.argpartition(squared, _NEIGHBOURS)[: _NEIGHBOURS + 1]
        closest = closest[np.argsort(squared[closest])]
        jumps = np.flatnonzero(squared[closest[2:]] > 2.5**2 * squared[closest[1:-1]])
        if len(jumps):
            first[k] = closest[: jumps[-1] + 2].min()
    return first


def _nearest(points: Coordinates, rows: Ints, key: Ints) -> tuple[Ints, Floats]:
    """For each of `rows`, the closest row with another key, and its squared distance."""
    nearest, distances = np.zeros(len(rows), dtype=np.int64), np.full(len(rows), np.inf)
    lengths, blurred = _lengths(points)
    for start in range(0, len(key), _BLOCK):
        block = slice(start, start + _BLOCK)
        squared = blurred[block] - 2 * points[:, rows].T @ points[:, block]
        squared[key[block] == key[rows, None]] = np.inf
        least = squared.min(axis=1) + lengths[rows]
        closer = least < distances
        nearest[closer], distances[closer] = start + squared[closer].argmin(axis=1), least[closer]
    return nearest, distances


def _distances(points: Coordinates, rows: Ints) -> Iterator[Coordinates]:
    """Squared, from each of `rows` to all."""
    lengths, blurred = _lengths(points)
    return (blurred - 2 * points[:, row] @ points + lengths[row] for row in rows)


def _lengths(points: Coordinates) -> tuple[Coordinates, Coordinates]:
    """Squared; and blurred too, so that ties are broken at random, not by the file's order."""
    lengths = sum(map(np.square, points), np.zeros(points.shape[1], np.float32))
    return lengths, lengths + (1 + rng_for("ties").random(len(lengths), dtype=np.float32)) * 1e-5


def _pairs(key: Ints) -> tuple[Ints, Bools]:
    """Neighbouring rows in the order of `key`, never of the file, and whether they agree in it."""
    rows = rng_for("likeness").permutation(np.flatnonzero(key >= 0))
    rows = rows[np.argsort(key[rows], kind="stable")]
    return np.column_stack([rows[:-1], rows[1:]]), np.diff(key[rows]) == 0


def _is_fine(codes: Ints) -> bool:
    """Many values, of which none is very common."""
    return bool(codes.max() >= 15 and np.bincount(codes + 1).max() <= 0.3 * len(codes))


def _some(rows: Ints, most: int) -> Ints:
    return rows[:: 1 + len(rows) // most]


def _ranks(codes: Ints) -> Floats:
    """From -0.5 to 0.5, with gaps in the middle."""
    counts = np.bincount(codes + 1)[1:]
    return np.append((np.cumsum(counts) - counts / 2) / max(counts.sum(), 1) - 0.5, 0.0)[codes]


def _is_closer(codes: Ints, pairs: Ints, reference: Ints) -> bool:
    """Whether `pairs` of rows differ far less in a column than the pairs of `reference` do."""
    some = [_some(each, _MOST_PAIRS) for each in (pairs, reference)]
    some = [each[(codes[each] >= 0).all(axis=1)] for each in some]
    if min(map(len, some)) < _LEAST_PAIRS:
        return False
    ranks = _ranks(codes)
    near, far = (np.abs(np.diff(ranks[each], axis=1)) for each in some)
    # A column worked out from the key hardly moves from one value to the next either.
    if far.mean() <= 0.4 * ranks.std() or near.mean() > 0.65 * far.mean():
        return False
    error = far.std() * np.sqrt(1 / len(near) + 1 / len(far))
    return bool(far.mean() - near.mean() > 3.5 * error)
