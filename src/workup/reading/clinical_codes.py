"""Columns of ICD, ATC or OPCS codes. A rare code joins the group above it."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from workup.core.arrays import Bools, Ints
from workup.core.counting import patients_by_code
from workup.core.findings import SMALLEST_GROUP
from workup.reading import names
from workup.reading.cells import Cells
from workup.reading.code_systems import ATC, ICD9, ICD10, OPCS, SYSTEMS, bare, lineage, written_in
from workup.reading.spelling import GAPS, fold, key, says_no_value, tidy
from workup.reading.variables import Variable

_ICD = re.compile(r"(icd|cid|cim|cie)(o|\d+)?(cm|gm)?(code)?\d*")
_DIAGNOSIS = re.compile(
    rf"{_ICD.pattern}|.*diag.*|[a-z]?dx\d*|dgns|cause.*|ucod|condition|disease|topography|comorbidity\d*"
)
_OTHER_SYSTEMS = {
    ATC: re.compile(r"atc.*|drugs?|medication"),
    OPCS: re.compile(r"opcs.*|oper(ation|tn)?\d*|proc(edure)?\d*"),
}
"""Their codes can look like those of ICD-10, so the name decides."""
_QUALIFIER = re.compile(
    r"\d\d?|(code|cd|cm)\d*|primary|principal|main|secondary|other|first|second|third|final"
    r"|admission|admitting|discharge|underlying|of|death"
)
_SUPPLEMENTARY = re.compile(r"v\d\d(\.?\d\d?)?|e[89]\d\d(\.?\d)?")
_FEW_CODES = 30
"""With no more codes than this, each that five patients share is a category."""


@dataclass(frozen=True, eq=False)
class CodeGroups:
    labels: tuple[str, ...]
    codes: Ints
    """Each row's position in `labels`; -1 for a gap, or if even its chapter is rare."""
    joined: Bools
    """The rows whose code joined a wider group."""
    spellings: dict[str, int]
    """Each code and group stands behind the name of its system. No rare code is among them."""


def is_coded_diagnosis(variable: Variable) -> bool:
    """Whether a column holds codes of diseases, drugs or operations: no identifiers, if many."""
    return bool(system_of(variable))


def system_of(variable: Variable) -> str:
    """The classification that a column's codes belong to; empty for none."""
    if variable.kind == "date" or variable.cells.labels:
        return ""
    said = names.words(variable.name)
    if variable.categories and (other := _other_system(said, variable.cells)):
        return other
    is_named = any(map(_DIAGNOSIS.fullmatch, said))
    if not is_named and (
        (variable.numbers and not variable.numbers.unreadable.any())
        or not variable.cells.is_text
        or names.names_a_record(variable.name)
    ):
        return ""
    rows = _codes(variable.cells)
    systems = Counter[str]()
    for code, count in rows.items():
        # V45 and E909 are in both revisions, so the other codes decide.
        systems[written_in(code)] += 0 if _SUPPLEMENTARY.fullmatch(code) else count
    if len(rows) < 2 or systems.pop("", 0) > 0.2 * rows.total():
        return ""
    system = systems.most_common(1)[0][0]
    codes = Counter({code: count for code, count in rows.items() if written_in(code) == system})
    if system == ICD9:
        return ICD9 if _are_icd9(said, codes, rows) else ""
    if system == ATC:
        return ATC if _are_varied(codes, full=7) else ""
    return ICD10 if is_named or _are_varied(codes) else ""


def _other_system(said: tuple[str, ...], cells: Cells) -> str:
    for system, name in _OTHER_SYSTEMS.items():
        if any(map(name.fullmatch, said)):
            rows = _codes(cells)
            fitting = Counter({code: n for code, n in rows.items() if lineage(code, system)})
            if len({code[0] for code in fitting}) > 1 and fitting.total() >= 0.8 * rows.total():
                return system
    return ""


def _codes(cells: Cells) -> Counter[str]:
    """The rows of each cell that says something, in a sample of the distinct ones."""
    step = 1 + len(cells.counts) // 400
    rows = Counter[str]()
    for cell, count in zip(cells.distinct[::step], cells.counts[::step].tolist(), strict=True):
        if not says_no_value(folded := fold(cell)) and folded not in ("none", "0"):
            rows[bare(cell)] += count
    return rows


def _are_icd9(said: tuple[str, ...], codes: Counter[str], rows: Counter[str]) -> bool:
    """Most of these `codes` look like any number, so the name or the other `rows` must tell."""
    long = sum(count for code, count in rows.items() if len(code.partition(".")[0]) >= 3)
    if long < 0.7 * rows.total():
        return False  # `icd` may be a defibrillator.
    if sum(bool(_SUPPLEMENTARY.fullmatch(code)) for code in rows) >= 2:
        return True
    says_no_more = all(_DIAGNOSIS.fullmatch(word) or _QUALIFIER.fullmatch(word) for word in said)
    if not (says_no_more and any(map(_DIAGNOSIS.fullmatch, said))):
        return False  # Such as `platelets_at_diagnosis`.
    # A bare `diag` may be the day of the diagnosis.
    is_spelled = any(code.startswith("0") or "." in code for code in codes)
    is_shared = max(codes.values()) >= max(SMALLEST_GROUP, 0.05 * codes.total())
    return is_spelled or is_shared or any(map(_ICD.fullmatch, said))


