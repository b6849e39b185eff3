"""A report on predictions that were judged outside a run."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from workup.core.estimate import as_rows
from workup.core.findings import Finding
from workup.core.words import paragraph
from workup.files import AnyPath
from workup.reading.writing import csv_bytes
from workup.report.blocks import Section
from workup.report.cover import Cover
from workup.report.kinds import wording
from workup.report.page import Page, Rendered, lay_out
from workup.report.summary import summary_file
from workup.studies.validation.result import Performance

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Standalone(ABC):
    @property
    @abstractmethod
    def _performance(self) -> Performance: ...

    @property
    @abstractmethod
    def _predictions(self) -> pd.DataFrame: ...

    @property
    @abstractmethod
    def sentences(self) -> list[str]: ...

    @property
    @abstractmethod
    def findings(self) -> tuple[Finding, ...]: ...

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """What summary.json holds. A figure that is undefined is None."""

    @property
    @abstractmethod
    def cover(self) -> Cover: ...

    @property
    @abstractmethod
    def sections(self) -> list[Section]: ...

    def page(self, *, alone: bool = False, drawn: Mapping[str, Rendered] | None = None) -> Page:
        return lay_out(self.cover, self.sections, alone=alone, drawn=drawn)

    @property
    def verdict(self) -> str:
        return paragraph(*self.sentences)

    def frame(self) -> pd.DataFrame:
        """Every measure, with its interval."""
        return as_rows(self._performance.scores.all(), "measure")

    def plot(self) -> "Figure":
        """Calibration."""
        found = self._performance
        return wording(found.cohort.schema.outcome).calibration(found.scores, found.threshold)

    def report(self, path: AnyPath = "report.html") -> None:
        """Write the report as one page that needs no other file."""
        self.page(alone=True).save(path)

    def files(self) -> dict[str, bytes]:
        """What is written beside the page and the paper."""
        return {
            "private/predictions.csv": csv_bytes(self._predictions),
            "summary.json": summary_file(self.summary()),
        }

    def __repr__(self) -> str:
        """Of a finding that repeats the verdict, only its advice."""
        said = self.verdict

        def news(message: str) -> str:
            return "" if all(part in said for part in message.split(". ")) else message

        found = (paragraph(news(finding.message), finding.advice) for finding in self.findings)
        return "\n".join([*self.sentences, *(f"- {text}" for text in found if text)])
