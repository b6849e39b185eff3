"""Which row of a REDCap record holds the outcome."""

from dataclasses import dataclass

import numpy as np

from workup.core.arrays import Ints
from workup.core.errors import DataError, OptionError, nearest
from workup.core.shell import quote
from workup.core.words import listing
from workup.reading.cells import Cells
from workup.reading.layouts.rows import among, filled
from workup.reading.layouts.schedule import Schedule
from workup.reading.spelling import NO, YES
from workup.reading.table import RawTable, squash

_RULES = ("any", "first", "last")


@dataclass(frozen=True)
class Target:
    """A field, and what follows it in the likes of `died@day_90` and `relapse@any`."""

    field: str
    selectors: tuple[str, ...]

    @classmethod
    def of(cls, table: RawTable, given: str) -> "Target | None":
        parts = given.split("@")
        for cut in range(len(parts), 0, -1):
            if field := table.match("@".join(parts[:cut])):
                return cls(field, tuple(parts[cut:]))
        return None

    @property
    def name(self) -> str:
        return "@".join([self.field, *self.selectors])

    def rows(self, cells: Cells, schedule: Schedule) -> Ints:
        """Those that hold it, with the one that counts first for each record."""
        rows = np.flatnonzero(filled(cells))
        events = {squash(name): k for k, name in enumerate(schedule.names) if name}
        for selector in self.selectors:
            written = squash(selector).removesuffix("arm1")
            if (event := events.get(written)) is not None:
                rows = rows[schedule.event[rows] == event]
            elif written == "any":
                return self._ever(cells, rows, schedule)
            elif written in _RULES and len(schedule.named(rows)) < 2:
                order = schedule.instance[rows] * (1 if written == "first" else -1)
                return rows[np.argsort(order, kind="stable")]
            elif written not in _RULES:
                raise OptionError(
                    f"This REDCap export has no event {selector!r}.",
                    nearest(selector, [*filter(None, schedule.names), *_RULES]),
                )
        if len(schedule.owners.differing(cells, rows)):
            raise self._unclear(cells, rows, schedule)
        return rows

    def _ever(self, cells: Cells, rows: Ints, schedule: Schedule) -> Ints:
        """What was so at the first event is no outcome, where later events record it too."""
        if not _is_yes_or_no(cells, rows):
            raise OptionError(
                f"@any needs a field of yes and no, or 1 and 0, and {self.field!r} is not one.",
                "Name one event after the @.",
            )
        if not schedule.is_first[rows].all():
            rows = rows[~schedule.is_first[rows]]
        return rows[np.argsort(~among(cells, YES)[rows], kind="stable")]

    def _unclear(self, cells: Cells, rows: Ints, schedule: Schedule) -> DataError:
        events = schedule.named(rows)
        if len(events) > 1:
            where, stem = f"at {listing(events)}", self.field
            cure = f"Name the event, as in --target {quote(f'{stem}@{events[-1]}')}"
        elif schedule.instance[rows].any():
            where, stem = "in several instances", self.name
            cure = f"Choose one with --target {quote(f'{stem}@first')} or {quote(f'{stem}@last')}"
        else:
            return DataError(
                f"Rows {schedule.owners.clash(cells, rows)} of this REDCap export are the same "
                f"record at the same event, but differ in {self.field!r}.",
                "Remove one, or give each patient a record ID of their own.",
            )
        if _is_yes_or_no(cells, rows):
            cure += f", or use {quote(f'{stem}@any')} for a yes at any of them"
        return DataError(
            f"This REDCap export records {self.field!r} {where}, and they differ within a record.",
            f"{cure}.",
        )


def _is_yes_or_no(cells: Cells, rows: Ints) -> bool:
    return bool(among(cells, YES | NO)[rows].all())
