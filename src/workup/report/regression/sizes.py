"""How many predictors the regression needs, and which."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import pandas as pd

from workup.core.estimate import Estimate, as_columns
from workup.core.words import counted, paragraph
from workup.report.blocks import Block, Figure, Folded, Part, Table, Text
from workup.report.cells import Number, intervals
from workup.report.regression import plots
from workup.studies.comparison.result import Comparison
from workup.studies.regression.sizes import CLOSE, ModelSizes

MOST_SHOWN = 20
"""Predictors in the figure."""
USUALLY = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class SizesReport(Part[ModelSizes]):
    """`result.regression.sizes`."""

    printed: Comparison
    """That of the regression which is published."""

    @cached_property
    def frame(self) -> pd.DataFrame:
        """A row for each number of predictors. The difference is from the printed regression."""
        name, printed = self.printed.choice.outcome.primary.name, self.printed.saved.paired

        def row(size: int, score: Estimate) -> dict[str, float]:
            figures = as_columns({name: score, "difference": score - printed}, name)
            return {"predictors": size, **figures}

        return pd.DataFrame([row(*each) for each in self.numbers.scores.items()])

    def summary(self) -> dict[str, Any]:
        shares = (own[own > 0].to_dict() for _, own in self.numbers.chosen.items())
        return {"sizes": self.frame.assign(chosen=list(shares))}

    def _usual(self, size: int, since: int | None = None) -> str:
        """The predictors that most folds chose, but for those that they had at a smaller size."""
        chosen = self.numbers.chosen
        shares = chosen[size][chosen[since] <= USUALLY] if since else chosen[size]
        labels = self.printed.choice.cohort.schema.labels
        return labels.listing(shares.index[shares > USUALLY], MOST_SHOWN)

    @property
    def verdict(self) -> str:
        found, measure = self.numbers, self.printed.choice.outcome.primary
        size, width = found.enough, len(found.setup.cohort.schema.columns)
        if not found.shows_signal:
            return "No selection of predictors showed a signal, so the choices may be chance."
        usual, tried = self._usual(size), max(found.scores)
        return paragraph(
            f"With {size} of the {counted(width, 'predictor')}, {measure.title} was "
            f"{found.scores[size]}, against {self.printed.headline.value:.2f} for the model above.",
            f"No number up to {tried} gained more than {CLOSE}." if size < tried else "",
            f"Most folds chose {usual}." if usual else "No predictor was chosen in most folds.",
            f"To build such a model, add --max-predictors {size}. A number picked from this curve "
            "flatters its figure a little."
            if size < width and not found.setup.options.max_predictors
            else "",
        )

    @property
    def block(self) -> Folded:
        found, measure = self.numbers, self.printed.choice.outcome.primary
        schema, folds = found.setup.cohort.schema, len(found.predictions.records)
        shown = found.chosen.head(MOST_SHOWN)
        draw = partial(
            plots.sizes,
            self.frame,
            shown.set_axis(schema.titles(shown.index)),
            measure,
            self.printed.headline.value,
        )
        caption = (
            "Each fold added predictors to a spline regression one at a time, using its training "
            f"patients alone. Left: {measure.title} on its held-out patients, with a 95% interval. "
            f"Right: the percentage of the {counted(folds, 'fold')} that chose each predictor. "
            "Folds share most of their patients, so another cohort would agree less. A predictor "
            "that is seldom chosen may only repeat another."
        )
        if found.setup.options.interaction:
            caption += " Those in an interaction went in first, without their product."
        table = pd.DataFrame(
            {
                "Predictors": [Number(size, ".0f") for size in found.scores],
                measure.title: intervals(self.frame, measure.name, spec=".3f"),
                "Against the printed model": intervals(
                    self.frame, "difference", "difference_", "+.3f"
                ),
                "Added by most folds": list(map(self._usual, found.scores, [None, *found.scores])),
            }
        )
        title = "Performance by the number of predictors"
        shares = "The share of folds that chose each predictor, by the number of predictors."
        blocks: list[Block] = [
            Text(self.verdict),
            Figure("model-sizes", title, caption, draw),
            Table("model-sizes", f"{title}.", self.frame, table),
            Table("predictors-chosen", shares, found.chosen.reset_index(), on_page=False),
        ]
        return Folded("How many predictors are needed?", blocks)
