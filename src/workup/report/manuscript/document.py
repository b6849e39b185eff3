"""A document for a journal: the report's blocks, and passages that cite things by number."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Literal

from workup.core.words import capital, listing
from workup.report.blocks import Block, Figure, Table


@dataclass(frozen=True)
class Blank:
    """It asks the authors for what only they know."""

    wanted: str


@dataclass(frozen=True)
class Bold:
    text: str


@dataclass(frozen=True)
class Citation:
    works: tuple[str, ...]
    """Each as the list of references gives it."""


@dataclass(frozen=True)
class InSupplement:
    """It reads " (supplementary table S2)", or as nothing where no block there has these names."""

    names: tuple[str, ...]


Span = str | Blank | Bold | Citation | InSupplement | Table | Figure
"""A table or a figure reads as its number."""


@dataclass(frozen=True)
class Passage:
    """A paragraph. Its text is never searched for marks, so a user's words cannot act as one."""

    spans: tuple[Span, ...]
    style: Literal["Body Text", "Title", "Heading 1", "Reference"] = "Body Text"


Element = Block | Passage


@dataclass(frozen=True)
class Document:
    body: Sequence[Element]
    prefix: str = ""
    """Of its numbers: "S" in a supplement."""
    supplement: "Document | None" = None

    @cached_property
    def elements(self) -> list[Element]:
        """Each table and figure follows the passage that first cites it; the references end it."""
        placed: dict[int, Element] = {}
        for element in self.body:
            cited = (span for span in _spans(element) if isinstance(span, Table | Figure))
            placed |= {id(each): each for each in (element, *cited)}
        listed = [Passage((f"{n}.\t{work}",), "Reference") for n, work in enumerate(self.works, 1)]
        heading = [Passage(("References",), "Heading 1")] if listed else []
        return [*placed.values(), *heading, *listed]

    @cached_property
    def works(self) -> list[str]:
        """In the order in which they are first cited."""
        spans = (span for element in self.body for span in _spans(element))
        return list(dict.fromkeys(w for s in spans if isinstance(s, Citation) for w in s.works))

    @cached_property
    def tables(self) -> list[Table]:
        return [each for each in self.elements if isinstance(each, Table) and each.on_page]

    @cached_property
    def figures(self) -> list[Figure]:
        return [each for each in self.elements if isinstance(each, Figure)]

    def number(self, block: Table | Figure) -> int:
        alike = self.tables if isinstance(block, Table) else self.figures
        return [each.name for each in alike].index(block.name) + 1

    def texts(self, passage: Passage) -> Iterator[tuple[Span, str]]:
        """Each span, and how it reads."""
        before = ""
        for span in passage.spans:
            opens = isinstance(span, Table | Figure) and before[-2:] in ("", ". ")
            text = capital(self._text(span)) if opens else self._text(span)
            before += text
            yield span, text

    def _text(self, span: Span) -> str:
        match span:
            case Blank(wanted):
                return f"[{wanted}]"
            case Bold(text):
                return text
            case Citation(works):
                return ",".join(map(str, sorted(self.works.index(work) + 1 for work in works)))
            case InSupplement(names):
                where = self.supplement and self.supplement.numbers(names)
                return f" (supplementary {where})" if where else ""
            case Table() | Figure():
                return f"{type(span).__name__.lower()} {self.number(span)}"
        return span

    def numbers(self, names: Sequence[str]) -> str:
        """Such as "tables S1 and S2 and figure S4"."""
        blocks: list[Table | Figure] = [*self.tables, *self.figures]
        said = []
        for kind, alike in groupby((b for b in blocks if b.name in names), type):
            numbers = [f"{self.prefix}{self.number(block)}" for block in alike]
            said.append(f"{kind.__name__.lower()}{'s' if numbers[1:] else ''} {listing(numbers)}")
        return " and ".join(said)


def _spans(element: Element) -> Iterator[Span]:
    yield from element.spans if isinstance(element, Passage) else ()
