"""The manuscript of a run, which develops a model."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from workup.core.words import capital, counted, listing, paragraph
from workup.report.blocks import Figure
from workup.report.card import subject
from workup.report.manuscript import performance
from workup.report.manuscript.development_results import DevelopmentResults
from workup.report.manuscript.document import Blank, Passage
from workup.report.manuscript.outline import Content, Draft
from workup.report.manuscript.prose import GUIDELINE, InPrint, method, passage, see
from workup.report.model_names import NULL_MODEL
from workup.report.run import RunReport
from workup.report.sections.methods import Methods

LIMITING = (
    *("wide-interval", "too-few-events", "rare-outcome", "heavy-censoring", "short-follow-up"),
    *("fewer-folds", "dominant-column", "score-without-column", "separable-classes"),
    *("possible-groups", "follow-up-unclear", "informative-gaps", "oversampled", "overlap"),
    *("small-validation", "miscalibrated", "site-differs", "subgroup-differs"),
)
"""Findings whose own message states a limitation."""


class DevelopmentPaper:
    def __init__(self, report: RunReport, figures: Sequence[Figure]) -> None:
        self._report, self._evidence = report, report.evidence
        self.outcome, dataset = report.model.schema.outcome, report.evidence.choice.dataset
        self.methods = Methods(report.evidence, report.regression)
        self.in_print = InPrint.of(dataset.cohort.schema, report.evidence.labels, dataset.excluded)
        self._results = DevelopmentResults(report, self.methods, self.in_print, figures)

    @cached_property
    def draft(self) -> Draft:
        how, what = self._validated, subject(self.outcome)
        return Draft(
            f"Development and {how} validation of a model to predict {what}",
            self._abstract,
            self._methods,
            self._results.content,
            {
                "Limitations": [passage(*self._limitations())],
                "Use in practice and future research": [passage(self._on_inputs)],
            },
            {"Data and code sharing": [passage(SHARING)]},
            () if self._evidence.elsewhere else ("Development and evaluation data",),
        )

    @property
    def _is_external(self) -> bool:
        external = self._evidence.validations.external
        return bool(external and external.is_independent)

    @property
    def _validated(self) -> str:
        found = self._evidence.validations
        ways: dict[str, object] = {"external": self._is_external, "internal-external": found.sites}
        ways |= {"temporal": found.temporal, "internal": True}
        return next(way for way, is_done in ways.items() if is_done)

    @property
    def _abstract(self) -> dict[str, str]:
        evidence, outcome, results = self._evidence, self.outcome, self._results
        found, cohort = evidence.comparison, evidence.choice.cohort
        count = len(found.entries.keys() - {NULL_MODEL})
        return {
            "Objective": f"To develop and validate a model to predict {subject(outcome)}.",
            "Design": (
                f"Development of a prediction model from "
                f"{counted(len(cohort.schema.columns), 'candidate predictor')}, "
                f"{f'comparing {count} modelling methods, ' if count > 1 else ''}with internal "
                f"validation by {self.methods.scheme}."
            ),
            "Participants": f"{counted(cohort.patients, 'patient')}.",
            "Main outcome measures": performance.main_measures(found.saved),
            "Results": paragraph(
                self.methods.occurrence.text,
                results.final_model,
                results.internal,
                performance.in_brief(found.saved),
                *(performance.on_validation(each) for each in evidence.validations.elsewhere),
                results.across_sites,
                *results.against_scores,
            ),
            "Conclusions": paragraph(*self._conclusions()) or self._untested,
        }

    def _conclusions(self) -> Iterator[str]:
        """Whatever a reader must not miss."""
        evidence = self._evidence
        if not evidence.comparison.shows_signal:
            yield (
                "The model was not shown to predict better than chance, and should not be used "
                "in patient care."
            )
        elif drop := evidence.validations.drop:
            where = (
                "at sites" if drop.name == "sites" else f"at {drop.name} validation, in patients"
            )
            yield (
                f"Performance fell {where} that had no part in developing the model, so the "
                "internal estimate should not be expected there."
            )
        for each in evidence.validations.elsewhere:
            if each.is_independent and each.is_miscalibrated:
                yield f"The model was miscalibrated at {each.name} validation."
        if better := listing(each.title for each in evidence.baselines if each.defeat):
            yield f"The model performed worse than {better}."

    @property
    def _untested(self) -> str:
        return "" if self._is_external else "The model has not been validated externally."

    @property
    def _methods(self) -> Content:
        said, shifts = self.methods, [f"{name}-shift" for name in self._evidence.elsewhere]
        return {
            "Source of data": [method(GUIDELINE)],
            "Participants": [passage(said.eligibility)],
            "Data preparation": [passage(said.checks, said.rows, said.cells)],
            "Outcome": [passage(said.definition)],
            "Predictors": [
                passage(see(said.candidates, "columns-left-out")),
                passage(said.screening),
                self._to_confirm,
            ],
            "Sample size": [method(said.size)],
            "Missing data": [method(said.gaps)],
            "Statistical analysis": [
                method(said.encoding, said.models),
                method(said.splits, said.choice, said.recalibration),
                method(said.measures, said.stability),
                method(said.elsewhere, said.sites, said.baseline),
                method(said.effects, said.handouts),
                method(said.further, said.software),
            ],
            "Class imbalance": [method(said.imbalance)],
            "Fairness": [passage(said.subgroups or "Performance was not examined by subgroup.")],
            "Model output": [passage(said.output)],
            "Development and evaluation data": [
                passage(see("The distributions of the predictors were compared.", *shifts))
            ],
        }

    @property
    def _to_confirm(self) -> Passage:
        names = self._evidence.labels.listing(self._report.model.card.condition)
        wanted = (
            f"Confirm that the leading predictors ({names}) are known at the moment of prediction: "
            "the results hold only if they are."
        )
        return passage([Blank(wanted)] if names else "")

    def _limitations(self) -> Iterator[str]:
        yield from self._conclusions()
        if not self._is_external:
            yield "The model was not validated externally, and may perform less well elsewhere."
        if not self._evidence.size.enough:
            yield "The sample was smaller than the criteria for developing a model require."
        for finding in self._report.findings:
            if finding.code in LIMITING:
                yield capital(self.in_print.finding(finding))

    @property
    def _on_inputs(self) -> str:
        if not self._evidence.comparison.shows_signal:
            return ""
        return (
            "When the model is applied with the accompanying software, a missing value is imputed "
            "from the other predictors with a warning, and a record with an implausible value is "
            "given no prediction."
        )


SHARING = "The fitted model and a configuration file that repeats the analysis were saved."