def _are_varied(codes: Counter[str], full: int = 0) -> bool:
    """Unlike numbers handed out to patients, such as A01 and B102, which also look like codes."""
    if len({code[0] for code in codes}) < 4:
        return False
    if sum("." in code or len(code) == full for code in codes) >= 0.2 * len(codes):
        return True
    counts = sorted(codes.values())
    is_skewed = counts[-1] >= max(SMALLEST_GROUP, 8 * counts[len(counts) // 2])
    is_scattered = len({code[1:] for code in codes}) < 0.5 * max(map(_number, codes))
    return is_skewed and is_scattered and len(set(map(len, codes))) > 1


def _number(code: str) -> int:
    return int(re.sub(r"\D", "", code))


def grouped(cells: Cells, system: str, patient: Ints, most: int) -> CodeGroups:
    """At most `most` categories: common codes, then common groups of the rest, then chapters."""
    lines = [_line(cell, system) for cell in cells.distinct]
    nodes = sorted({node for line in lines for node in line})
    number = {node: k for k, node in enumerate(nodes)}
    height = np.array(list(map(len, lines)))
    # A row for each distinct cell: its code, its groups, and then -1.
    ladder = np.full((len(lines), height.max() + 1), -1)
    for rungs, line in zip(ladder, lines, strict=True):
        rungs[: len(line)] = [number[node] for node in line]
    is_few = len(np.unique(ladder[:, 0])) <= _FEW_CODES
    common = SMALLEST_GROUP if is_few else max(10, (patient.max() + 1) / (0.75 * most))
    needed = np.full(len(nodes), float(common))
    needed[[number[line[-1]] for line in lines if line]] = SMALLEST_GROUP
    # The narrowest go first, so that a wider group counts only the patients who are left to it.
    place = np.zeros(len(lines), dtype=np.int64)
    for below_top in range(height.max(), -1, -1):
        node = ladder[np.arange(len(lines)), place]
        held = patients_by_code(node[cells.codes], patient, len(nodes))
        place += (height - place == below_top) & (node >= 0) & (held < needed)[node]
    kept = sorted(k for k in np.argsort(-held, kind="stable")[:most].tolist() if held[k])
    level = np.full(len(nodes) + 1, -1)
    level[kept] = np.arange(len(kept))
    labels = _labels([nodes[k] for k in kept], cells, lines, place)
    spellings = {f"{system} {nodes[k].casefold()}": int(level[k]) for k in kept}
    spellings |= {f"{system} {fold(label)}": k for k, label in enumerate(labels)}
    joined = (place > 0) & (level[node] >= 0)
    return CodeGroups(labels, level[node][cells.codes], joined[cells.codes], spellings)


def _line(cell: str, system: str) -> tuple[str, ...]:
    """A word among the codes, such as "none", is a category with nothing above it."""
    return () if fold(cell) in GAPS else lineage(cell, system) or (key(cell),)


def _labels(
    kept: list[str], cells: Cells, lines: list[tuple[str, ...]], place: Ints
) -> tuple[str, ...]:
    """A code as the table writes it. A group says so if some of its codes stand apart."""
    written = defaultdict[str, Counter[str]](Counter)
    groups, split = set[str](), set[str]()
    for cell, count, line, k in zip(cells.distinct, cells.counts, lines, place, strict=True):
        if k < len(line):
            written[line[k]][tidy(cell)] += count
            split.update(line[k + 1 :])
            groups.update(line[k : k + 1] if k else ())
    labels = []
    for node in kept:
        cell, count = written[node].most_common(1)[0]
        if node in groups:
            labels.append(f"{node} (other)" if node in split else node)
        else:
            is_private = len(cell) > 8 and count < SMALLEST_GROUP
            labels.append(node if is_private else cell)
    return tuple(labels)


def placed(cells: Cells, spellings: dict[str, int], levels: Ints) -> Ints:
    """New patients' `levels`, with each code in the narrowest group that training had for it."""
    system = next(iter(spellings), "").partition(" ")[0]
    if system not in SYSTEMS or not all(s.startswith(f"{system} ") for s in spellings):
        return levels
    known = {word.partition(" ")[2]: level for word, level in spellings.items()}
    as_numbers = defaultdict[str, set[int]](set)
    for word, level in known.items():
        as_numbers[key(word)].add(level)

    def level_of(cell: str) -> int:
        # A cell that is stored as a number has lost its zeros.
        if not cells.is_text and (fitting := as_numbers.get(key(cell))):
            return min(fitting) if len(fitting) == 1 else -2
        words = (fold(cell), *map(str.casefold, _line(cell, system)))
        return next((known[word] for word in words if word in known), -2)

    found = np.array(list(map(level_of, cells.distinct)), dtype=np.int64)[cells.codes]
    return np.where(found >= 0, found, levels)
