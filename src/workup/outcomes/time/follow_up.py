"""Where a table says how long each patient was followed."""

from dataclasses import dataclass

from workup.core.arrays import Floats
from workup.core.schema import Column
from workup.reading.table import RawTable


@dataclass(frozen=True)
class FollowUp:
    column: Column
    """Its `unit` is a plural such as "years", where that is known."""

    def read(self, table: RawTable) -> Floats:
        """NaN where it is not known."""
        return table.columns[table.find(self.column.name)].numbers(table.mark).values

    def span(self, time: float) -> str:
        """Such as "5 years"."""
        return f"{time:g} {self.column.unit}".strip()
