"""The regression's section: its own figures, its effects, and what an author hands out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from workup.core.estimate import as_columns
from workup.core.words import capital, paragraph
from workup.models.regression.equation import Equation
from workup.predictor.model import SavedModel
from workup.report.blocks import Block, Folded, Section, Text
from workup.report.card import statements
from workup.report.kinds import wording
from workup.report.learners import in_words
from workup.report.regression.equation import written_out
from workup.report.sections.evidence import Evidence


@dataclass(frozen=True, eq=False, repr=False)
class RegressionReport:
    """`result.regression`: the model that can be printed, whichever is saved."""

    model: SavedModel
    evidence: Evidence
    """The regression's own."""
    saved: SavedModel

    @property
    def is_saved(self) -> bool:
        return self.model is self.saved

    @property
    def equation(self) -> Equation:
        return self.evidence.printed.equation

    def summary(self) -> dict[str, Any]:
        found = self.evidence.comparison
        primary = found.choice.outcome.primary.name
        own = {"model": self.model.name, **as_columns({primary: found.headline}, primary)}
        own |= {"signal": found.shows_signal, "used": self.equation.schema.names}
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
            f"against {self.saved.card.headline.value:.2f} for {self.saved.name}.",
            "" if card.signal else "It showed no signal.",
        )

    @cached_property
    def section(self) -> Section:
        words, effects = wording(self.model.schema.outcome).regression, self.evidence.odds_ratios
        said = {} if self.is_saved else statements(self.model)
        elsewhere = paragraph(*(said.get(name, "") for name in ("external", "temporal", "sites")))
        rules = dict(zip(self.model.schema.names, self.model.profile.rules, strict=True))
        blocks: list[Block] = [
            *([Text(elsewhere)] if elsewhere else []),
            *effects.blocks,
            *words.assumptions(effects.numbers.cohort),
            Folded("The full equation", list(written_out(self.equation, rules))),
        ]
        return Section("equation", f"The {words.name} model", self.lead, blocks)
