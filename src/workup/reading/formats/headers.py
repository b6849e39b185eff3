"""Names from a header of several rows, in which the upper ones name groups of columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from itertools import combinations, zip_longest

from workup.reading.numerals import UNIT, numeral
from workup.reading.spelling import fold, tidy
from workup.reading.table import squash

_NO_NAME = re.compile(r"Unnamed: \d+(_level_\d+)?")
"""What pandas writes for an empty cell of a header."""
_OCCASION = re.compile(
    r"\b(day|week|month|year|visit) ?\d|\d.?(day|week|month|year)"
    r"|follow.?up|discharge|\bpost|\bafter"
)
_UNIT = re.compile(rf"[(\[]?(?:{UNIT})[)\]]?")


def names(tiers: Sequence[list[str]], main: int, expected: Set[str]) -> list[str]:
    """Each column's own name, after those of its groups where it would not be clear alone.

    The name in the `main` row will do for a column that it alone stands above.
    """
    if len(tiers) == 1:
        return list(tiers[0])
    written = _evened(tiers)
    spread = _spread(written)
    paths = _paths(spread, main)
    found = _clear(paths, written)
    if expected - set(map(squash, found)):
        _prefer(found, [_path(column) for column in zip(*spread, strict=True)], expected)
    while len(found) > len(tiers[main]) and not found[-1]:
        found.pop()
    given = zip_longest(found, tiers[main], fillvalue="")
    return [old if new in ("", tidy(old)) else new for new, old in given]


def occasions(tiers: Sequence[list[str]], found: list[str], expected: Set[str]) -> dict[int, str]:
    """By position, labels such as `Day 90 mRS` where the name alone would not say when."""
    paths = map(_path, zip(*_spread(_evened(tiers)), strict=True))
    return {
        j: " ".join(path)
        for j, (path, name) in enumerate(zip(paths, found, strict=False))
        if squash(name) not in expected
        and any(part not in name and _OCCASION.search(fold(part)) for part in path[:-1])
    }


def may_name_groups(upper: list[str], header: list[str]) -> bool:
    """Not a title, which starts where the table does, nor a line such as `Exported:`."""
    labels = [(j, cell) for j, cell in enumerate(map(tidy, upper)) if cell]
    first = next((j for j, cell in enumerate(header) if cell.strip()), 0)
    if not labels or len(upper) < len(header) / 2 or labels[0][1].endswith(":"):
        return False
    return len(labels) > 1 or labels[0][0] > first


def tells_apart(tiers: Sequence[list[str]], lower: list[str]) -> bool:
    """Whether `lower` has a name for a column that `tiers` leave without one of its own."""
    *upper, own = _evened([*tiers, lower])
    columns = list(zip(*upper, strict=True))
    counts = Counter(columns)
    shared = [not column[-1] or counts[column] > 1 for column in columns]
    heads_blanks = [not any(column) for column in columns[1:]] + [False]
    return any(name and (shared[j] or heads_blanks[j]) for j, name in enumerate(own))


def numbers_members(upper: list[str], lower: list[str], patient: list[str]) -> bool:
    """Minutes or doses, in order, below the name of each group and nowhere else."""
    if len(upper) < len(lower):
        return False
    groups: list[list[str]] = []
    alone, last = False, None
    for above, own, below in zip(*_evened([upper, lower, patient]), strict=True):
        if not own:
            alone |= bool(above and below)
        elif above and above != last:
            groups.append([own])
        elif groups:
            groups[-1].append(own)
        else:
            return False
        last = above or last
    values = [[found.point for found in map(numeral, group) if found] for group in groups]
    in_order = all(numbers == sorted(set(numbers)) for numbers in values)
    return alone and in_order and any(values) and min(map(len, groups)) > 1


def _evened(tiers: Sequence[list[str]]) -> list[list[str]]:
    width = max(map(len, tiers))
    return [
        ["" if _NO_NAME.fullmatch(cell) else tidy(cell) for cell in row] + [""] * (width - len(row))
        for row in tiers
    ]


def _spread(written: list[list[str]]) -> list[list[str]]:
    """A group's name, if it is written only once, also stands for the blanks to its right."""
    spread = [list(row) for row in written]
    for k, (row, given) in enumerate(zip(spread[:-1], written, strict=False)):
        has_member = [any(column) for column in zip(*written[k + 1 :], strict=True)]
        for j in range(1, len(row)):
            is_closed = j > 1 and given[j - 1] == given[j - 2] != ""
            same_parent = all(upper[j] == upper[j - 1] for upper in spread[:k])
            if not row[j] and has_member[j - 1] and has_member[j] and same_parent and not is_closed:
                row[j] = row[j - 1]
    return spread


def _paths(spread: list[list[str]], main: int) -> list[tuple[str, ...]]:
    """Each column's names from the top, down to the first at or below `main` that is its alone."""
    columns = list(zip(*spread, strict=True))
    depths = range(main + 1, len(spread))
    counts = Counter(column[:depth] for column in columns for depth in depths)
    # A group may have one member, whose name shows that by recurring in another group.
    members = {
        column[depth] for column in columns for depth in depths if counts[column[:depth]] > 1
    } - {""}
    paths = []
    for column in columns:
        own = (d for d in depths if column[d - 1] and counts[column[:d]] == 1)
        depth = next((d for d in own if column[d] not in members), len(column))
        paths.append(_path(column[:depth]))
    return paths


def _path(column: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, column)))


def _clear(paths: list[tuple[str, ...]], written: list[list[str]]) -> list[str]:
    """If one member of a group needs the group's name, the others get it too.

    A file may not show where the last group ends. That is then at the last member that needs it.
    """
    lengths = [1] * len(paths)
    end = max((j for row in written[:-1] for j, cell in enumerate(row) if cell), default=0)
    for length in range(1, len(written)):
        bearers = defaultdict(set)
        for path in paths:
            bearers[fold(" ".join(path[-length:]))].add(path)
        unclear = {
            path[:-length]: j
            for j, path in enumerate(paths)
            if len(path) > length == lengths[j]
            and (len(bearers[name := fold(" ".join(path[-length:]))]) > 1 or _is_vague(name))
        }
        for j, path in enumerate(paths):
            if path[:-length] in unclear and j <= max(end, unclear[path[:-length]]):
                lengths[j] = length + 1
    return [" ".join(path[-length:]) for path, length in zip(paths, lengths, strict=True)]


def _is_vague(name: str) -> bool:
    return bool(numeral(name) or _UNIT.fullmatch(name))


def _prefer(found: list[str], paths: list[tuple[str, ...]], expected: Set[str]) -> None:
    """A column that the user or a model calls by another part of its path gets that name."""
    bearers = defaultdict(list)
    for j, path in enumerate(paths):
        for start, stop in combinations(range(len(path) + 1), 2):
            name = " ".join(path[start:stop])
            bearers[squash(name)].append((j, name))
    for wanted in sorted(expected - set(map(squash, found))):
        if len(bearers[wanted]) == 1:
            j, name = bearers[wanted][0]
            if squash(found[j]) not in expected:
                found[j] = name
