"""A section opens on its answer and one figure. The rest is folded, under its headings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from workup.report.blocks import Block, Figure, Folded, Heading, Section, Table, Text


def folded(section: Section) -> Section:
    opening = _opening(section)
    shown: list[Block] = [opening] if opening else []
    folds: list[Block] = []
    for heading, blocks in _by_heading([b for b in section.blocks if b is not opening]):
        if heading:
            folds += [_fold(heading, blocks)] if blocks else []
            continue
        warnings = [block for block in blocks if _is_warning(block)]
        loose: list[Block] = [b for b in blocks if not (_is_warning(b) or isinstance(b, Folded))]
        shown = [*warnings, *shown]
        folds += [_fold(section.rest, loose)] if loose else []
        folds += [block for block in blocks if isinstance(block, Folded)]
    return replace(section, blocks=[*shown, *folds])


def _opening(section: Section) -> Figure | Table | None:
    figures = [block for block in section.blocks if isinstance(block, Figure)]
    tables = [block for block in section.blocks if isinstance(block, Table) and block.on_page]
    choices: list[Figure | Table] = [*figures, *tables]
    return min(choices, key=lambda block: block.name != section.opens_on, default=None)


def _by_heading(blocks: Sequence[Block]) -> Iterator[tuple[str, list[Block]]]:
    heading, under = "", list[Block]()
    for block in blocks:
        if isinstance(block, Heading):
            yield heading, under
            heading, under = block.text, []
        else:
            under.append(block)
    yield heading, under


def _fold(title: str, blocks: list[Block]) -> Folded:
    """A fold that would hold nothing but another is opened in one step."""
    return Folded(
        title, blocks[0].blocks if len(blocks) == 1 and isinstance(blocks[0], Folded) else blocks
    )


def _is_warning(block: Block) -> bool:
    return isinstance(block, Text) and block.tone == "warning"
