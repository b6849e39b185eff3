"""Sentences as a journal prints them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from workup.core.findings import Finding
from workup.core.labels import ColumnLabels
from workup.core.schema import Schema
from workup.core.words import capital, paragraph
from workup.report.blocks import Figure, Table
from workup.report.learners import SHORT_NAME
from workup.report.manuscript.document import InSupplement, Passage, Span
from workup.report.manuscript.references import cited

GUIDELINE = "This report is organised by the TRIPOD+AI statement."
LONGEST_TABLE = 50
"""Rows. A longer one goes to the supplement."""
_SENTENCE_ENDS = re.compile(r"(?<=\.) (?=[A-Z])")
_TO_THE_USER = re.compile(r"(?<![\w-])--[a-z]|\b[Yy]our?\b|\bworkup [a-z]|\bprivate/|\bfile\b")
REWORDED = {
    "saved model": "final model",
    "chosen model": "final model",
    "the headline": "the corrected estimate",
    " (if_missing in the file)": "",
    "(95% interval)": "(95% CI)",
}
_REWORDED = re.compile("|".join(map(re.escape, REWORDED)))

Sentences = str | Sequence[Span]


def passage(*parts: Sentences) -> Passage:
    """Those that are not empty, one after another."""
    spans: list[Span] = []
    for part in filter(None, parts):
        spans += [" ", *([part] if isinstance(part, str) else part)]
    return Passage(tuple(spans[1:]))


def method(*sentences: str) -> Passage:
    """With references for the methods that they name."""
    text = paragraph(*sentences).replace("95% intervals", "95% confidence intervals")
    return passage(cited(text) if text else "")


def see(text: str, *shown: Table | Figure | str | None) -> list[Span]:
    """With "(table 1)" before its last stop. A name is that of a block of the supplement."""
    spans: list[Span] = []
    names = []
    for each in filter(None, shown):
        if isinstance(each, str):
            names.append(each)
        elif _is_long(each):
            names.append(each.name)
        else:
            spans += [", " if spans else " (", each]
    where = [*spans, *([")"] if spans else []), InSupplement(tuple(names))]
    return [text.removesuffix("."), *where, "."] if text else []


def shows(block: Table | Figure | None, what: str) -> list[Span]:
    """Such as "Table 1 shows their characteristics"."""
    if block and _is_long(block):
        return see(f"The supplement has {what}.", block)
    return [block, f" shows {what}."] if block else []


def _is_long(block: Table | Figure) -> bool:
    return isinstance(block, Table) and len(block.grid.rows) > LONGEST_TABLE


def lowered(title: str) -> str:
    """Within a sentence. An abbreviation or a person's name keeps its capital."""
    first = title.partition(" ")[0]
    is_common = first[1:].islower() and first.isalpha() and first not in ("Brier", "Cox")
    return title[0].lower() + title[1:] if is_common else title


def sentences(text: str) -> list[str]:
    return _SENTENCE_ENDS.split(text)


@dataclass(frozen=True)
class InPrint:
    """The report's text, less the sentences that speak to whoever ran it."""

    labels: ColumnLabels
    users_words: tuple[str, ...]
    """Those of their columns and categories that might be taken for such a sentence."""

    @classmethod
    def of(cls, schema: Schema, labels: ColumnLabels, others: Iterable[str] = ()) -> "InPrint":
        columns = (*schema.outcome.columns, *schema.columns)
        texts = {*others, *labels.by_name.values(), *schema.outcome.labels}
        texts |= {text for column in columns for text in (column.name, column.unit, *column.levels)}
        alike = (text for text in texts if _TO_THE_USER.search(text) or _REWORDED.search(text))
        return cls(labels, tuple(sorted(alike, key=len, reverse=True)))

    def __call__(self, text: str) -> str:
        return paragraph(*map(self._sentence, sentences(text)))

    def _sentence(self, text: str) -> str:
        theirs = "|".join(map(re.escape, self.users_words)) or "(?!)"
        parts = re.split(f"({theirs})", text)
        parts[::2] = (_REWORDED.sub(lambda found: REWORDED[found[0]], ours) for ours in parts[::2])
        return "" if any(map(_TO_THE_USER.search, parts[::2])) else "".join(parts)

    def finding(self, finding: Finding) -> str:
        """Its columns go by their labels alone."""
        message = finding.message
        for name in finding.columns:
            message = message.replace(self.labels.with_name(name), self.labels[name])
        return self(message)

    def table(self, table: Table, title: str, *notes: str) -> Table:
        shown = table.data.rename(columns=capital) if table.shown is None else table.shown
        shown = shown.drop(columns=SHORT_NAME, errors="ignore")
        shown = shown.rename(columns=lambda head: self._sentence(str(head)) or head)
        bold = "Marked rows are in bold." if table.highlight and "arked" in table.caption else ""
        caption = paragraph(self(table.caption), bold, *notes)
        return replace(table, title=title, caption=caption, shown=shown)
