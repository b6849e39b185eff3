"""A saved model on another table of patients whose outcomes are known."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workup.api.folder import claim
from workup.api.result import FORMAT, plain
from workup.core.cohort import Cohort
from workup.core.errors import OptionError, OutputError
from workup.core.findings import Finding
from workup.core.options import Options
from workup.files import AnyPath, atomic
from workup.predictor.archive import load
from workup.predictor.model import Predictor
from workup.reading.formats import Source
from workup.reading.writing import csv_bytes
from workup.report.cover import Cover
from workup.report.page import Page, lay_out
from workup.report.sections import validation as sections
from workup.stats.estimate import as_columns
from workup.studies.evidence.external import on_another_table
from workup.studies.evidence.grouping import subgroupings
from workup.studies.evidence.groups import Groups
from workup.studies.evidence.outside import ExternalData, ExternalReader
from workup.studies.evidence.validation import Validation

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Validated:
    model: Predictor
    outside: ExternalData
    validation: Validation
    subgroups: tuple[Groups, ...]
    unchecked: str
    """How to check for overlap with training, if that was not done in full."""

    @property
    def verdict(self) -> str:
        return " ".join(self.sentences)

    @property
    def sentences(self) -> list[str]:
        headline, *rest = self.validation.sentences
        doubt = " Be wary: the model may have been trained on them." * self._is_suspect
        return [headline + doubt, *rest]

    @property
    def _is_suspect(self) -> bool:
        return bool(self.unchecked) and self.validation.change == "higher"

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        validation = self.validation
        found = list(validation.findings())
        if validation.is_independent and validation.result.level == "warning":
            found.insert(0, validation.result)
        found += [f for groups in self.subgroups for f in groups.findings()]
        if self.unchecked:
            suspect = self._is_suspect
            message = "It was not checked whether the model was trained on any of these patients"
            message += ", and an AUC above the expected one suggests so." if suspect else "."
            level: Any = "warning" if suspect or self.outside.overlap is not None else "note"
            found.append(Finding("overlap-unchecked", (), message, self.unchecked, level))
        return tuple(sorted(found, key=lambda finding: finding.level == "note"))

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Every row of the table, with its risk and outcome, and whether it counted. Private."""
        outside = self.outside
        scores = self.model.scores(outside.patients)
        own = {
            "row": np.arange(1, len(scores) + 1),
            "outcome": pd.Categorical.from_codes(outside.known.y, self.model.schema.classes),
            "in_training": outside.overlap,
            "counted": outside.scored,
        }
        scores = scores.rename(columns={name: f"input_{name}" for name in own})
        return scores.assign(**own)[["row", *scores, "outcome", "in_training", "counted"]]

    def frame(self) -> pd.DataFrame:
        return self.validation.frame()

    def plot(self) -> "Figure":
        return self.validation.plot()

    def summary(self) -> dict[str, Any]:
        """What summary.json holds. A figure that is undefined is None."""
        schema, auc, own = self.model.schema, self.validation.auc, self.validation.summary()
        positive = schema.classes[1] if schema.is_binary else None
        sizes = {name: own[name] for name in ("rows", "patients", "events")}
        headline = {"model": self.model.name, **as_columns({"auc": auc})}
        summary = {
            "format": FORMAT,
            "data": {"target": schema.target, "positive": positive, **sizes},
            "findings": [vars(finding) for finding in self.findings],
            "headline": headline,
            "external": own,
            "subgroups": [row for g in self.subgroups for row in g.frame().to_dict("records")],
        }
        return {key: plain(value) for key, value in summary.items()}

    def page(self, *, alone: bool = False) -> Page:
        schema, validation = self.model.schema, self.validation
        outcome = f"{schema.target} = {schema.classes[1]}" if schema.is_binary else schema.target
        cover = Cover(
            f"Validating a model of {outcome}",
            f"The saved model {self.model.name}, used as it is on another table.",
            self.sentences,
            validation.auc if validation.is_independent else None,
            self.findings,
        )
        parts = [sections.section(validation)]
        if self.subgroups:
            parts.append(sections.subgroups(self.subgroups, validation.auc.value))
        return lay_out(cover, parts, alone=alone)

    def report(self, path: AnyPath = "report.html") -> None:
        html = self.page(alone=True).html
        with atomic(path) as stream:
            stream.write(html.encode())

    def files(self) -> dict[str, bytes]:
        summary = json.dumps(self.summary(), indent=2, ensure_ascii=False, allow_nan=False)
        return {
            "private/predictions.csv": csv_bytes(self.predictions),
            **self.page().files(),
            "summary.json": f"{summary}\n".encode(),
        }

    def __repr__(self) -> str:
        found = [f for f in self.findings if f != self.validation.result]
        lines = [f"- {finding.message} {finding.advice}".strip() for finding in found]
        return "\n".join([*self.sentences, *lines])


