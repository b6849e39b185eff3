"""What each step before the run shows: how `api` reads the table by the choices so far."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from joblib import cpu_count

from workup.api.analysis import Analysis
from workup.app.folders import AnalysisFolder
from workup.app.rewording import Rewording, ways
from workup.app.sketches import sketch
from workup.core.dictionary import Dictionary, Entry
from workup.core.errors import WorkupError, shortage
from workup.core.findings import Finding
from workup.core.options import Options
from workup.core.options.reading import ReadOptions
from workup.core.words import paragraph
from workup.dataset import Dataset, prepare
from workup.reading import codebook
from workup.reading.formats import Source
from workup.reading.formats.workbooks import sheet_names
from workup.reading.table import RawTable
from workup.reading.variables import variable

PREVIEW_ROWS, PREVIEW_COLUMNS = 8, 40
MOST_VALUES = 30
MOST_CELLS = 200

View = dict[str, Any]


def problem(error: WorkupError, rewording: Rewording | None = None) -> View:
    message = (rewording or Rewording()).pieces(str(error))
    return {"message": message, "ways": list(ways(error.hint))}


@dataclass(frozen=True)
class _Reading:
    """Two with one `key` give the same, so a step reads nothing that the last one has read."""

    key: str
    read: Callable[[], Any] = field(compare=False)


@lru_cache(maxsize=3)
def _remembered(reading: _Reading) -> Any:
    try:
        return reading.read()
    except WorkupError as error:
        if lack := shortage(error):  # It may pass, so it is not remembered.
            raise lack from error
        return error.with_traceback(None)


@dataclass(frozen=True)
class Review:
    """An analysis as it stood at one moment. It may be changed while its table is being read."""

    revision: str
    table: Path
    version: int
    options: Options
    own: Dictionary
    jobs: int
    other: Path | None
    """The table to validate on."""

    @classmethod
    def of(cls, folder: AnalysisFolder) -> Self:
        table, options = folder.read()
        jobs = folder.notes["settings"].get("jobs") or cpu_count()
        version, other = table.stat().st_mtime_ns, folder.upload("validation")
        return cls(folder.revision, table, version, options, folder.dictionary, jobs, other)

    @cached_property
    def written(self) -> RawTable:
        """Before an outcome is chosen, or where the table cannot be read by it."""
        source = Source(self.table, self.options.sheet, self.options.encoding)
        found: RawTable | WorkupError = _remembered(
            _Reading(repr((source, self.version)), source.read)
        )
        if isinstance(found, WorkupError):
            raise found
        return found

    @cached_property
    def dataset(self) -> Dataset | WorkupError:
        reading = {f.name: getattr(self.options, f.name) for f in fields(ReadOptions)}
        key = repr((self.table, self.version, reading, self.options.aside, self.own))
        reading["dictionary"] = codebook.as_frame(self.own) if self.own else None
        read = partial(prepare, self.table, Options(**reading), aside=self.options.aside)
        found: Dataset | WorkupError = _remembered(_Reading(key, read))
        return found

    def of_step(self, step: str) -> View:
        try:
            view = STEPS[step](self)
        except WorkupError as error:
            view = {"problem": problem(error)}
        return view | {"revision": self.revision}

    def seconds(self, effort: Any) -> float | None:
        """How long the run would take. None if it cannot be run."""
        try:
            plan = self._analysis(replace(self.options, effort=effort)).plan(self.jobs)
        except WorkupError:
            return None
        return plan.numbers.wall_seconds(self.jobs)

    def _analysis(self, options: Options) -> Analysis:
        if isinstance(self.dataset, WorkupError):
            raise self.dataset
        return Analysis(self.dataset, options)

    def of_table(self) -> View:
        view: View = {"sheets": sheet_names(self.table)}
        try:
            table = self.written
        except WorkupError as error:
            return view | {"problem": problem(error)}
        names = list(table.columns)[:PREVIEW_COLUMNS]
        first = np.arange(min(len(table), PREVIEW_ROWS))
        return view | {
            "rows": len(table),
            "columns": len(table.columns),
            "preview": [
                {"name": name, "type": variable(table, name).kind}
                | {"cells": table.columns[name].at(first)}
                for name in names
            ],
            "findings": self._findings(table.notes),
        }

    def of_outcome(self) -> View:
        names = [
            {"name": name, "label": self.written.declared.get(name, Entry()).label}
            | {"unit": self.own.get(name, Entry()).unit}
            for name in self.written.columns
        ]
        view: View = {"names": names}
        if not self.options.target:
            return view
        if isinstance(dataset := self.dataset, WorkupError):
            view["problem"] = problem(dataset)
            target = self.written.match(self.options.target)
            return view | (self._outcome_column(self.written, target) if target else {})
        cohort, outcome = dataset.cohort, dataset.cohort.schema.outcome
        levels = np.full(len(dataset.written), -1)
        if outcome.columns[-1].is_category:
            levels[dataset.rows - 1] = cohort.y.reshape(len(cohort), -1)[:, -1]
        followup = [name for name, e in dataset.dictionary.items() if e.role == "follow-up"]
        about = [f for f in dataset.findings if {outcome.target, *followup} & {*f.columns}]
        return {
            **view,
            **self._outcome_column(dataset.written, outcome.target, levels),
            "read": outcome.summary() | {"followup": followup},
            "event": outcome.event and outcome.event.subject,
            "patients": cohort.patients,
            "findings": self._findings(about),
        }

    def _outcome_column(self, table: RawTable, name: str, levels: Any = None) -> View:
        """Each value, with the level of the outcome as which it was read: -1 for none."""
        cells = table.columns[name]
        view = {"sketch": sketch(variable(table, name).series(table.mark))}
        if len(cells.distinct) > MOST_VALUES:
            return view
        levels = np.full(len(table), -1) if levels is None else levels
        names = table.declared.get(name, Entry()).values
        values = [
            {"value": text, "name": names.get(text, text), "rows": int(cells.counts[code])}
            | {"level": int(levels[cells.codes == code].max())}
            for code, text in enumerate(cells.distinct)
            if text.strip()
        ]
        return {**view, "values": sorted(values, key=_in_order)}

    def of_columns(self) -> View:
        own = self.own
        if isinstance(dataset := self.dataset, WorkupError):
            table = self.written
            absent = [name for name in own if name not in table.columns]
            book = {name: own.get(name, Entry()) for name in (*absent, *table.columns)}
            drawn = (sketch(variable(table, name).series(table.mark)) for name in table.columns)
            sketches = (*[None] * len(absent), *drawn)
            return {"problem": problem(dataset), "columns": _columns(book, own, sketches)}
        book = dict(dataset.dictionary)
        return {
            "columns": _columns(book, own, (sketch(dataset.values(name)) for name in book)),
            "findings": self._findings(dataset.findings),
            "flow": list(dataset.flow.items()),
            "rows": len(dataset.cohort),
            "patients": dataset.cohort.patients,
            "group": dataset.grouping[0],
            "odd_cells": dataset.odd_cells[:MOST_CELLS].astype(str).to_numpy().tolist(),
            "odd_count": len(dataset.odd_cells),
        }

    def of_run(self) -> View:
        external = self.options.external
        view: View = {
            "names": [{"name": name} for name in self.written.columns],
            "sheets": sheet_names(Path(external)) if external else [],
        }
        if isinstance(dataset := self.dataset, WorkupError):
            return view | {"problem": problem(dataset)}
        predictors = dataset.cohort.schema.names
        view |= {
            "names": [{"name": n, "label": e.label} for n, e in dataset.dictionary.items()],
            "patients": dataset.cohort.patients,
            "predictors": len(predictors),
            "unconfirmed": len({*predictors} - dataset.confirmed),
        }
        try:
            self._analysis(self.options)
        except WorkupError as error:
            view["problem"] = problem(error)
        return view

    def of_use(self) -> View:
        names: list[View] = []
        if not isinstance(dataset := self.dataset, WorkupError):
            schema = dataset.cohort.schema
            names += (
                {"name": c.name, "label": c.label, "is_category": c.is_category}
                for c in schema.columns
            )
            if followup := schema.outcome.summary().get("followup"):
                names.append({"name": followup, "is_followup": True})
        return {"names": names, "sheets": sheet_names(self.other) if self.other else []}

    def _findings(self, findings: Iterable[Finding]) -> list[View]:
        read = vars(self).get("dataset")
        rewording = Rewording(read.excluded if isinstance(read, Dataset) else ())
        return [
            {"level": finding.level, "columns": finding.columns}
            | {"message": rewording.pieces(paragraph(finding.message, finding.advice))}
            for finding in findings
        ]


def _in_order(value: View) -> list[Any]:
    """With 2 before 10."""
    parts = re.split(r"(\d{1,9})", value["value"].casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def _columns(book: Dictionary, own: Dictionary, sketches: Iterable[View | None]) -> list[View]:
    """The rows of the dictionary. A role `is_stated` if it is the user's, and else a proposal.
    A row that fits no column has no sketch."""
    rows = codebook.as_frame(book).to_dict("records")
    return [
        row | {"sketch": drawn, "is_stated": bool(own.get(row["name"], Entry()).role)}
        for row, drawn in zip(rows, sketches, strict=True)
    ]


STEPS = {
    "table": Review.of_table,
    "outcome": Review.of_outcome,
    "columns": Review.of_columns,
    "run": Review.of_run,
    "use": Review.of_use,
}
