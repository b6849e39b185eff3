"""What every study starts from."""

from collections.abc import Iterable
from dataclasses import dataclass

from workup.core.cohort import Cohort
from workup.core.errors import DataError
from workup.core.options import Options
from workup.core.outcome import Outcome
from workup.core.protocols import Learner
from workup.core.resampling import Resampling, holdout, k_fold
from workup.core.words import counted
from workup.dataset.result import Dataset
from workup.stats.scorer import Scorer
from workup.studies.candidates import Candidates, candidates, is_regression
from workup.synthesis.catalogue import require_suited

FOLDS = 5
LARGE = 10_000
"""Patients past which another draw of the folds hardly changes a figure."""
AMPLE, AMPLE_RAREST = 1500, 100
"""Nor does it among so many, if the rarest outcome is not scarce."""


@dataclass(frozen=True)
class Setup:
    """All that is settled before anything is fitted."""

    dataset: Dataset
    options: Options
    candidates: Candidates
    resampling: Resampling
    scorer: Scorer
    """For the table's own share of cases, whatever `--prevalence` says."""

    @property
    def cohort(self) -> Cohort:
        return self.resampling.cohort

    @property
    def outcome(self) -> Outcome:
        return self.cohort.schema.outcome

    @property
    def regression(self) -> Learner:
        """The outcome's own, with no setting changed."""
        return self.outcome.learner(self.outcome.regression, self.outcome.regression, "cpu")

    def is_regression(self, name: str) -> bool:
        return is_regression(self.candidates.plain[name])

    def choosing(self, chosen: str, ranking: Iterable[str]) -> "Choice":
        given = self.dataset, self.options, self.candidates, self.resampling, self.scorer
        return Choice(*given, chosen, tuple(ranking))


@dataclass(frozen=True)
class Choice(Setup):
    """The model that the further studies follow."""

    chosen: str
    ranking: tuple[str, ...]
    """The models that did not fail, from the best down."""

    @property
    def learner(self) -> Learner:
        return self.candidates.learners[self.chosen]

    @property
    def plain(self) -> Learner:
        return self.candidates.plain[self.chosen]


def set_up(dataset: Dataset, options: Options) -> Setup:
    """Refuses an option or a model that does not suit the table."""
    cohort = dataset.cohort
    models = candidates(options, cohort.schema.outcome)
    cohort.schema.outcome.check_options(options)
    require_suited([options.augment, *options.generators], cohort.schema.outcome)
    return Setup(
        dataset, options, models, _resampling(cohort, options), Scorer(cohort, options.seed)
    )


def rarest(cohort: Cohort) -> tuple[int, str]:
    """The patients and the label of the smallest stratum."""
    return min(zip(cohort.patients_by_stratum.tolist(), cohort.schema.outcome.labels, strict=True))


def _resampling(cohort: Cohort, options: Options) -> Resampling:
    """Every fold holds every stratum. By default it holds at least two patients of each, unless
    the strata have an order, and so are scored together."""
    fewest, label = rarest(cohort)
    if fewest < 2:
        raise DataError(
            f"The outcome {label!r} occurs in {counted(fewest, 'patient')}: none can be held out.",
            hint="Check --group, or merge outcomes with --positive.",
        )
    if options.holdout:
        return holdout(cohort, options.holdout, options.repeats or 1, options.seed)
    outcome = cohort.schema.outcome
    scarce = fewest if outcome.event else outcome.limiting_size(cohort)
    folds = min(options.folds or min(FOLDS, max(2, scarce // 2)), fewest)
    is_ample = cohort.patients >= AMPLE and scarce >= AMPLE_RAREST
    fewer = 5 if cohort.patients > LARGE else 3 if is_ample else 1
    repeats = options.repeats or max(1, options.work.repeats // fewer)
    return k_fold(cohort, folds, repeats, options.seed)
