"""A REDCap data dictionary, as downloaded or as its API gives it, laid against an export."""

import html
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace

from workup.core.dictionary import Dictionary, Entry
from workup.core.errors import DataError
from workup.reading.categories import Categories
from workup.reading.cells import Cells
from workup.reading.layouts.export import Codebook
from workup.reading.layouts.rows import among
from workup.reading.numerals import UNIT
from workup.reading.spelling import GAPS, NO_ANSWER, UNKNOWNS, fold, key, tidy
from workup.reading.table import RawTable

_HEADINGS = {
    "name": ("Variable / Field Name", "field_name"),
    "form": ("Form Name",),
    "type": ("Field Type",),
    "label": ("Field Label",),
    "choices": ("Choices, Calculations, OR Slider Labels", "select_choices_or_calculations"),
    "note": ("Field Note",),
    "validation": ("Text Validation Type OR Show Slider Number",),
    "identifier": ("Identifier?",),
}
_FIXED_CHOICES = {"yesno": {"0": "No", "1": "Yes"}, "truefalse": {"0": "False", "1": "True"}}
_BREAK = re.compile(r"</?(br|p|div|li|tr|td|h\d)\b[^<>]*>", re.IGNORECASE)
_MARKUP = re.compile(r"</?[a-z][a-z\d]*(\s[^<>]*)?/?>|<!--.*?-->|\{\w+(:\w+)?\}", re.IGNORECASE)
"""Tags, and the places of embedded fields. `<5 or >10` is neither."""
_UNIT = re.compile(
    rf"{UNIT}|(kilo|centi|milli|micro)?(gram|met(er|re)|lit(er|re))s?|pounds|inches|minutes|seconds"
    r"|per ?cent|celsius|fahrenheit|kg/m\^?2|(beats|breaths)( per |/)min(ute)?|pack.years"
)
_AROUND_A_UNIT = re.compile(r"(?:(?:units?:|in) )?[(\[]?(.*?)[)\]]?\.?", re.IGNORECASE)
_CONTACT = re.compile(r"email|phone|zipcode|postalcode|ssn|mrn|vmrn")


def redcap_dictionary(sheet: RawTable, table: RawTable) -> Dictionary | None:
    """An entry for each column of the export `table`. None if `sheet` is no REDCap dictionary."""
    if (fields := _fields(sheet)) is None:
        return None
    for field in fields[:1]:  # A project's first field names its records.
        if {field["name"], _plain(field["label"])} & {next(iter(table.columns))}:
            field["identifier"] = "y"
    described = [(field["form"], *column) for field in fields for column in _columns(field)]
    by_name = {name: k for k, (_, name, _, _) in enumerate(described)}
    by_label = defaultdict[str, deque[int]](deque)
    for k, (_, _, heading, _) in enumerate(described):
        by_label[_letters(heading)].append(k)
    is_raw = sum(n in by_name for n in table.columns) >= sum(
        _letters(name) in by_label for name in table.columns
    )
    found = {}
    for name in table.columns:
        if is_raw and name.lower() in by_name:
            found[name] = by_name[name.lower()]
        elif not is_raw and (waiting := by_label.get(_letters(table.repeats.get(name, name)))):
            found[name] = waiting.popleft()  # Fields that share a label come in the same order.
    if not found:
        raise DataError(
            "The REDCap data dictionary describes none of the table's columns.",
            "Download it from the project that the table was exported from.",
        )
    book = Codebook(dict.fromkeys(table.columns, Entry()))
    book.forms = {name: described[found[name]][0] for name in sorted(found, key=found.__getitem__)}
    for name, k in found.items():
        book[name] = _as_written(described[k][3], table.columns[name])
    return book


def _fields(sheet: RawTable) -> list[dict[str, str]] | None:
    headings = {_letters(name): name for name in sheet.columns}
    columns = {
        part: sheet.columns[headings[spelling]]
        for part, spellings in _HEADINGS.items()
        for spelling in map(_letters, spellings)
        if spelling in headings
    }
    if not columns.keys() >= {"form", "type", "label"}:
        return None
    columns.setdefault("name", next(iter(sheet.columns.values())))
    fields = [
        dict.fromkeys(_HEADINGS, "") | dict(zip(columns, map(str.strip, row), strict=True))
        for row in zip(*(cells.text() for cells in columns.values()), strict=True)
    ]
    return [field for field in fields if field["type"] != "descriptive"]


