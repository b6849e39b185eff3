"""What every study is given."""

from collections.abc import Mapping
from dataclasses import dataclass

from workup.core.cohort import Cohort
from workup.core.design import Design
from workup.core.options import Options
from workup.core.protocols import Fitted, Recipe
from workup.data import Reading
from workup.engine import Engine
from workup.stats import Scorer


@dataclass(frozen=True)
class Context:
    """A study's `plan` sees it before the comparison has run, and its `study` afterwards.

    Before, `chosen` and `ranking` are guesses (the vote first), and there is no `model`.
    """

    reading: Reading
    options: Options
    engine: Engine
    design: Design
    scorer: Scorer
    recipes: Mapping[str, Recipe]
    """The compared models as they were compared: tuned, augmented or recalibrated if asked."""
    plain: Mapping[str, Recipe]
    """The same models without those wrappers."""
    chosen: str
    ranking: tuple[str, ...]
    """The models that did not fail, from the highest AUC down."""
    thresholds: tuple[float, ...] | None = None
    """The chosen model's threshold in each fold of `design`; None for the default."""
    model: Fitted | None = None

    @property
    def cohort(self) -> Cohort:
        return self.design.cohort

    @property
    def final(self) -> Fitted:
        """The chosen model, trained on every row."""
        if self.model is None:
            raise RuntimeError("There is no final model while planning.")
        return self.model

    def threshold(self, design: Design) -> tuple[float, ...] | None:
        """`thresholds` for `design.first(n)`, as the scorer takes them."""
        return self.thresholds and self.thresholds[: len(design.folds)]
