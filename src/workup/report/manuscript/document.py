"""A document for a journal: the report's blocks, with its tables and figures numbered."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from workup.report.blocks import Block, Figure, Section, Table, unfolded


@dataclass(frozen=True)
class Numbering:
    """Tables and figures are counted apart, in the order given."""

    blocks: Sequence[Block]
    prefix: str = ""
    """"S" in a supplement."""

    @cached_property
    def tables(self) -> list[Table]:
        return [b for b in unfolded(self.blocks) if isinstance(b, Table) and b.on_page]

    @cached_property
    def figures(self) -> list[Figure]:
        return [block for block in unfolded(self.blocks) if isinstance(block, Figure)]

    def number(self, block: Table | Figure) -> int:
        alike = self.tables if isinstance(block, Table) else self.figures
        return [each.name for each in alike].index(block.name) + 1

    def cite(self, block: Table | Figure) -> str:
        """Such as "Table 2" or "Figure S1"."""
        return f"{type(block).__name__} {self.prefix}{self.number(block)}"


@dataclass(frozen=True)
class Document:
    title: str
    sections: Sequence[Section]
    """One without a title has no heading."""
    is_supplement: bool = False

    @cached_property
    def numbering(self) -> Numbering:
        blocks = [block for section in self.sections for block in section.blocks]
        return Numbering(blocks, "S" if self.is_supplement else "")
