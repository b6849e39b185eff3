"""The files of paper/."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from workup.report.assessed import Assessed
from workup.report.manuscript import figures
from workup.report.manuscript.development import DevelopmentPaper
from workup.report.manuscript.document import Document
from workup.report.manuscript.evaluation import AssessmentPaper, ValidationPaper
from workup.report.manuscript.supplement import Supplement
from workup.report.manuscript.word import as_word
from workup.report.page import Forms, Spread, draw
from workup.report.plots.style import DPI
from workup.report.run import RunReport
from workup.report.validated import Validated

Report = RunReport | Validated | Assessed
FOR_A_JOURNAL: Forms = {"pdf": DPI, "png": DPI}


@dataclass(frozen=True)
class Submission:
    manuscript: Document
    supplement: Document

    @classmethod
    def of(cls, report: Report) -> "Submission":
        writer: DevelopmentPaper | ValidationPaper | AssessmentPaper
        if isinstance(report, RunReport):
            writer = DevelopmentPaper(report, figures.of_run(report))
        elif isinstance(report, Validated):
            writer = ValidationPaper(report, figures.of_validation(report))
        else:
            writer = AssessmentPaper(report, figures.of_validation(report))
        draft = writer.draft
        manuscript = Document(draft.body)
        shown = [table.name for table in manuscript.tables]
        supplement = Supplement(writer.outcome, writer.in_print, shown).document(
            draft.title, report.sections, draft.checklist
        )
        return cls(replace(manuscript, supplement=supplement), supplement)

    def main_files(self, spread: Spread | None = None) -> dict[str, bytes]:
        """The manuscript, and each of its figures alone."""
        drawn = draw([(figure, FOR_A_JOURNAL) for figure in self.manuscript.figures], spread)
        alone = {
            f"paper/figure-{number}.{form}": content
            for number, files in enumerate(drawn.values(), 1)
            for form, content in files.items()
        }
        pictures = {name: files["png"] for name, files in drawn.items()}
        return {"paper/manuscript.docx": as_word(self.manuscript, pictures), **alone}


def _in_turn(*steps: Callable[[], Any]) -> list[Any]:
    return [step() for step in steps]


def with_paper(
    report: Report,
    spread: Spread | None = None,
    side_by_side: Callable[..., list[Any]] = _in_turn,
) -> dict[str, bytes]:
    """The page's files and those of paper/. A figure that both have is drawn once."""
    paper = Submission.of(report)

    def page_and_supplement() -> dict[str, bytes]:
        page = report.page(spread, printed=[figure.name for figure in paper.supplement.figures])
        return page.files() | {"paper/supplement.docx": as_word(paper.supplement, page.pictures)}

    first, second = side_by_side(page_and_supplement, partial(paper.main_files, spread))
    return dict(first | second)