def _columns(field: dict[str, str]) -> Iterator[tuple[str, str, Entry]]:
    """Each of a field's columns: its raw name, its heading in a labelled export, and its entry."""
    name, kind, validation = field["name"], field["type"], field["validation"]
    label = _plain(field["label"])
    entry = Entry(label=label.removesuffix(":").strip())
    if fold(field["identifier"]) in ("y", "yes") or _CONTACT.match(validation):
        entry = replace(entry, role="identifier", reason="an identifier in REDCap's dictionary")
    elif kind in ("notes", "file"):
        entry = replace(entry, role="unused", reason="a file" if kind == "file" else "free text")
    if kind == "checkbox":
        for code, choice in _choices(field["choices"]).items():
            title = f"{entry.label}: {choice}" if entry.label else choice
            box = replace(entry, type="category", label=title, values=_FIXED_CHOICES["yesno"])
            column = f"{name}___{re.sub(r'[^a-z0-9]', '_', code.lower())}"
            yield column, f"{label} (choice={choice})", box
        return
    if kind in _FIXED_CHOICES:
        entry = replace(entry, type="category", values=_FIXED_CHOICES[kind])
    elif kind in ("radio", "dropdown", "select"):
        entry = entry.amended(_categories(_choices(field["choices"])))
    elif validation.startswith("date"):
        entry = replace(entry, type="date")
    elif kind in ("calc", "slider") or validation.startswith(("int", "number", "float")):
        entry = replace(entry, type="number", unit=_unit(field["note"]))
    elif kind == "text" and not validation:
        entry = replace(entry, unit=_unit(field["note"]))
    yield name, label, entry


def _choices(text: str) -> dict[str, str]:
    """`1, Male | 2, Female`. A name may hold commas."""
    pairs = (choice.partition(",") for choice in re.split(r"\||\\n|\n", text))
    return {code.strip(): _plain(name) or code.strip() for code, _, name in pairs if code.strip()}


def _categories(choices: dict[str, str]) -> Entry:
    """They have an order if their names are a known scale, or begin with their own numbers."""
    missing = tuple(
        code
        for code, name in choices.items()
        if fold(name) in (GAPS | UNKNOWNS) - {"-"} or NO_ANSWER.search(fold(name))
    )
    answers = {code: name for code, name in choices.items() if code not in missing}
    codes, names = list(answers), list(answers.values())
    if len(set(map(key, names))) == len(names) > 2:
        if all(code.isdecimal() and re.match(rf"{code}\b", answers[code]) for code in codes):
            scale = {code: answers[code] for code in sorted(codes, key=float)}
            if sum(code == name for code, name in scale.items()) > len(scale) / 2:
                return Entry(type="ordered", values=scale, missing=missing or None)
        categories = Categories.of(Cells.of(names))
        if len(categories.keys) == len(names):
            order, is_scale = categories.arranged(range(len(names)))
            if is_scale:
                scale = {codes[k]: names[k] for k in order}
                return Entry(type="ordered", values=scale, missing=missing or None)
    return Entry(type="category", values=choices)


def _as_written(entry: Entry, cells: Cells) -> Entry:
    """A labelled export writes names in place of codes."""
    if not entry.values:
        return entry
    if entry.values == _FIXED_CHOICES["yesno"] and (
        among(cells, frozenset({"checked", "unchecked"})).any()
    ):
        return replace(entry, values={"Unchecked": "No", "Checked": "Yes"})
    codes, names = (frozenset(map(key, part)) for part in (entry.values, entry.values.values()))
    if among(cells, codes).sum() >= among(cells, names).sum():
        return entry
    no_answers = (c for c in cells.distinct if fold(c) in UNKNOWNS or NO_ANSWER.search(fold(c)))
    return replace(
        entry,
        values={name: name for name in entry.values.values()},
        missing=tuple(no_answers) if entry.missing else None,
    )


def _unit(note: str) -> str:
    found = _AROUND_A_UNIT.fullmatch(_plain(note))
    unit = found[1] if found else ""
    is_format = re.search(r"yy|dd/|/dd|^y(es)?/no?$", fold(unit))
    return unit if _UNIT.fullmatch(fold(unit)) and fold(unit) not in GAPS and not is_format else ""


def _plain(text: str) -> str:
    return tidy(html.unescape(_MARKUP.sub("", _BREAK.sub(" ", text))))


def _letters(text: str) -> str:
    """An export drops a label's markup and some of its punctuation."""
    return re.sub(r"[\W_]+", "", fold(_plain(text)))
