"""What a run gives back."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from html import escape
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from workup.core.findings import Finding
from workup.dataset import Dataset
from workup.files import AnyPath, atomic
from workup.predictor.archive import pack
from workup.predictor.model import Predictor
from workup.reading.writing import csv_bytes
from workup.report.blocks import Section
from workup.report.cover import Cover
from workup.report.page import Page, Spread, lay_out
from workup.report.sections import comparison as models_section
from workup.report.sections import evidence, networks, performance
from workup.studies.comparison import Comparison, verdict
from workup.studies.evidence import Evidence

FORMAT = 1


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    reading: Dataset
    findings: tuple[Finding, ...]
    comparison: Comparison
    evidence: Evidence
    model: Predictor
    studies: Mapping[str, Any]
    """The results of the other studies that ran, by the name of their package."""
    sections: Mapping[str, Section]
    """Their parts of the report, where those were made while other fits were running."""

    @property
    def stress(self) -> Any:
        return self.studies.get("stress")

    @property
    def synthetic(self) -> Any:
        return self.studies.get("synthetic")

    @property
    def explanations(self) -> Any:
        return self.studies.get("explanations")

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Every held-out prediction, with its row's number in the table and its identifiers."""
        rows, risks = self._held_out()
        frames = {name: rows.join(risk) for name, risk in risks.items()}
        return pd.concat(frames, names=["model"]).reset_index(level=0).reset_index(drop=True)

    def _held_out(self) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
        rows, risks = self.comparison.predictions()
        position = rows.pop("position").to_numpy()
        own = {"model", "row", *rows, *self.model.schema.risk_columns.values()}
        ids = {
            f"input_{n}" if n in own else n: c.array[position] for n, c in self.reading.ids.items()
        }
        return pd.DataFrame({"row": self.reading.rows[position], **ids}).join(rows), risks

    def summary(self) -> dict[str, Any]:
        """What summary.json holds. A figure that is undefined is None."""
        summary = {"format": FORMAT, **self.reading.summary()}
        summary["findings"] = [vars(finding) for finding in self.findings]
        summary |= {**self.comparison.summary(), "stress": [], "synthetic": []}
        for result in (*self.studies.values(), self.evidence):
            summary |= result.summary()
        return {key: plain(value) for key, value in summary.items()}

    def report(self, path: AnyPath = "report.html") -> None:
        html = self.page(alone=True).html
        with atomic(path) as stream:
            stream.write(html.encode())

    def page(self, spread: Spread | None = None, *, alone: bool = False) -> Page:
        comparison, schema = self.comparison, self.model.schema
        further = [
            self.sections.get(name) or section_of(name, result)
            for name, result in self.studies.items()
        ]
        validity, for_the_paper = evidence.sections(self.evidence, self.studies, self.findings)
        notes = {n: [r.notes for r in e.held_out.records] for n, e in comparison.entries.items()}
        sections: list[Section | None] = [
            models_section.section(comparison),
            performance.section(comparison),
            *validity,
            networks.section(notes),
            *further,
            *for_the_paper,
        ]
        outcome = f"{schema.target} = {schema.classes[1]}" if schema.is_binary else schema.target
        setback = self.evidence.setback
        cover = Cover(
            f"Predicting {outcome}",
            f"{self.sentences[0]} Table: {self.reading.name}.",
            self.sentences[1:],
            setback.auc if setback else comparison.headline,
            self.findings,
            {section.name: section.lead for section in (*validity, *further)},
            setback.where if setback else "",
        )
        return lay_out(cover, [section for section in sections if section], spread, alone=alone)

    def files(self) -> dict[str, bytes]:
        """What a run writes beside its page and config.toml, by path within its folder."""
        rows, risks = self._held_out()
        wide = pd.concat([rows, *(r.add_suffix(f"_{name}") for name, r in risks.items())], axis=1)
        private = {"predictions": wide, "odd-cells": self.reading.odd_cells}
        if self.stress:
            private["suspect-outcomes"] = self.stress.suspects
        summary = json.dumps(self.summary(), indent=2, ensure_ascii=False, allow_nan=False)
        return {
            **{f"private/{name}.csv": csv_bytes(f) for name, f in private.items() if len(f)},
            "model.workup": pack(self.model),
            "summary.json": f"{summary}\n".encode(),
        }

    @cached_property
    def sentences(self) -> list[str]:
        """What was predicted, how well, how sure that is, and with which model."""
        parts = [verdict.question, verdict.performance, verdict.certainty, verdict.choice]
        if self.comparison.shows_signal:
            parts.append(verdict.in_practice)
        question, *rest = (part(self.comparison) for part in parts)
        setback = self.evidence.setback
        return [question, *([setback.sentence] if setback else []), *rest]

    def __repr__(self) -> str:
        return "\n".join([*self.sentences, *(f"- {f.message}" for f in self.findings)])

    def _repr_html_(self) -> str:
        question, headline, *rest = map(escape, self.sentences)
        findings = "".join(f"<li>{escape(finding.message)}</li>" for finding in self.findings)
        return (
            f"<p>{question}</p><p><b>{headline}</b></p><p>{' '.join(rest)}</p><ul>{findings}</ul>"
        )


def section_of(study: str, result: Any) -> Section:
    section: Section = import_module(f"workup.report.sections.{study}").section(result)
    return section


def plain(value: Any) -> Any:
    """As JSON holds it."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value
