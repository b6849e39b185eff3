"""What a report is made of. All text is plain: the template escapes it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, Literal, TypeVar

import pandas as pd

from workup.core.labels import ColumnLabels
from workup.report.cells import Cell, Number, as_cell

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Drawing

T = TypeVar("T")
MOST_ROWS, MOST_COLUMNS = 60, 14
"""Of a table on a page. Its file is whole."""


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Text:
    text: str
    tone: Literal["plain", "note", "warning", "code"] = "plain"


@dataclass(frozen=True)
class Points:
    items: Sequence[str]


@dataclass(frozen=True)
class CellGrid:
    head: list[str]
    numeric: list[bool]
    rows: list[tuple[Cell, ...]]
    cut: bool


@dataclass(frozen=True, eq=False)
class Table:
    """`data` goes to tables/NAME.csv whole. The page shows `shown` (text and `Number`s), or else
    `data` with its numbers rounded. A name is ours, never a user's text."""

    name: str
    caption: str
    data: pd.DataFrame
    shown: pd.DataFrame | None = None
    highlight: Sequence[int] = ()
    """Positions of the rows to stress."""
    on_page: bool = True
    """Off for the long numbers behind a figure, which only its file holds."""
    numeric: Sequence[str] = ()
    """Headings of the columns that are aligned as numbers, though their cells are text."""
    title: str = ""
    """In a Word file this stands above it, and the caption below."""

    @property
    def grid(self) -> CellGrid:
        """As much of it as a page shows. A column with numbers is set to the right."""
        whole = self.data if self.shown is None else self.shown
        frame = whole.iloc[: MOST_ROWS if self.shown is None else 4 * MOST_ROWS, :MOST_COLUMNS]
        columns = [list(map(as_cell, cells)) for _, cells in frame.items()]
        numeric = [
            name in self.numeric or any(isinstance(cell, Number) for cell in cells)
            for name, cells in zip(frame.columns, columns, strict=True)
        ]
        rows = list(zip(*columns, strict=True))
        return CellGrid(list(map(str, frame.columns)), numeric, rows, frame.shape != whole.shape)


@dataclass(frozen=True)
class Figure:
    """Written to figures/NAME.svg. `draw` may run in a worker, so give a `functools.partial` of a
    plot function and its frames. The caption says how to read the figure."""

    name: str
    title: str
    caption: str
    draw: Callable[[], "Drawing"]


@dataclass(frozen=True)
class Folded:
    """Detail that stays closed until the reader asks, and opens for printing."""

    title: str
    blocks: Sequence["Block"]

    @property
    def figure_titles(self) -> list[str]:
        """What a reader would miss by leaving it closed."""
        return [block.title for block in self.blocks if isinstance(block, Figure)]


Block = Heading | Text | Points | Table | Figure | Folded


@dataclass(frozen=True)
class Section:
    name: str
    """Its anchor in the page."""
    title: str
    """A few words, for the navigation too."""
    lead: str
    """The answer, in a plain sentence or two."""
    blocks: Sequence[Block]
    opens_on: str = ""
    """The name of the figure or table that stays unfolded, if it is not the first."""
    rest: str = "In detail"
    """The title of the fold for the blocks that are under no heading."""


def unfolded(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from unfolded(block.blocks) if isinstance(block, Folded) else [block]


@dataclass(frozen=True, eq=False, repr=False)
class Part(Generic[T]):
    """A study's `numbers` with their words and figures. Users read those numbers from it too."""

    numbers: T
    labels: ColumnLabels = field(default=ColumnLabels(), kw_only=True)
    """Of the table's columns, for a part that speaks of others than the predictors."""

    if not TYPE_CHECKING:  # Our own code goes through `numbers`, which can be checked.

        def __getattr__(self, name):
            if name == "numbers":
                raise AttributeError(name)
            return getattr(self.numbers, name)

    def __dir__(self) -> list[str]:
        """With the public names of `numbers`, for completion in a notebook."""
        return sorted({*super().__dir__(), *(n for n in dir(self.numbers) if n[0] != "_")})
