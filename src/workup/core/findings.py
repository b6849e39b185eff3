"""Something about the table or the analysis that its reader must know."""

from dataclasses import dataclass
from typing import Literal

SMALLEST_GROUP = 5
"""Nothing that can be shared describes fewer patients than this by their values."""


@dataclass(frozen=True)
class Finding:
    """The manual lists each code. The text is shareable: it quotes no patient."""

    code: str
    columns: tuple[str, ...]
    message: str
    advice: str = ""
    level: Literal["warning", "note"] = "warning"
    """A warning bears on how far the result can be trusted; a note says how the file was read."""
