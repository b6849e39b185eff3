"""Which rows of a table are in the training table too, as against those that agree by chance."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Floats, Ints
from workup.core.outcome import Y
from workup.reading.cells import Cells
from workup.reading.spelling import key

MANY_MATCHES = 20
_FINE = 20
"""Distinct values of a finely measured column."""
_PROBES, _MOST_COLUMNS, _MOST_DECIMALS = 5, 50, 6

Match = tuple[Bools, Bools]
"""The new rows that match, and those of them that chance does not explain."""


@dataclass(frozen=True, eq=False)
class KnownRows:
    """The rows of one table, as far as they are needed to recognise them in another."""

    x: Floats
    y: Y
    keys: Mapping[str, pd.Series]
    """Each row's identifiers, by column."""
    groups: Ints
    others: Mapping[str, Cells] = field(default_factory=dict)
    """The columns that the model does not read."""


def contents(x: Floats, y: Y) -> np.ndarray:
    """Equal for rows that agree throughout, though one table kept more digits than the other."""
    values = np.column_stack([x, y]).astype(np.float32) + np.float32(0)
    filled = np.ascontiguousarray(np.nan_to_num(values, nan=-np.pi))
    return filled.view(f"V{filled[0].nbytes}").ravel()


def overlap_of(new: KnownRows, training: KnownRows) -> tuple[Bools, list[tuple[str, int]]]:
    """Rows with a training row's values or identifier, unless that is a coincidence."""
    overlap, coincidences = np.zeros(len(new.y), dtype=bool), []
    shared = [name for name in new.keys if name in training.keys]
    by_key = [("identifier", _same_keys(new, training, name)) for name in shared]
    wider = _with_others(new, training)
    by_values = _same_values(*wider)
    if not by_values[1].any() and wider[0].x.shape != new.x.shape:
        by_values = _same_values(new, training)
    for by, (matches, real) in (("values", by_values), *by_key):
        overlap |= real
        if by_chance := int((matches & ~real).sum()):
            coincidences.append((by, by_chance))
    return np.isin(new.groups, new.groups[overlap]), coincidences


def _with_others(*tables: KnownRows) -> list[KnownRows]:
    """With the other columns that they share, since strangers often agree in a short model's."""
    names = [name for name in tables[0].others if all(name in table.others for table in tables)]
    codes = np.zeros((sum(len(table.y) for table in tables), min(len(names), _MOST_COLUMNS)))
    for place, name in enumerate(names[:_MOST_COLUMNS]):
        columns = (table.others[name] for table in tables)
        spelled = [np.array(list(map(key, c.distinct)), object)[c.codes] for c in columns]
        codes[:, place] = pd.factorize(np.concatenate(spelled))[0]
    parts = zip(tables, np.split(codes, [len(tables[0].y)]), strict=True)
    return [replace(table, x=np.hstack([table.x, own])) for table, own in parts]


def _same_values(new: KnownRows, training: KnownRows) -> Match:
    """Rows that agree throughout with one of training."""
    new, training = _rounded_alike(new, training)
    ours, theirs = contents(new.x, new.y), contents(training.x, training.y)
    matches = np.isin(ours, theirs)
    # A whole table that repeats another, row for row, is no coincidence however plain its rows.
    if not matches.any() or np.array_equal(ours, theirs):
        return matches, matches
    if _share_too_many(ours, new.groups, theirs, training.groups):
        return matches, matches
    return matches, _lone_matches(new, training, matches)


def _rounded_alike(*tables: KnownRows) -> list[KnownRows]:
    """Each column to the digits of the table that kept fewer, as a spreadsheet would round it."""
    values = [np.column_stack([table.x, table.y]) for table in tables]
    left = np.flatnonzero(np.all([~np.isnan(v).all(axis=0) for v in values], axis=0))
    for scale in 10.0 ** np.arange(_MOST_DECIMALS + 1):
        scaled = [v[:, left] * scale for v in values]
        fits = np.any([~(np.abs(v - v.round()) > 1e-6).any(axis=0) for v in scaled], axis=0)
        for v, own in zip(values, scaled, strict=True):
            v[:, left[fits]] = np.trunc(own + np.copysign(0.5 + 1e-6, own))[:, fits] / scale
        left = left[~fits]
    width = tables[0].x.shape[1]
    return [replace(t, x=v[:, :width], y=v[:, width:]) for t, v in zip(tables, values, strict=True)]


def _share_too_many(ours: np.ndarray, whose: Ints, theirs: np.ndarray, others: Ints) -> bool:
    """Whether more patterns of values are in both tables than if their patients were shuffled.

    Unlike populations share fewer than that, so a difference between them is no overlap.
    """
    pattern = np.unique(np.concatenate([ours, theirs]), return_inverse=True)[1]
    here, there = (
        np.bincount(np.unique([own, groups], axis=1)[0], minlength=pattern.max() + 1)
        for own, groups in zip(np.split(pattern, [len(ours)]), (whose, others), strict=True)
    )
    patients = here + there
    share = here.sum() / patients.sum()
    in_both = 1 - share**patients - (1 - share) ** patients
    excess = np.count_nonzero(here * there) - in_both.sum()
    return bool(excess > 1 + 3 * np.sqrt(max(in_both @ (1 - in_both), 0)))


def _lone_matches(new: KnownRows, training: KnownRows, matches: Bools) -> Bools:
    """Those that nearly match no other row, if chance does not explain them.

    For each stranger who agrees throughout, many agree in all but one finely measured column.
    """
    distinct = pd.DataFrame(training.x[:, :_MOST_COLUMNS]).nunique()
    lone, near_misses = matches & (distinct.max() >= _FINE), 0
    rows = np.unique(contents(training.x, training.y), return_index=True)[1]
    for column in distinct[distinct >= _FINE].nlargest(_PROBES).index:
        ours, theirs = (contents(np.delete(t.x, column, axis=1), t.y) for t in (new, training))
        theirs = np.sort(theirs[rows])
        has_one = theirs.searchsorted(ours, "right") - theirs.searchsorted(ours) == 1
        lone &= has_one
        near_misses = max(near_misses, int((has_one & ~matches).sum()))
    return np.asarray(lone & (near_misses < 2 * lone.sum()))


def _same_keys(new: KnownRows, training: KnownRows, column: str) -> Match:
    """Two hospitals may both count from 1. Then a row is no more like its namesake than others."""
    place = {name: row for row, name in enumerate(training.keys[column]) if isinstance(name, str)}
    namesake = np.array([place.get(name, -1) for name in new.keys[column]])
    matches = namesake >= 0
    rows = np.flatnonzero(matches)
    rows = rows[np.unique(namesake[rows], return_index=True)[1]]
    is_real = len(rows) < MANY_MATCHES
    if not is_real:
        ours, theirs = (_standard_ranks(x) for x in (new.x[rows], training.x[namesake[rows]]))
        likeness = (ours * theirs).sum(axis=1)
        is_real = likeness.mean() > 3 * likeness.std() / np.sqrt(len(rows))
    return matches, matches & is_real


def _standard_ranks(x: Floats) -> Floats:
    ranks = pd.DataFrame(x).rank()
    return np.asarray(((ranks - ranks.mean()) / ranks.std()).fillna(0))
