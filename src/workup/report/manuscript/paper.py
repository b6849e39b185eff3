"""The files of paper/."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from workup.report.assessed import Assessed
from workup.report.manuscript import figures
from workup.report.manuscript.document import Document
from workup.report.manuscript.evaluation import AssessmentPaper, ValidationPaper
from workup.report.manuscript.supplement import Supplement, title_in_print
from workup.report.manuscript.word import as_word
from workup.report.page import ON_PAGE, Forms, Rendered, Spread, draw, figures_in
from workup.report.plots.style import DPI
from workup.report.validated import Validated

if TYPE_CHECKING:
    from workup.report.manuscript.development import DevelopmentPaper
    from workup.report.run import RunReport

    Report = RunReport | Validated | Assessed

IN_SUPPLEMENT: Forms = {**ON_PAGE, "png": 150}
FOR_A_JOURNAL: Forms = {"pdf": DPI, "png": DPI}


@dataclass(frozen=True)
class Submission:
    manuscript: Document
    supplement: Document

    @classmethod
    def of(cls, report: "Report") -> "Submission":
        writer = _writer(report)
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


def _writer(report: "Report") -> "DevelopmentPaper | ValidationPaper | AssessmentPaper":
    if isinstance(report, Validated):
        return ValidationPaper(report, figures.of_validation(report))
    if isinstance(report, Assessed):
        return AssessmentPaper(report, figures.of_validation(report))
    from workup.report.manuscript.development import DevelopmentPaper  # It loads every study.

    return DevelopmentPaper(report, figures.of_run(report))


def _drawn_early(report: "Report", spread: Spread | None) -> dict[str, Rendered]:
    """The figures of the further studies, which workers can draw while the rest is worded."""
    if isinstance(report, Validated | Assessed):
        return {}
    outcome, each = report.model.schema.outcome, figures_in(report.further_sections)
    return draw(
        [(f, IN_SUPPLEMENT if title_in_print(f, outcome) else ON_PAGE) for f in each], spread
    )


def _in_turn(*steps: Callable[[], Any]) -> list[Any]:
    return [step() for step in steps]


def with_paper(
    report: "Report",
    spread: Spread | None = None,
    side_by_side: Callable[..., list[Any]] = _in_turn,
) -> dict[str, bytes]:
    """The page's files and those of paper/. A figure that both have is drawn once."""
    early, paper = side_by_side(
        partial(_drawn_early, report, spread), lambda: Submission.of(report)
    )

    def page_and_supplement() -> dict[str, bytes]:
        printed = {figure.name for figure in paper.supplement.figures}
        rest = (figure for figure in figures_in(report.sections) if figure.name not in early)
        wanted = [(f, IN_SUPPLEMENT if f.name in printed else ON_PAGE) for f in rest]
        drawn = early | draw(wanted, spread)
        supplement = as_word(paper.supplement, {name: drawn[name]["png"] for name in printed})
        return report.page(drawn=drawn).files() | {"paper/supplement.docx": supplement}

    first, second = side_by_side(page_and_supplement, partial(paper.main_files, spread))
    return dict(first | second)
