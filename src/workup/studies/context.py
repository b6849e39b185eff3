"""What every study is given."""

from collections.abc import Mapping
from dataclasses import dataclass

from workup.core.cohort import Cohort
from workup.core.options import Options
from workup.core.protocols import Fitted, Learner
from workup.core.resampling import Resampling
from workup.dataset import Dataset
from workup.engine import Engine
from workup.models.calibration import AtPrevalence
from workup.stats import Scorer


@dataclass(frozen=True)
class Context:
    """A study's `plan` sees it before the comparison has run, and its `study` afterwards.

    Before, `chosen` and `ranking` are guesses (the vote first), and there is no `model`.
    """

    reading: Dataset
    options: Options
    engine: Engine
    resampling: Resampling
    scorer: Scorer
    learners: Mapping[str, Learner]
    """The compared models as they were compared: tuned, augmented or recalibrated if asked."""
    plain: Mapping[str, Learner]
    """The same models without those wrappers."""
    chosen: str
    ranking: tuple[str, ...]
    """The models that did not fail, from the highest AUC down."""
    thresholds: tuple[float, ...] | None = None
    """The chosen model's threshold in each fold of `resampling`; None for the default."""
    model: Fitted | None = None
    signal: bool = True
    """Whether the comparison showed any."""

    @property
    def cohort(self) -> Cohort:
        return self.resampling.cohort

    @property
    def final(self) -> Fitted:
        """The chosen model, trained on every row."""
        if self.model is None:
            raise RuntimeError("There is no final model while planning.")
        return self.model

    @property
    def saved(self) -> Fitted:
        """`final` as it is saved: at the true prevalence, if one was given."""
        if self.options.prevalence:
            return AtPrevalence(self.final, float(self.cohort.y.mean()), self.options.prevalence)
        return self.final

    def threshold(self, resampling: Resampling) -> tuple[float, ...] | None:
        """`thresholds` for `resampling.first(n)`, as the scorer takes them."""
        return self.thresholds and self.thresholds[: len(resampling.folds)]
