"""The regression's section: its own figures, its effects, and what an author hands out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from workup.core.estimate import as_columns
from workup.core.words import capital, counted, paragraph
from workup.files import AnyPath, atomic
from workup.models.regression.equation import Equation
from workup.predictor.model import SavedModel
from workup.report.blocks import Block, Folded, Heading, Section, Table, Text, unfolded
from workup.report.calculator.page import calculator, population
from workup.report.card import condition, scheme_in_words, statements
from workup.report.kinds import wording
from workup.report.learners import in_words
from workup.report.regression.equation import written_out
from workup.report.regression.nomogram import NomogramReport
from workup.report.regression.points import ScoreReport
from workup.report.regression.sizes import SizesReport
from workup.report.sections.evidence import Evidence
from workup.studies.regression.points import ValidatedScore


@dataclass(frozen=True, eq=False, repr=False)
class RegressionReport:
    """`result.regression`: the model that can be printed, whichever is saved."""

    model: SavedModel
    evidence: Evidence
    """The regression's own."""
    saved: SavedModel
    points: ValidatedScore | None = None
    sizes: SizesReport | None = None

    @property
    def is_saved(self) -> bool:
        return self.model is self.saved

    @property
    def equation(self) -> Equation:
        return self.evidence.printed.equation

    @property
    def _caveat(self) -> str:
        """What must stay with a figure or a table that is copied out of the report."""
        model, clause = self.model, condition(self.model)
        return paragraph(
            f"That holds {clause}." if clause else "",
            statements(model).get("setback", ""),
            model.eligibility,
            population(model),
        )

    @cached_property
    def _nomogram(self) -> NomogramReport:
        found, card = self.evidence.comparison, self.model.card
        validation = paragraph(
            f"{capital(in_words(found.chosen.learner))}, from {counted(card.patients, 'patient')}.",
            f"On unseen patients its {found.choice.outcome.primary.title} was {card.headline}, by",
            f"{scheme_in_words(found.choice.resampling.scheme)}.",
            self._caveat,
        )
        return NomogramReport(self.equation, found.choice.cohort, validation)

    @property
    def nomogram(self) -> NomogramReport | None:
        """With `plot()`, `frame()` and `totals()`. None without a signal, or if it is too large."""
        return self._nomogram if self.model.card.signal and not self._nomogram.obstacle else None

    @cached_property
    def score(self) -> ScoreReport | None:
        """With `frame()`, `totals()` and `predict()`. None unless it showed a signal."""
        if not (self.points and self.points.shows_signal):
            return None
        return ScoreReport(self.points, self._caveat)

    def calculator(self, path: AnyPath = "calculator.html") -> None:
        """Write the regression as one page for new patients, which needs no server."""
        with atomic(path) as stream:
            stream.write(calculator(self.model).encode())

    def summary(self) -> dict[str, Any]:
        found = self.evidence.comparison
        primary = found.choice.outcome.primary.name
        own = {"model": self.model.name, **as_columns({primary: found.headline}, primary)}
        own |= {"signal": found.shows_signal, "used": self.equation.schema.names}
        own |= {"nomogram": bool(self.nomogram), "score": self.score and self.score.summary()}
        own |= self.sizes.summary() if self.sizes else {"sizes": []}
        checks = (block.data for block in unfolded(self.assumptions) if isinstance(block, Table))
        own["assumptions"] = next(checks, None)
        return {"regression": own}

    @property
    def lead(self) -> str:
        method = capital(in_words(self.evidence.comparison.chosen.learner))
        lead = f"{method} can be printed whole and computed by hand."
        if self.is_saved:
            return f"{lead} This is the saved model."
        card, measure = self.model.card, self.model.schema.outcome.primary.title
        return paragraph(
            lead,
            f"It is not the saved model, and has figures of its own: {measure} {card.headline}, "
            f"against {self.saved.card.headline.value:.2f} for the saved one.",
            "" if card.signal else "It showed no signal.",
        )

    @cached_property
    def assumptions(self) -> list[Block]:
        words = wording(self.model.schema.outcome).regression
        return words.assumptions(self.evidence.odds_ratios.numbers.cohort)

    @cached_property
    def section(self) -> Section:
        words, effects = wording(self.model.schema.outcome).regression, self.evidence.odds_ratios
        said = {} if self.is_saved else statements(self.model)
        elsewhere = paragraph(*(said.get(name, "") for name in ("external", "temporal", "sites")))
        rules = dict(zip(self.model.schema.names, self.model.profile.rules, strict=True))
        blocks: list[Block] = [
            *([Text(elsewhere)] if elsewhere else []),
            *effects.blocks,
            *self.assumptions,
            *([self.sizes.block] if self.sizes else []),
            Folded("The full equation", list(written_out(self.equation, rules))),
            *self._handouts(),
        ]
        return Section(
            "equation",
            f"The {words.name} model",
            self.lead,
            blocks,
            words.table,
            "What each predictor does",
        )

    def _handouts(self) -> list[Block]:
        if not self.model.card.signal:
            return [Text("Without a signal, there is no nomogram and no points score.", "note")]
        lacking = "No score of whole points did better than chance on unseen patients."
        if "score" not in self.evidence.comparison.choice.options.studies:
            lacking = "Add score to --studies for a score in whole points."
        elif not self.points:
            lacking = "A score of whole points could not be fitted in every fold."
        score = self.score.blocks if self.score else [Text(lacking, "note")]
        return [
            Heading("The nomogram"),
            *self._nomogram.blocks,
            Heading("The points score"),
            *score,
        ]