def validate(
    model: Predictor | AnyPath,
    table: Any,
    *,
    training: Any = None,
    out: AnyPath | None = None,
    trusted: Iterable[str | type] = (),
    sheet: str | None = None,
    **options: Any,
) -> Validated:
    """Score a model (or its file) on a table or frame that has the outcome.

    `training` is the table that it was made from: rows that overlap it are found and left out.
    `options` are group, group_pattern, subgroup, prevalence, seed and encoding (of both tables), as
    for `workup.run`. Nothing is written unless `out` names a folder.
    """
    known = {"group", "group_pattern", "subgroup", "prevalence", "seed", "encoding"}
    for name in options.keys() - known:
        raise OptionError(f"validate has no option {name!r}.", "See workup validate --help.")
    chosen = Options(**{name: value for name, value in options.items() if value is not None})
    predictor = model if isinstance(model, Predictor) else load(model, trusted)
    result = _validate(predictor, table, training, sheet, chosen)
    if out is not None:
        _refuse_a_run(Path(out))
        with claim(out, model, table, training, names=("report.html", "summary.json")) as folder:
            folder.fill(result.files())
    return result


def _refuse_a_run(folder: Path) -> None:
    """Its report and tables are workup's own, so they would be replaced without a word."""
    if any((folder / name).exists() for name in ("config.toml", "results.csv")):
        raise OutputError(f"{folder} holds the results of a run.", "Choose another --out.")


def _validate(
    model: Predictor, table: Any, training: Any, sheet: str | None, options: Options
) -> Validated:
    if options.prevalence and not model.schema.is_binary:
        raise OptionError("--prevalence needs a model of two outcomes.", "Leave it out.")
    if options.group_pattern and options.group is None:
        raise OptionError("--group-pattern needs a column to look in.", "Add --group COL.")
    grouping = options.group, options.group_pattern
    if options.group is None:
        trained = model.card.get("grouping", {})
        grouping = trained.get("group"), trained.get("group_pattern")
    reader = ExternalReader(model.schema, model.profile, *grouping)
    patients, new = reader.read(Source(table, sheet, options.encoding), "The new table")
    if options.group is not None:
        patients.written.find(options.group)
    known = None
    if training is not None:
        known = reader.read(Source(training, encoding=options.encoding), "--training")[1]
    outside = reader.outside(patients, new, known)
    before = None
    if known:
        before = Cohort(model.schema, known.x, known.y, known.groups).take(known.y >= 0)
    result = on_another_table(model, outside, before, options.seed, options.prevalence)
    columns = (patients.values(str(name))[outside.scored] for name in options.subgroup)
    groups = (
        Groups(grouping, result.predictions, result.scorer, model.threshold)
        for grouping in subgroupings(columns, result.cohort)
    )
    return Validated(model, outside, result, tuple(groups), _unchecked(model, before))


def _unchecked(model: Predictor, training: Cohort | None) -> str:
    if training is None:
        return "Give the training table with --training."
    if len(training) < (patients := model.card["patients"]):
        return (
            f"--training has {len(training):,} rows with an outcome, and the model learned from "
            f"{patients:,} patients: give that whole table."
        )
    return ""
